"""Giving a gradient the LoD that Paddle 2.6's sequence operators read from it."""

from __future__ import annotations

import paddle

from .lod import lod_reset


def with_ragged_gradient(x: paddle.Tensor) -> paddle.Tensor:
    """`x`, whose gradient gets its LoD. Many layers now drop that, and the operator that made `x` would crash."""
    if x.stop_gradient or not paddle.is_floating_point(x):
        return x
    return lod_reset(x, x)
