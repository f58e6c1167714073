"""Parts that no mapping writes now. Files hold copies of them, which a later run must recognise."""

from __future__ import annotations

from typing import Any

import paddle


def clip_strictly(x: paddle.Tensor, min: Any, max: Any) -> paddle.Tensor:
    """`paddle.clip`, where a value exactly at a bound gets no gradient."""
    clipped = paddle.clip(x, min, max).detach()
    return paddle.where(paddle.logical_and(x > min, x < max), x, clipped)
