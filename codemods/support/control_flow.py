"""Branches and loops that hand out their results by writing to variables, and tensor arrays."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

import paddle

from .parameters import find_var, global_var

# Marks the increments that Paddle 1.x ran before it read from a started loader.
PRECEDES_READING = "precedes_reading"


def inner_ops(op: Any) -> list[Any]:
    """The operations inside a branch or loop, at any depth."""
    return [inner for block in op.blocks() for child in block.ops for inner in (child, *inner_ops(child))]


def order_writes(op: Any) -> None:
    """Copy onto itself each variable that a branch or loop writes: Paddle overlooks nested writes, and would race."""
    for child in [child for block in op.blocks() for child in block.ops]:
        order_writes(child)
    ops = inner_ops(op)
    seen = {result.id for inner in ops for result in inner.results()}
    for inner in ops:
        position = {"pd_op.assign_out_": 1, "pd_op.increment_": 0}.get(inner.name())
        if position is not None and (target := inner.operand_source(position)).id not in seen:
            seen.add(target.id)
            place = paddle.pir.get_current_insertion_point()
            paddle.pir.set_insertion_point_after(op)
            paddle.assign(paddle.assign(target), target)
            paddle.pir.set_insertion_point(place)


def cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """Paddle's `cond`, keeping the gradient where one branch returns a constant, or a value from outside it."""
    if paddle.in_dynamic_mode():
        return paddle.static.nn.cond(pred, true_fn, false_fn, name)
    returned = []

    def is_dense(value: Any) -> bool:
        return isinstance(value, paddle.pir.Value) and value.is_dense_tensor_type()

    def copy_of(branch: Any) -> Any:
        copies = paddle.utils.map_structure(lambda value: paddle.assign(value) if is_dense(value) else value, branch())
        returned.append(paddle.utils.flatten(copies))
        return copies

    block = paddle.pir.get_current_insertion_point().block()
    branches = [branch and functools.partial(copy_of, branch) for branch in (true_fn, false_fn)]
    result = paddle.static.nn.cond(pred, *branches, name)
    for values in zip(paddle.utils.flatten(result), *returned):
        if all(map(is_dense, values)) and not all(value.stop_gradient for value in values):
            for value in values:
                value.stop_gradient = False
    for op in [op for op in block.ops if op.name() == "pd_op.if"][-1:]:
        order_writes(op)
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


def check_gradient_path(loss: Any) -> None:
    """Refuse a loss whose gradient would pass through `paddle.assign` in a branch or loop: Paddle gets it wrong."""
    writes = [inner for op in loss.block.ops for inner in inner_ops(op) if inner.name() == "pd_op.assign_out_"]
    written = {op.operand_source(1).id for op in writes if not op.operand_source(0).stop_gradient}
    pending, seen = [loss] if written else [], set()
    while pending:
        value = pending.pop()
        if value.initialized() and not value.stop_gradient and value.id not in seen:
            if value.id in written:
                raise NotImplementedError(
                    "the loss depends on a variable that a branch or loop assigns to, and Paddle 3 gives that a wrong "
                    "gradient. Return the value from paddle.static.nn.cond or while_loop instead."
                )
            seen.add(value.id)
            if (op := value.get_defining_op()) is not None:
                pending += [source for each in (op, *inner_ops(op)) for source in each.operands_source()]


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
        self.none_held: Any = None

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


def autoincreased_step_counter(counter_name: str | None = None, begin: int = 1, step: int = 1) -> Any:
    """A counter that starts at `begin - 1` and grows by `step` at the start of every run."""
    name, program = counter_name or "@STEP_COUNTER@", paddle.static.default_main_program()
    counter = find_var(program, name)
    if counter is None:
        counter = global_var([1], begin - 1, "int64", name)
        place = paddle.pir.get_current_insertion_point()
        paddle.pir.set_insertion_point_after(counter.get_defining_op())
        paddle.increment(counter, step)
        counter.first_use().owner().set_bool_attr(PRECEDES_READING, True)
        paddle.pir.set_insertion_point(place)
    return counter


def array_read(array: Any, i: Any) -> Any:
    """An item of a tensor array, with the sizes that all items written so far share; layers need to know them."""
    item = paddle.tensor.array_read(array, i)
    if not paddle.in_dynamic_mode():
        shapes = [op.operand_source(1).shape for op in array.all_used_ops() if op.name() == "pd_op.array_write_"]
        if len({len(shape) for shape in shapes}) == 1:
            shared = [sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*shapes)]
            item.set_type(paddle.pir.create_shaped_type(item.type(), shared))
    return item
