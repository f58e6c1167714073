"""Looking into a program's operations, and adding some in the middle."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle


def inner_ops(op: Any) -> list[Any]:
    """The operations inside a branch or loop, at any depth."""
    return [inner for block in op.blocks() for child in block.ops for inner in (child, *inner_ops(child))]


def overwritten_value(op: Any) -> Any:
    """The variable that an in-place operation writes to."""
    return op.operand_source(1 if op.name() == "pd_op.assign_out_" else 0)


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
