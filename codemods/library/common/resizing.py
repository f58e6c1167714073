"""Resizing where `F.interpolate` alone picks other sizes or pixels than Paddle 1.x did."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from .mixed_values import is_paddle_tensor


def scaled_size(x: paddle.Tensor, scale: Any, data_format: str = "NCHW") -> list[Any]:
    """The spatial sizes of `x` times `scale`, rounded down."""
    first = 2 if data_format.startswith("NC") else 1
    sizes = []
    for axis in range(first, first + len(x.shape) - 2):
        if x.shape[axis] >= 0 and isinstance(scale, (int, float)):
            sizes.append(int(np.float32(x.shape[axis]) * np.float32(scale)))
        else:
            sizes.append((paddle.shape(x)[axis : axis + 1].astype("float32") * scale).astype("int32"))
    return sizes


def scaled_size_when_run(x: paddle.Tensor, scale: Any, data_format: str = "NCHW") -> list[Any]:
    """As `scaled_size`, from the sizes that `x` has in each run, which need not be those that the graph declares."""
    first = 2 if data_format.startswith("NC") else 1
    sizes = paddle.shape(x).astype("float32")
    return [(sizes[axis : axis + 1] * scale).astype("int32") for axis in range(first, first + len(x.shape) - 2)]


def declare_sizes(out: paddle.Tensor, x: paddle.Tensor, sizes: list[Any], data_format: str) -> None:
    """Have the graph take `out` for `x` with these spatial sizes, by which later layers size their weights."""
    known = [size if isinstance(size, int) else -1 for size in sizes]
    shape = [*x.shape[:2], *known] if data_format.startswith("NC") else [x.shape[0], *known, x.shape[-1]]
    if hasattr(out, "set_type"):
        out.set_type(paddle.pir.create_shaped_type(out.type(), shape))
    else:
        out.desc.set_shape(shape)


def resize_nearest_aligned(x: paddle.Tensor, size: Any, data_format: str = "NCHW") -> paddle.Tensor:
    """Nearest-neighbour resizing that aligns the corners, which `F.interpolate` refuses to do."""
    for index, axis in enumerate((2, 3) if data_format == "NCHW" else (1, 2)):
        length = size[index].astype("float32") if is_paddle_tensor(size[index]) else int(size[index])
        steps = paddle.arange(length, dtype="float32")
        ratio = (paddle.shape(x)[axis].astype("float32") - 1) / paddle.clip(steps.max(), min=1.0)
        sources = ((steps * ratio).astype("float64") + 0.5).astype("int64")
        sources.stop_gradient = True
        x = paddle.index_select(x, sources, axis)
    return x


def resize_image(
    x: paddle.Tensor,
    mode: str,
    size: Any = None,
    scale: Any = None,
    actual_shape: Any = None,
    align_corners: bool = True,
    align_mode: int = 1,
    data_format: str = "NCHW",
) -> paddle.Tensor:
    """Resize to `actual_shape`, or else to `size`, or else by `scale`."""
    if actual_shape is not None:
        size = actual_shape
    elif size is None and paddle.in_dynamic_mode():
        size = scaled_size(x, scale, data_format)
    elif size is None:
        size = scaled_size_when_run(x, scale, data_format)
        out = resize_image(x, mode, size, None, None, align_corners, align_mode, data_format)
        declare_sizes(out, x, scaled_size(x, scale, data_format), data_format)
        return out
    mode = mode.lower()
    if mode == "nearest" and align_corners:
        return resize_nearest_aligned(x, size, data_format)
    return F.interpolate(
        x, size, mode=mode, align_corners=align_corners, align_mode=align_mode, data_format=data_format
    )


def short_side_size(x: paddle.Tensor, length: int) -> list[int]:
    """The height and width of `x` when its shorter side is scaled to `length`."""
    return [int(side * (length / min(x.shape[2:])) + 0.5) for side in x.shape[2:]]
