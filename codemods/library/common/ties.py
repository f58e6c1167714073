"""Equal values. Paddle 3 tells them apart, and shares out their gradients, otherwise than Paddle 1.x did."""

from __future__ import annotations

from typing import Any

import paddle

from .mixed_values import cast_like, is_paddle_tensor


def reduce_with_ties(extreme: Any, x: paddle.Tensor, axis: Any = None, keepdim: bool = False) -> paddle.Tensor:
    """`paddle.max` or `paddle.min`, where each of several equal extremes gets the whole gradient, not a share."""
    out = extreme(x, axis, keepdim)
    if not paddle.is_floating_point(x):
        return out
    is_extreme = x == extreme(x, axis, keepdim=True)
    ties = paddle.sum(is_extreme.astype(x.dtype), axis, keepdim=keepdim).detach()
    # The same value, with `ties` times the gradient.
    boosted = out + (out - out.detach()) * (ties - 1)
    return paddle.where(paddle.isfinite(out), boosted, out)


def larger_of(x: paddle.Tensor, y: paddle.Tensor) -> paddle.Tensor:
    """`paddle.maximum`, where `y` gets the whole gradient of a tie."""
    return paddle.where(x > y, x, y)


def smaller_of(x: paddle.Tensor, y: paddle.Tensor) -> paddle.Tensor:
    """`paddle.minimum`, where `y` gets the whole gradient of a tie."""
    return paddle.where(x < y, x, y)


def clip_strictly(x: paddle.Tensor, min: Any, max: Any) -> paddle.Tensor:
    """`paddle.clip`, where a value exactly at a bound gets no gradient."""
    clipped = paddle.clip(x, min, max).detach()
    return paddle.where(paddle.logical_and(x > min, x < max), x, clipped)


def nearly_equal(x: Any, y: Any) -> Any:
    """`x == y`, where float tensors within 1e-8 of each other are equal."""
    if not is_paddle_tensor(x) or not paddle.is_floating_point(x):
        return x == y
    y = cast_like(y, x)
    return paddle.logical_or(x == y, paddle.abs(x - y) < 1e-8)


def not_nearly_equal(x: Any, y: Any) -> Any:
    """`x != y`, where float tensors within 1e-8 of each other are equal."""
    return paddle.logical_not(nearly_equal(x, y)) if is_paddle_tensor(x) else x != y
