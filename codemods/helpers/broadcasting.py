"""Broadcasting from an axis other than the last."""

from __future__ import annotations

from typing import Any

import paddle

from .mixed_values import is_paddle_tensor


def aligned(x: paddle.Tensor, y: paddle.Tensor, axis: int) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The operands, with axes of size 1 after the shorter one, so that it broadcasts from `axis` on."""
    shorter, longer = sorted([len(x.shape), len(y.shape)])
    new_axes = list(range(shorter, longer - axis))
    if axis < 0 or not new_axes:
        return x, y
    if len(y.shape) == shorter:
        return x, y.unsqueeze(new_axes)
    return x.unsqueeze(new_axes), y


def batch_aligned(y: Any, x: Any) -> Any:
    """`y`, ready to broadcast against `x` from the batch axis on, if it is a graph tensor that has one."""
    if not (is_paddle_tensor(x) and is_paddle_tensor(y)) or len(y.shape) == 0 or y.shape[0] != -1:
        return y
    return aligned(x, y, 0)[1]
