"""Rounding, sums and products that Paddle 1.x did differently."""

from __future__ import annotations

from typing import Any

import paddle


def round_half_away(x: paddle.Tensor, name: str | None = None) -> paddle.Tensor:
    """Round halves away from zero; `paddle.round` sends them to the even neighbour."""
    whole = paddle.trunc(x)
    return paddle.add(whole, paddle.trunc((x - whole) * 2), name=name)


def l2_normalize(x: paddle.Tensor, axis: int | None, epsilon: float = 1e-12) -> paddle.Tensor:
    """Scale to unit length along an axis. `epsilon` is added under the root, unlike in `F.normalize`."""
    if len(x.shape) == 1:
        axis = 0
    elif axis is None:
        axis = 1
    return x / paddle.sqrt(paddle.sum(paddle.square(x), axis, keepdim=True) + epsilon)


def running_sum(x: paddle.Tensor, axis: int, exclusive: Any = None, reverse: Any = None) -> paddle.Tensor:
    """`paddle.cumsum`, optionally without each element itself, or from the far end."""
    if reverse:
        total = paddle.flip(paddle.cumsum(paddle.flip(x, axis), axis).astype(x.dtype), axis)
    else:
        total = paddle.cumsum(x, axis).astype(x.dtype)
    return total - x if exclusive else total


def flat_matmul(x: paddle.Tensor, y: paddle.Tensor, x_num_col_dims: int = 1, y_num_col_dims: int = 1) -> paddle.Tensor:
    """Contract the axes of `x` from `x_num_col_dims` on with the first `y_num_col_dims` axes of `y`."""
    matrix = paddle.flatten(paddle.flatten(y, y_num_col_dims), 0, y_num_col_dims - 1)
    product = paddle.matmul(paddle.flatten(x, x_num_col_dims), matrix)
    columns = list(y.shape[y_num_col_dims:])
    return product if len(columns) == 1 else product.reshape([0] * x_num_col_dims + columns)
