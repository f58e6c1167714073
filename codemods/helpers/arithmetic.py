"""Arithmetic that Paddle 1.x did differently: broadcasting, integer division and rounding."""

from __future__ import annotations

from typing import Any

import paddle


def aligned(x: paddle.Tensor, y: paddle.Tensor, axis: int) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The operands, with axes of size 1 after the shorter one, so that it broadcasts from `axis` on."""
    short, long = sorted([len(x.shape), len(y.shape)])
    added = list(range(short, long - axis)) if axis >= 0 else []
    if not added:
        return x, y
    return (x, y.unsqueeze(added)) if len(y.shape) == short else (x.unsqueeze(added), y)


def batch_aligned(y: Any, x: Any) -> Any:
    """`y`, ready to broadcast against `x` from the batch axis on, if it is a graph tensor that has one."""
    if not (is_paddle_tensor(x) and is_paddle_tensor(y)) or len(y.shape) == 0 or y.shape[0] != -1:
        return y
    return aligned(x, y, 0)[1]


def is_paddle_tensor(value: Any) -> bool:
    """Whether this is a tensor, in either mode."""
    return hasattr(value, "stop_gradient")


def cast_like(value: Any, model: Any) -> Any:
    """`value` in the dtype of `model`, if both are tensors."""
    differs = is_paddle_tensor(value) and is_paddle_tensor(model) and value.dtype != model.dtype
    return value.astype(model.dtype) if differs else value


def integer_operands(x: Any, y: Any) -> tuple[Any, Any] | None:
    """Both operands as tensors of the first tensor's dtype, if that is an integer one."""
    model = x if is_paddle_tensor(x) else y
    if not is_paddle_tensor(model) or "int" not in str(model.dtype).lower():
        return None
    x, y = (cast_like(v, model) if is_paddle_tensor(v) else paddle.full([], int(v), model.dtype) for v in (x, y))
    return x, y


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
    return (x.abs() % y.abs()) * (1 - 2 * (x < 0).astype(x.dtype))


def round_half_away(x: paddle.Tensor, name: str | None = None) -> paddle.Tensor:
    """Round halves away from zero; `paddle.round` sends them to the even neighbour."""
    whole = paddle.trunc(x)
    return paddle.add(whole, paddle.trunc((x - whole) * 2), name=name)


def l2_normalize(x: paddle.Tensor, axis: int | None, epsilon: float = 1e-12) -> paddle.Tensor:
    """Scale to unit length along an axis. `epsilon` is added under the root, unlike in `F.normalize`."""
    axis = 0 if len(x.shape) == 1 else 1 if axis is None else axis
    return x / paddle.sqrt(paddle.sum(paddle.square(x), axis, keepdim=True) + epsilon)


def running_sum(x: paddle.Tensor, axis: int, exclusive: Any = None, reverse: Any = None) -> paddle.Tensor:
    """`paddle.cumsum`, optionally without each element itself, or from the far end."""
    total = paddle.cumsum(paddle.flip(x, axis) if reverse else x, axis).astype(x.dtype)
    total = paddle.flip(total, axis) if reverse else total
    return total - x if exclusive else total


def flat_matmul(x: paddle.Tensor, y: paddle.Tensor, x_num_col_dims: int = 1, y_num_col_dims: int = 1) -> paddle.Tensor:
    """Contract the axes of `x` from `x_num_col_dims` on with the first `y_num_col_dims` axes of `y`."""
    matrix = paddle.flatten(paddle.flatten(y, y_num_col_dims), 0, y_num_col_dims - 1)
    product = paddle.matmul(paddle.flatten(x, x_num_col_dims), matrix)
    columns = list(y.shape[y_num_col_dims:])
    return product if len(columns) == 1 else product.reshape([0] * x_num_col_dims + columns)
