"""Looking into a program's operations, correcting their shapes, and adding some in the middle."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle


def short_op_name(op: Any) -> str:
    return str(op.name()).partition(".")[2].rstrip("_")


def inner_ops(op: Any) -> list[Any]:
    """The operations inside a branch or loop, at any depth."""
    return [inner for block in op.blocks() for child in block.ops for inner in (child, *inner_ops(child))]


def all_ops(program: Any) -> list[Any]:
    """The program's operations, with those inside its branches and loops."""
    return [op for outer in program.global_block().ops for op in (outer, *inner_ops(outer))]


def values_read_by(op: Any) -> list[Any]:
    """The operands of an operation, and of those inside it."""
    return [value for each in (op, *inner_ops(op)) for value in each.operands_source() if value.initialized()]


def is_in_place(op: Any) -> bool:
    """Whether the operation overwrites a variable. Batch norm is named like one that does, but not when it infers."""
    return bool(op.name().endswith("_") and "batch_norm" not in op.name())


def overwritten_value(op: Any) -> Any:
    """The variable that an in-place operation writes to."""
    return op.operand_source(1 if op.name() == "pd_op.assign_out_" else 0)


def declare_shape(value: Any, shape: Any) -> Any:
    """Correct the shape that the graph has inferred for a value."""
    value.set_type(paddle.pir.create_shaped_type(value.type(), list(shape)))
    return value


@contextlib.contextmanager
def inserting_after(op: Any) -> Iterator[None]:
    """What is built inside goes right after this operation, rather than at the end."""
    place = paddle.pir.get_current_insertion_point()
    paddle.pir.set_insertion_point_after(op)
    try:
        yield
    finally:
        paddle.pir.set_insertion_point(place)


@contextlib.contextmanager
def inserting_before(op: Any) -> Iterator[None]:
    """What is built inside goes right before this operation, rather than at the end."""
    place = paddle.pir.get_current_insertion_point()
    paddle.pir.set_insertion_point(op)
    try:
        yield
    finally:
        paddle.pir.set_insertion_point(place)
