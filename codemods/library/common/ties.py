"""Equal values, among which Paddle 3 shares out the gradient. Training meets them in padding and in zeroed weights."""

from __future__ import annotations

from typing import Any

import paddle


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
