"""Pooling whose kind is only known while the program runs."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F


def avg_pool_over_padding(
    x: paddle.Tensor, size: Any, stride: Any = 1, padding: Any = 0, ceil_mode: bool = False, data_format: str = "NCHW"
) -> paddle.Tensor:
    """Average pooling that divides by the whole window, also where that overhangs the edge."""
    rank = len(x.shape) - 2
    channels = x.shape[1 if data_format.startswith("NC") else -1]
    size, stride = np.broadcast_to(size, rank).tolist(), np.broadcast_to(stride, rank).tolist()
    if ceil_mode and not isinstance(padding, str):
        x = F.pad(x, [side for step in stride[::-1] for side in (0, step - 1)], data_format=data_format)
    window = paddle.full([channels, 1, *size], 1 / float(np.prod(size)), x.dtype)
    convolve = F.conv2d if rank == 2 else F.conv3d
    return convolve(x, window, stride=stride, padding=padding, groups=channels, data_format=data_format)


def pool_by_type(
    x: paddle.Tensor,
    pool_type: str,
    size: Any = -1,
    stride: Any = 1,
    padding: Any = 0,
    global_pooling: bool = False,
    ceil_mode: bool = False,
    exclusive: bool = True,
    data_format: str = "NCHW",
) -> paddle.Tensor:
    """Pool by "max" or "avg", over windows or over the whole of each channel."""
    rank = len(x.shape) - 2
    if global_pooling:
        pool = getattr(F, f"adaptive_{pool_type}_pool{rank}d")
        if data_format.startswith("NC"):
            return pool(x, 1)
        return paddle.moveaxis(pool(paddle.moveaxis(x, -1, 1), 1), 1, -1)
    if pool_type == "avg" and not exclusive:
        return avg_pool_over_padding(x, size, stride, padding, ceil_mode, data_format)
    pool = getattr(F, f"{pool_type}_pool{rank}d")
    return pool(x, size, stride, padding, ceil_mode=ceil_mode, data_format=data_format)
