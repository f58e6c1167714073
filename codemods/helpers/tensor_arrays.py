"""Tensor arrays that pass gradients on."""

from __future__ import annotations

from typing import Any

import paddle


def write_item(x: paddle.Tensor, i: paddle.Tensor, array: Any = None) -> Any:
    """`array_write`, without letting a constant item stop the gradients of the other items."""
    array = paddle.tensor.array_write(x, i, array)
    if not isinstance(array, list) and paddle.is_floating_point(x):
        array.stop_gradient = False
    return array
