"""Branches and loops that hand out their results by writing to variables, and tensor arrays."""

from __future__ import annotations

import contextlib
import functools
from typing import Any, Iterator

import paddle

from .operations import declare_shape, inner_ops, inserting_after, overwritten_value, values_read_by


def order_writes(op: Any) -> None:
    """Make later operations wait for what a branch or loop writes to outer variables.

    Paddle overlooks those writes when it orders operations, so each such variable is copied onto itself afterwards.
    """
    for child in [child for block in op.blocks() for child in block.ops]:
        order_writes(child)
    inside = inner_ops(op)
    local = {result.id for inner in inside for result in inner.results()}
    writes = [inner for inner in inside if inner.name() in ("pd_op.assign_out_", "pd_op.increment_")]
    targets = {target.id: target for target in map(overwritten_value, writes) if target.id not in local}
    for target in targets.values():
        with inserting_after(op):
            paddle.assign(paddle.assign(target), target)


def is_dense_value(value: Any) -> bool:
    """Whether this is an ordinary tensor of a static graph."""
    return isinstance(value, paddle.pir.Value) and value.is_dense_tensor_type()


def copy_if_dense(value: Any) -> Any:
    """A copy of an ordinary tensor; anything else as it is."""
    return paddle.assign(value) if is_dense_value(value) else value


def declare_one_rank(alternatives: Any) -> None:
    """Paddle 3 refuses branches whose results differ in rank, though it runs them."""
    if all(map(is_dense_value, alternatives)) and alternatives[0].ndim != alternatives[-1].ndim:
        rank = max(value.ndim for value in alternatives)
        for value in alternatives:
            if value.ndim < rank:
                declare_shape(value, [-1] * rank)


def cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """Paddle's `cond`, keeping the gradient where one branch returns a constant, or a value from outside it."""
    if paddle.in_dynamic_mode():
        return paddle.static.nn.cond(pred, true_fn, false_fn, name)
    branch_results = []

    def build(branch: Any) -> Any:
        copies = paddle.utils.map_structure(copy_if_dense, branch())
        branch_results.append(paddle.utils.flatten(copies))
        for alternatives in zip(*branch_results):
            declare_one_rank(alternatives)
        return copies

    block = paddle.pir.get_current_insertion_point().block()
    branches = [branch and functools.partial(build, branch) for branch in (true_fn, false_fn)]
    result = paddle.static.nn.cond(pred, *branches, name)
    # A result takes a gradient if either branch gives one that does.
    for alternatives in zip(paddle.utils.flatten(result), *branch_results):
        if all(map(is_dense_value, alternatives)) and not all(value.stop_gradient for value in alternatives):
            for value in alternatives:
                value.stop_gradient = False
    conditionals = [op for op in block.ops if op.name() == "pd_op.if"]
    if conditionals:
        order_writes(conditionals[-1])
    return result


def case(pred_fn_pairs: Any, default: Any = None, name: str | None = None) -> Any:
    """The result of the first branch whose condition holds; else of `default`, or else of the last branch."""
    pairs = list(pred_fn_pairs)
    chosen = pairs.pop()[1] if default is None else default
    for pred, branch in reversed(pairs):
        chosen = functools.partial(cond, pred, branch, chosen, name)
    return chosen()


def switch_case(branch_index: Any, branch_fns: Any, default: Any = None, name: str | None = None) -> Any:
    """The result of the branch with this index; else of `default`, or else of the branch with the largest index."""
    is_listed = not isinstance(branch_fns, dict) and all(map(callable, branch_fns))
    branches = dict(enumerate(branch_fns) if is_listed else branch_fns)
    if default is None:
        default = branches.pop(max(branches))
    return case([(branch_index == index, branch) for index, branch in branches.items()], default, name)


def gradient_path(loss: Any) -> Iterator[Any]:
    """The values that the loss's gradient passes through."""
    pending, seen = [loss], set()
    while pending:
        value = pending.pop()
        if value.stop_gradient or value.id in seen:
            continue
        seen.add(value.id)
        yield value
        op = value.get_defining_op()
        if op is not None:
            pending += values_read_by(op)


def check_gradient_path(loss: Any) -> None:
    """Refuse a loss whose gradient would pass through `paddle.assign` in a branch or loop: Paddle gets it wrong."""
    writes = [inner for op in loss.block.ops for inner in inner_ops(op) if inner.name() == "pd_op.assign_out_"]
    written = {overwritten_value(op).id for op in writes if not op.operand_source(0).stop_gradient}
    if written and any(value.id in written for value in gradient_path(loss)):
        raise NotImplementedError(
            "the loss depends on a variable that a branch or loop assigns to, and Paddle 3 gives that a wrong "
            "gradient. Return the value from paddle.static.nn.cond or while_loop instead."
        )


class While:
    """Runs its `block` for as long as the variable `cond` is true."""

    def __init__(self, cond: Any, is_test: bool = False, name: str | None = None) -> None:
        self.loop = paddle.static.nn.control_flow.While(cond, is_test, name)

    @contextlib.contextmanager
    def block(self) -> Any:
        guard = self.loop.block()
        with guard:
            yield
        order_writes(guard.block.parent_op)


class Switch:
    """Runs the block of the first `case` whose condition holds, or else the `default` block."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.none_held: Any = None  # Whether every case so far has failed.

    def __enter__(self) -> Switch:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def case(self, condition: Any) -> Any:
        if self.none_held is None:
            chosen, self.none_held = condition, paddle.logical_not(condition)
        else:
            chosen = paddle.logical_and(self.none_held, condition)
            self.none_held = paddle.logical_and(self.none_held, paddle.logical_not(condition))
        return self.block_if(chosen)

    def default(self) -> Any:
        if self.none_held is None:
            raise ValueError("a Switch needs a case before its default")
        return self.block_if(self.none_held)

    @contextlib.contextmanager
    def block_if(self, condition: Any) -> Any:
        branch = paddle.base.libpaddle.pir.build_if_op(condition)
        with branch.true_block():
            yield
            paddle.base.libpaddle.pir.cf_yield([])
        with branch.false_block():
            paddle.base.libpaddle.pir.cf_yield([])
        order_writes(branch.as_operation())


def array_read(array: Any, i: Any) -> Any:
    """An item of a tensor array, with the sizes that all items written so far share; layers need to know them."""
    item = paddle.tensor.array_read(array, i)
    if paddle.in_dynamic_mode():
        return item
    shapes = [op.operand_source(1).shape for op in array.all_used_ops() if op.name() == "pd_op.array_write_"]
    ranks = {len(shape) for shape in shapes}
    if len(ranks) == 1:
        declare_shape(item, [sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*shapes)])
    return item
