"""Running programs."""

from __future__ import annotations

import contextlib
import enum
from typing import Any

import numpy as np
import paddle

from ..common.running import SingleDeviceExecutor, advance_counter
from .counters import PRECEDES_READING
from .programs import (
    CompiledProgram,
    SharedKind,
    adopt_inherited_values,
    clone_history,
    lookup,
    named_values,
    program_or_default,
)


def as_declared(value: Any, fed: Any) -> Any:
    """A feed in its input's dtype. Paddle 1.x computed in whatever it was fed, and Paddle 3 cannot."""
    dtype = np.dtype(paddle.base.data_feeder.convert_dtype(value.dtype))
    if isinstance(fed, paddle.base.core.DenseTensor) and paddle.base.data_feeder.convert_dtype(fed._dtype()) == dtype:
        return fed
    array = np.asarray(fed)
    converted = array.astype(dtype, copy=False)
    if array.dtype != dtype and dtype.kind != "f" and not np.array_equal(array, converted):
        raise ValueError(f"the input {value.name!r} is declared as {dtype}, which cannot hold its {array.dtype} feed")
    if not isinstance(fed, paddle.base.core.DenseTensor):
        return converted
    tensor = paddle.base.core.DenseTensor()
    tensor.set(converted, paddle.CPUPlace())
    tensor.set_lod(fed.lod())
    return tensor


def gather_feed(program: Any, feed: Any) -> dict[str, Any]:
    """The caller's feed, with the next batch of each of the program's started loaders."""
    if isinstance(feed, (list, tuple)):
        if len(feed) != 1:
            raise ValueError(f"got feeds for {len(feed)} devices, but this program is not data parallel")
        feed = feed[0]
    gathered = dict(feed or {})
    for loader in getattr(program, "started_loaders", ()):
        if loader.is_started:
            gathered.update(loader.next_feed())
    return gathered


def named_sources(program: Any) -> tuple[list[Any], set[str]]:
    """The program's inputs, and its parameters' names. They are kept, as a search takes as long as a small run."""
    if getattr(program, "searched_ops", None) != program.num_ops():
        ops = program.global_block().ops
        inputs = [op.result(0) for op in ops if op.name() == "pd_op.data"]
        program.named_sources = inputs, {op.result(0).name for op in ops if op.name() == "builtin.parameter"}
        program.searched_ops = program.num_ops()
    return program.named_sources  # type: ignore[no-any-return]


def check_only_inputs_are_fed(program: Any, feed: dict[str, Any]) -> None:
    """Paddle 1.x let a feed replace any variable. Paddle 3 would silently ignore it."""
    _, parameters = named_sources(program)
    for name in feed:
        if name in parameters:
            raise ValueError(f"the parameter {name!r} cannot be fed: set it through the scope")
        if any(name in named_values(older) for older in clone_history(program)):
            raise ValueError(f"{name!r} is computed by the program, so it cannot be fed: make it an input")


def exact_feed(program: Any, feed: dict[str, Any]) -> dict[str, Any]:
    """A feed for exactly the program's inputs. Paddle 3 demands even those that nothing reads, so they get zeros."""
    exact = {}
    inputs, _ = named_sources(program)
    for value in inputs:
        if value.name in feed:
            exact[value.name] = as_declared(value, feed[value.name])
        elif value.persistable:
            continue
        elif value.use_empty():
            exact[value.name] = as_declared(value, np.zeros([max(size, 0) for size in value.shape]))
        else:
            raise KeyError(f"the input {value.name!r} is not fed, and no started loader gives it")
    return exact


def with_own_memory(fetched: Any) -> Any:
    """What a run gave, in memory of its own. The next run would overwrite the tensors of `return_numpy=False`."""
    if isinstance(fetched, list):
        return [with_own_memory(each) for each in fetched]
    if isinstance(fetched, paddle.base.core.DenseTensor) and fetched._is_initialized() and all(fetched.shape()):
        fetched._share_data_with(fetched._copy(fetched._place()))  # The copy itself has no LoD.
    return fetched


def forget_fetched_lod(scope: Any, prefix: str, count: int) -> None:
    """Paddle 3 would give a dense result the LoD of what an earlier run fetched in the same position."""
    for position in range(count):
        slot = scope.find_var(f"{prefix}{position}@fetch")
        if slot is not None:
            with contextlib.suppress(ValueError):  # It holds a tensor array.
                slot.get_tensor().set_lod([])


class Executor(paddle.static.Executor):  # type: ignore[misc]
    """Fetches by name and from clones, reads started loaders, and runs inference models that Paddle 1.x saved."""

    def run(
        self,
        program: Any = None,
        feed: Any = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        if callable(program):  # Such as a moving average's `apply_program`.
            program(self)
            return []
        devices = program.replicas.count(self.place) if hasattr(program, "replicas") else 1
        is_compiled = isinstance(program, CompiledProgram)
        if is_compiled:
            program._places = [self.place] * devices  # Scripts count the devices by it.
        if devices > 1:
            return program.replicas.run(self, feed, fetch_list, scope, *args[:1] or [kwargs.get("return_numpy", True)])
        program = program_or_default(program)
        others = (feed_var_name, fetch_var_name, scope, *args)
        if not isinstance(program, paddle.pir.Program):  # An inference model that Paddle 1.x saved.
            with paddle.pir_utils.OldIrGuard():
                return super().run(program, feed, fetch_list, *others, **kwargs)
        if kwargs.get("use_prune"):
            raise NotImplementedError("Paddle 3 ignores use_prune: run a clone that was made with for_test=True")
        adopt_inherited_values(program)
        targets = [lookup(program, key) for key in ([] if fetch_list is None else paddle.utils.flatten(fetch_list))]
        try:
            feed = gather_feed(program, feed)
        except paddle.base.core.EOFException:
            if not is_compiled:
                self.count_empty_run(program, scope)
            raise
        check_only_inputs_are_fed(program, feed)
        forget_fetched_lod(scope or paddle.static.global_scope(), fetch_var_name, len(targets))
        return with_own_memory(super().run(program, exact_feed(program, feed), targets, *others, **kwargs))

    def count_empty_run(self, program: Any, scope: Any) -> None:
        """As in Paddle 1.x, the run that finds a loader empty still advances the schedules of an uncompiled program."""
        for op in program.global_block().ops:
            if op.has_attr(PRECEDES_READING):
                advance_counter(op.operand_source(0).name, op.attrs()["value"], scope, self.place)


class ParallelExecutor(SingleDeviceExecutor, metaclass=SharedKind):
    """Runs one program on the first device. To train on several, use `paddle.distributed.launch`."""

    executor_class = Executor

    def __init__(self, use_cuda: bool, main_program: Any = None, scope: Any = None) -> None:
        super().__init__(use_cuda, CompiledProgram(program_or_default(main_program)), scope)


class BuildStrategy:
    """Holds tuning options that Paddle 3 has no use for. They changed speed and memory, and no result."""

    ReduceStrategy = enum.Enum("ReduceStrategy", "AllReduce Reduce")
    GradientScaleStrategy = enum.Enum("GradientScaleStrategy", "CoeffNumDevice One")
    num_trainers = 1
    trainer_id = 0


class ExecutionStrategy:
    """Holds tuning options that Paddle 3 has no use for. They changed speed and memory, and no result."""

    num_threads = 0
    num_iteration_per_drop_scope = 100
    num_iteration_per_run = 1
