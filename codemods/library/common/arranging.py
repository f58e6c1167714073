"""Reshaping, sorting and picking, with the results that Paddle 1.x gave."""

from __future__ import annotations

from typing import Any

import paddle

from .mixed_values import is_paddle_tensor


def flatten_to_matrix(x: paddle.Tensor, axis: int) -> paddle.Tensor:
    """A matrix whose rows are the axes before `axis`, and whose columns are the rest."""
    if axis == 0:
        return x.reshape([1, -1])
    if axis == len(x.shape):
        return x.reshape([-1, 1])
    columns = paddle.flatten(x, axis)
    return columns if axis == 1 else paddle.flatten(columns, 0, axis - 1)


def assign_into(value: Any, output: paddle.Tensor | None) -> paddle.Tensor:
    """Copy a value into `output`, whose `stop_gradient` stays and decides whether a gradient flows back."""
    if output is None:
        return paddle.assign(value)
    if paddle.in_dynamic_mode() and not output._is_initialized():  # It was made to be filled, and takes the source's.
        return paddle.assign(value, output)
    is_stopped = output.stop_gradient
    if is_stopped and is_paddle_tensor(value) and not value.stop_gradient:
        value = paddle.assign(value)
        value.stop_gradient = True
    paddle.assign(value, output)
    output.stop_gradient = is_stopped
    return output


def slice_either_way(x: paddle.Tensor, axes: Any, starts: Any, ends: Any, strides: Any) -> paddle.Tensor:
    """`paddle.strided_slice`, where a backward slice is the forward one over the same span, flipped."""
    if is_paddle_tensor(strides) or all(is_paddle_tensor(stride) or stride > 0 for stride in strides):
        return paddle.strided_slice(x, axes, starts, ends, strides)
    parts = [slice(None)] * len(x.shape)
    for axis, start, end, stride in zip(axes, starts, ends, strides):
        if stride < 0:
            starts_at_last = isinstance(start, int) and start == -1
            start, end = end + 1, (None if starts_at_last else start + 1)
        parts[axis] = slice(start, end, abs(stride))
    return paddle.flip(x[tuple(parts)], [axis for axis, stride in zip(axes, strides) if stride < 0])


def topk_without_gradient(x: paddle.Tensor, k: Any, name: str | None = None) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The `k` largest values of each row, through which no gradient flows, and their indices."""
    values, indices = paddle.topk(x, k, name=name)
    values.stop_gradient = indices.stop_gradient = True
    return values, indices


def sort_with_indices(x: paddle.Tensor, axis: int = -1, descending: bool = False) -> tuple[Any, Any]:
    """The sorted values, which pass a gradient in dygraph only, and their indices."""
    values = paddle.sort(x, axis, descending)
    if not paddle.in_dynamic_mode():
        values.stop_gradient = True
    return values, paddle.argsort(x, axis, descending)


def unique_in_order(x: paddle.Tensor, dtype: Any = "int32") -> tuple[paddle.Tensor, paddle.Tensor, paddle.Tensor]:
    """The distinct values in the order in which they appear, the place of each element among them, and their counts."""
    # A Paddle 3 graph declares the wrong dtype for the values and the inverse, so only the indices are used.
    firsts = paddle.unique(x, return_index=True)[1]
    places_if_sorted = paddle.searchsorted(paddle.gather(x, firsts), x)
    order_of_appearance = paddle.argsort(paddle.argsort(firsts))
    places = paddle.gather(order_of_appearance, places_if_sorted)
    values = paddle.gather(x, paddle.sort(firsts))
    return values, places.astype(dtype), paddle.bincount(places).astype(dtype)
