"""Image operations that modern Paddle has no single call for."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F

from .raw_operators import run_operator
from .resizing import declare_sizes


def sides_first(paddings: Any) -> Any:
    """Turn [top, bottom, left, right], as a list or a tensor, into [left, right, top, bottom]."""
    if isinstance(paddings, (list, tuple)):
        return [*paddings[2:], *paddings[:2]]
    return paddle.concat([paddings[2:], paddings[:2]])


def pad_to_shape(x: paddle.Tensor, shape: Any, value: float = 0.0) -> paddle.Tensor:
    """Pad the end of each axis up to `shape`. An axis of unknown size is left as it is."""
    ends = [0 if min(old, new) < 0 else new - old for old, new in zip(x.shape, shape)]
    return F.pad(x, [side for end in ends for side in (0, end)], value=float(value))


def crop_to(x: paddle.Tensor, shape: Any, offsets: Any = None) -> paddle.Tensor:
    """Crop to `shape`: a list, or a tensor whose shape (not its values) is wanted."""
    if not isinstance(shape, (list, tuple)):
        shape = [size if size >= 0 else paddle.shape(shape)[axis] for axis, size in enumerate(shape.shape)]
    for axis, size in enumerate(shape):
        start = 0 if offsets is None else offsets[axis]
        if not isinstance(size, int) or size >= 0:
            x = paddle.slice(x, [axis], [start], [start + size])
    return x


def scale_channels(
    x: paddle.Tensor, scale: paddle.Tensor, bias: paddle.Tensor, data_layout: str = "NCHW"
) -> paddle.Tensor:
    """Multiply each channel by its `scale` and add its `bias`."""
    if not paddle.in_dynamic_mode():  # Scripts look for this operator, to fold batch norm's statistics into it.
        if hasattr(paddle._C_ops, "affine_channel"):
            return paddle._C_ops.affine_channel(x, scale, bias, data_layout)
        inputs = {"X": x, "Scale": scale, "Bias": bias}
        return run_operator("affine_channel", inputs, {"Out": x.dtype}, data_layout=data_layout)[0]
    axes_after_channels = len(x.shape) - 2 if data_layout == "NCHW" else 0
    shape = [-1] + [1] * axes_after_channels
    return x * scale.reshape(shape) + bias.reshape(shape)


def reorganize_blocks(x: paddle.Tensor, size: int) -> paddle.Tensor:
    """Darknet's "reorg", whose order of elements is not that of `F.pixel_unshuffle`."""
    _, channels, height, width = x.shape
    blocks = x.transpose([0, 2, 3, 1]).reshape([0, 0, 0, size, size, channels // size**2]).transpose([0, 5, 1, 3, 2, 4])
    if paddle.in_dynamic_mode():
        return blocks.reshape([0, channels * size**2, height // size, width // size])
    sizes = paddle.shape(x) // size  # A graph may be fed other sizes than it declares.
    out = blocks.reshape([0, channels * size**2, sizes[2], sizes[3]])
    declare_sizes(out, out, [height // size, width // size], "NCHW")
    return out


def channel_products(x: paddle.Tensor, y: paddle.Tensor) -> paddle.Tensor:
    """The mean over all pixels of the product of each channel of `x` with each channel of `y`."""
    x, y = paddle.flatten(x, 2), paddle.flatten(y, 2)
    return paddle.matmul(x, y, transpose_y=True) / paddle.shape(x)[2].astype(x.dtype)
