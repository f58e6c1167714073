"""Division of integer tensors, which Paddle 1.x rounded towards zero."""

from __future__ import annotations

from typing import Any

import paddle

from .mixed_values import cast_like, is_paddle_tensor


def integer_operands(x: Any, y: Any) -> tuple[Any, Any] | None:
    """Both operands as tensors of the first tensor's dtype, if that is an integer one."""
    model = x if is_paddle_tensor(x) else y
    if not is_paddle_tensor(model) or "int" not in str(model.dtype).lower():
        return None

    def as_integers(value: Any) -> paddle.Tensor:
        return cast_like(value, model) if is_paddle_tensor(value) else paddle.full([], int(value), model.dtype)

    return as_integers(x), as_integers(y)


def divide_keeping_dtype(x: Any, y: Any) -> Any:
    """`x / y`, where integer tensors give an integer that is rounded towards zero."""
    integers = integer_operands(x, y)
    if integers is None:
        return x / cast_like(y, x)
    x, y = integers
    return (x - truncated_remainder(x, y)) // y


def truncated_floor_divide(x: Any, y: Any) -> Any:
    """`x // y`, where integer tensors round towards zero."""
    return x // y if integer_operands(x, y) is None else divide_keeping_dtype(x, y)


def truncated_remainder(x: Any, y: Any) -> Any:
    """`x % y`, where integer tensors give a result with the sign of `x`."""
    integers = integer_operands(x, y)
    if integers is None:
        return x % cast_like(y, x)
    x, y = integers
    sign = 1 - 2 * (x < 0).astype(x.dtype)
    return sign * (x.abs() % y.abs())
