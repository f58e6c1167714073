"""Parts that no mapping writes now. Files hold copies of them, which a later run must recognise."""

from __future__ import annotations

from typing import Any

import paddle


def clip_strictly(x: paddle.Tensor, min: Any, max: Any) -> paddle.Tensor:
    """`paddle.clip`, where a value exactly at a bound gets no gradient."""
    clipped = paddle.clip(x, min, max).detach()
    return paddle.where(paddle.logical_and(x > min, x < max), x, clipped)


def topk_without_gradient(x: paddle.Tensor, k: Any, name: str | None = None) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The `k` largest values of each row, through which no gradient flows, and their indices."""
    values, indices = paddle.topk(x, k, name=name)
    values.stop_gradient = indices.stop_gradient = True
    return values, indices
