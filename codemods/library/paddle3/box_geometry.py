"""Box operators that Paddle 3 has lost, as tensor operations."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle

from .lod import with_own_lod


def moved_boxes(boxes: paddle.Tensor, offsets: paddle.Tensor, log_limit: float | None = None) -> paddle.Tensor:
    """Boxes in pixels whose centres are shifted, and whose sides are scaled by at most `exp(log_limit)`."""
    starts, ends = paddle.split(boxes, 2, axis=-1)
    shift, growth = paddle.split(offsets, 2, axis=-1)
    sides = ends - starts + 1
    centres = shift * sides + (starts + sides / 2)
    sides = paddle.exp(growth if log_limit is None else paddle.clip(growth, max=log_limit)) * sides
    return paddle.concat([centres - sides / 2, centres + sides / 2 - 1], axis=-1)


def decode_and_assign(
    prior_box: paddle.Tensor,
    prior_box_var: paddle.Tensor,
    target_box: paddle.Tensor,
    box_score: paddle.Tensor,
    box_clip: float,
    name: str | None = None,
) -> tuple[paddle.Tensor, paddle.Tensor]:
    """Each row's decoded box for every class, and that of its best class but the background."""
    classes = box_score.shape[1]
    offsets = target_box.reshape([-1, classes, 4]) * prior_box_var.flatten()[:4]
    decoded = moved_boxes(prior_box.unsqueeze(1), offsets, box_clip)
    assigned = prior_box
    if classes > 1:
        best = paddle.argmax(box_score[:, 1:], axis=1) + 1
        assigned = paddle.gather_nd(decoded, paddle.stack([paddle.cumsum(paddle.ones_like(best)) - 1, best], axis=1))
    zeros = paddle.slice(prior_box, [1], [0], [1]) * 0  # A sum takes the LoD of its left side, if that has one.
    decoded, assigned = decoded.reshape([-1, classes * 4]), zeros + assigned
    decoded.stop_gradient = assigned.stop_gradient = True
    return decoded, assigned


def polygon_corners(input: paddle.Tensor, name: str | None = None) -> paddle.Tensor:
    """EAST's corners, whose offsets from every fourth pixel are in the channels: x, y, x, y and so on."""
    ones = paddle.ones_like(input)
    channels, rows, columns = (paddle.cumsum(ones, axis) - 1 for axis in (1, 2, 3))
    corners = 4 * paddle.where(channels % 2 == 0, columns, rows) - input
    corners.stop_gradient = True
    return corners


def density_priors(
    input: paddle.Tensor,
    image: paddle.Tensor,
    densities: Any = None,
    fixed_sizes: Any = None,
    fixed_ratios: Any = None,
    variance: Any = (0.1, 0.1, 0.2, 0.2),
    clip: bool = False,
    steps: Any = (0.0, 0.0),
    offset: float = 0.5,
    flatten_to_2d: bool = False,
    name: str | None = None,
) -> tuple[paddle.Tensor, paddle.Tensor]:
    """Prior boxes at `density` squared points of each cell, and their variances."""

    def constant(values: Any) -> paddle.Tensor:
        return paddle.assign(np.array(values, "float32"))

    def width_and_height(maps: paddle.Tensor) -> paddle.Tensor:
        return paddle.stack([paddle.shape(maps)[3], paddle.shape(maps)[2]]).astype("float32")

    priors = [
        [int(density), column + 0.5, row + 0.5, size * math.sqrt(ratio) / 2, size / math.sqrt(ratio) / 2]
        for size, density in zip(fixed_sizes, densities)
        for ratio in fixed_ratios
        for row in range(int(density))
        for column in range(int(density))
    ]
    per_side, points, halves = paddle.split(constant(priors), [1, 2, 2], axis=1)
    pixels = width_and_height(image)
    step = constant(steps) if all(steps) else pixels / width_and_height(input)
    cell = paddle.floor(step.mean())
    rows, columns = (input.shape[axis] if input.shape[axis] > 0 else paddle.shape(input)[axis] for axis in (2, 3))
    x = paddle.arange(columns).astype("float32").reshape([1, -1, 1, 1]) * constant([1, 0])
    y = paddle.arange(rows).astype("float32").reshape([-1, 1, 1, 1]) * constant([0, 1])
    centres = (x + y + offset) * step - cell / 2 + points * paddle.floor(cell / per_side)

    corners = [paddle.clip((centres - halves) / pixels, min=0), paddle.clip((centres + halves) / pixels, max=1)]
    boxes = paddle.concat(corners, axis=3).reshape([-1, 4] if flatten_to_2d else [rows, columns, len(priors), 4])
    boxes = (paddle.clip(boxes, 0, 1) if clip else boxes).astype(input.dtype)
    variances = paddle.zeros_like(boxes) + constant(variance).astype(input.dtype)
    boxes.stop_gradient = variances.stop_gradient = True
    return boxes, variances


def clip_to_images(input: paddle.Tensor, im_info: paddle.Tensor, name: str | None = None) -> paddle.Tensor:
    """Each LoD sequence of boxes, clipped to its image as that was before scaling."""
    clipped = paddle._C_ops.box_clip(with_own_lod(input), im_info)
    clipped.stop_gradient = True
    return clipped
