"""Making the backward pass of a loop take time in step with its length. No result changes."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle

from .operations import inner_ops, inserting_before


def is_plain_constant(op: Any) -> bool:
    """Whether the operation makes a constant that takes no gradient, is never overwritten and is no block's result."""
    if op.name() not in ("pd_op.full", "pd_op.full_int_array") or not op.result(0).stop_gradient:
        return False
    users = [user.name() for user in op.result(0).all_used_ops()]
    return not any(name.endswith("_") or name in ("cf.yield", "pd_op.while") for name in users)


def save_only_what_is_read(pop: Any, nothing: Any) -> None:
    """Paddle copies every value of every step for the backward pass, whole tensor arrays too. Few are read."""
    push = pop.operand_source(0).get_defining_op().result(1).first_use().owner()
    for operand, restored in zip(push.operands()[1:], pop.results()):
        saved = operand.source()
        if not saved.initialized():
            continue
        maker = saved.get_defining_op()
        if maker and is_plain_constant(maker):
            maker.move_before(nothing.get_defining_op())
            restored.replace_all_uses_with(saved)
        if restored.use_empty():
            operand.set_source(nothing)
            restored.set_type(nothing.type())


def add_rows_in_place(gather_grad: Any, loop: Any) -> None:
    """Let a step add to the gradient of just the rows that it read, rather than make one as large as the input."""
    _, rows, rows_gradient, axis = gather_grad.operands_source()
    whole, axis_maker = gather_grad.result(0), axis.get_defining_op()
    if not (whole.initialized() and whole.has_one_use() and rows.ndim == 1 and is_plain_constant(axis_maker)):
        return
    parts = whole.first_use().owner()
    if axis_maker.attrs()["value"] != 0 or parts.name() != "builtin.combine" or parts.num_operands() != 2:
        return
    total, addition = parts.operand_source(0), parts.result(0).first_use().owner()
    firsts = [first for first, arg in zip(loop.operands()[1:], loop.as_while_op().body().args()) if arg.is_same(total)]
    if not firsts or not total.has_one_use() or addition.name() != "pd_op.add_n":
        return
    with inserting_before(loop):
        firsts[0].set_source(paddle.assign(firsts[0].source()))
    with inserting_before(addition):
        added = paddle._C_ops.index_add_(total, rows, rows_gradient, 0)
    addition.result(0).replace_all_uses_with(added)
    for op in (addition, parts, gather_grad):
        op.erase()


@contextlib.contextmanager
def streamlining_loops(program: Any) -> Iterator[None]:
    """Applies the above to the loops of the backward pass that is built inside."""
    earlier = {op.id() for op in program.global_block().ops if op.name() == "pd_op.while"}
    yield
    for outer in program.global_block().ops:
        if outer.name() != "pd_op.while" or outer.id() in earlier:
            continue
        with inserting_before(program.global_block().front()):
            nothing = paddle.zeros([1])
        for loop in [op for op in (outer, *inner_ops(outer)) if op.name() == "pd_op.while"]:
            body = loop.as_while_op().body()
            for op in [op for op in body.ops if op.name() == "cf.tuple_pop"]:
                save_only_what_is_read(op, nothing)
            for op in [op for op in body.ops if op.name() == "pd_op.gather_grad"]:
                add_rows_in_place(op, loop)
