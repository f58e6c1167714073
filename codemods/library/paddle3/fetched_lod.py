"""The LoD of the tensors that a run gives."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle

from .execution import Executor
from .lod import with_own_lod
from .lod_levels import has_rearranged_rows, lod_level
from .programs import lookup, program_or_default


def recursive_sequence_lengths(tensor: Any) -> list[list[int]]:
    """The lengths of a tensor's sequences, for each level of its LoD."""
    if hasattr(tensor, "recursive_sequence_lengths"):
        return list(tensor.recursive_sequence_lengths())
    return [[end - start for start, end in zip(offsets, offsets[1:])] for offsets in tensor.lod()]


def has_valid_lod(tensor: Any) -> bool:
    """Whether each level of a tensor's LoD covers the next, and the last one its rows."""
    levels = tensor.lod()
    if not levels:
        return True
    ends = [len(offsets) - 1 for offsets in levels[1:]] + [(tensor.shape() or [0])[0]]
    return all(
        len(offsets) > 1 and offsets == sorted(offsets) and (offsets[0], offsets[-1]) == (0, end)
        for offsets, end in zip(levels, ends)
    )


def fetched_with_lod(program: Any, value: Any) -> Any:
    """What to fetch in place of a value, so that it has its LoD even if an operation on its way drops that."""
    mended = vars(program).setdefault("fetched_with_lod", {})
    if value.id not in mended:
        with paddle.static.program_guard(program):
            mended[value.id] = with_own_lod(value) if lod_level(value) else value
    return mended[value.id]


@contextlib.contextmanager
def one_operation_at_a_time() -> Iterator[None]:
    """Sequence layers are many small operations. Handing them from thread to thread costs more than they do."""
    flag = "FLAGS_enable_pir_in_executor_trace_run"
    before = paddle.get_flags(flag)
    paddle.set_flags({flag: True})
    try:
        yield
    finally:
        paddle.set_flags(before)


class SequenceExecutor(Executor):
    """Gives each result the LoD that it had in Paddle 1.x. Some operations now drop one, and others leave one."""

    @one_operation_at_a_time()
    def run(
        self,
        program: Any = None,
        feed: Any = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Any = None,
        return_numpy: bool = True,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        graph, others = program_or_default(program), (feed_var_name, fetch_var_name, scope)
        is_spread = hasattr(program, "replicas") and program.replicas.count(self.place) > 1  # Each comes back here.
        if fetch_list is None or is_spread or not isinstance(graph, paddle.pir.Program):
            return super().run(program, feed, fetch_list, *others, return_numpy, *args, **kwargs)
        targets = [lookup(graph, key) for key in paddle.utils.flatten(fetch_list)]
        if not return_numpy:
            targets = [fetched_with_lod(graph, value) for value in targets]
        results = super().run(program, feed, targets, *others, False, *args, **kwargs)
        for value, result in zip(targets, results):
            if value.is_dense_tensor_type() and result.lod() and (return_numpy or has_rearranged_rows(value)):
                result.set_lod([])
        return paddle.base.executor.as_numpy(results, copy=True) if return_numpy else results
