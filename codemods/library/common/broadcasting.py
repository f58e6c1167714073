"""Broadcasting from an axis other than the last."""

from __future__ import annotations

import operator
from typing import Any

import paddle

from .mixed_values import is_paddle_tensor


def aligned(x: paddle.Tensor, y: paddle.Tensor, axis: int | None) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The operands, with axes of size 1 after the shorter one, so that it broadcasts from `axis` on."""
    if axis is None or axis < 0:
        return x, y
    shorter, longer = sorted([len(x.shape), len(y.shape)])
    new_axes = list(range(shorter, longer - axis))
    if not new_axes:
        return x, y
    if len(y.shape) == shorter:
        return x, y.unsqueeze(new_axes)
    return x.unsqueeze(new_axes), y


def batch_aligned(x: Any, y: Any) -> tuple[Any, Any]:
    """The operands, ready to broadcast from their first axis on if `y` is a graph tensor with a batch axis."""
    if is_paddle_tensor(x) and is_paddle_tensor(y) and len(y.shape) > 0 and y.shape[0] == -1:
        return aligned(x, y, axis=0)
    return x, y


def batchwise(x: Any, symbol: str, y: Any) -> Any:
    """An operator as a Paddle 1.x graph applied it: [N, 1] - [N] gives [N, 1], and not [N, N]."""
    operators = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "/": operator.truediv,
        "//": operator.floordiv,
        "%": operator.mod,
        "**": operator.pow,
        "<": operator.lt,
        "<=": operator.le,
        ">": operator.gt,
        ">=": operator.ge,
        "==": operator.eq,
        "!=": operator.ne,
    }
    return operators[symbol](*batch_aligned(x, y))
