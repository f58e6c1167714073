"""Prior boxes, anchors and box geometry."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle

from .raw_operators import run_without_gradient


def anchor_generator(
    input: paddle.Tensor,
    anchor_sizes: Any = None,
    aspect_ratios: Any = None,
    variance: Any = (0.1, 0.1, 0.2, 0.2),
    stride: Any = None,
    offset: float = 0.5,
    name: str | None = None,
) -> tuple[paddle.Tensor, paddle.Tensor]:
    """Faster R-CNN's anchors at each position of a feature map, [H, W, anchors, 4], and their variances."""
    stride_x, stride_y = float(stride[0]), float(stride[1])
    corners = []
    for ratio in np.ravel(aspect_ratios):
        base_width = math.floor(math.sqrt(stride_x * stride_y / ratio) + 0.5)
        base_height = math.floor(base_width * ratio + 0.5)
        for size in np.ravel(anchor_sizes):
            half_width = (size / stride_x * base_width - 1) / 2
            half_height = (size / stride_y * base_height - 1) / 2
            corners.append([-half_width, -half_height, half_width, half_height])

    rows, columns = (input.shape[axis] if input.shape[axis] > 0 else paddle.shape(input)[axis] for axis in (2, 3))
    x = paddle.arange(columns).astype("float32").reshape([1, -1, 1, 1]) * stride_x + offset * (stride_x - 1)
    y = paddle.arange(rows).astype("float32").reshape([-1, 1, 1, 1]) * stride_y + offset * (stride_y - 1)
    is_x = paddle.assign(np.array([1, 0, 1, 0], "float32"))
    centres = x * is_x + y * (1 - is_x)

    anchors = centres + paddle.assign(np.array(corners, "float32"))
    anchors = anchors.reshape([rows, columns, len(corners), 4]).astype(input.dtype)
    variances = paddle.zeros_like(anchors) + paddle.assign(np.array(variance, "float32")).astype(input.dtype)
    anchors.stop_gradient = variances.stop_gradient = True
    return anchors, variances


def density_prior_box(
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
) -> tuple[paddle.Tensor, ...]:
    """Prior boxes on a grid of `density` squared points in each cell, and their variances."""
    return run_without_gradient(
        "density_prior_box",
        {"Input": input, "Image": image},
        {"Boxes": input.dtype, "Variances": input.dtype},
        densities=[int(density) for density in densities],
        fixed_sizes=[float(size) for size in fixed_sizes],
        fixed_ratios=[float(ratio) for ratio in fixed_ratios],
        variances=list(variance),
        clip=clip,
        step_w=float(steps[0]),
        step_h=float(steps[1]),
        offset=offset,
        flatten_to_2d=flatten_to_2d,
    )


def pairwise_iou(
    x: paddle.Tensor, y: paddle.Tensor, box_normalized: bool = True, name: str | None = None
) -> paddle.Tensor:
    """The intersection over union of each box of `x` with each box of `y`."""
    zeros = paddle.slice(x, [1], [0], [1]) * 0  # A sum takes the LoD of its left side, if that has one.
    x, y = x.unsqueeze(1), y.unsqueeze(0)
    pixel = 0.0 if box_normalized else 1.0  # A box in pixels includes its last row and column.
    sides = paddle.minimum(x[:, :, 2:], y[:, :, 2:]) - paddle.maximum(x[:, :, :2], y[:, :, :2]) + pixel
    overlap = paddle.prod(paddle.clip(sides, min=0), axis=2)
    x_area, y_area = (paddle.prod(box[:, :, 2:] - box[:, :, :2] + pixel, axis=2) for box in (x, y))
    iou = zeros + overlap / (x_area + y_area - overlap + 1e-10)
    iou.stop_gradient = True
    return iou


def multi_box_head(
    convolve: Any,
    inputs: list[paddle.Tensor],
    image: paddle.Tensor,
    base_size: float,
    num_classes: int,
    aspect_ratios: Any,
    min_ratio: Any = None,
    max_ratio: Any = None,
    min_sizes: Any = None,
    max_sizes: Any = None,
    steps: Any = None,
    step_w: Any = None,
    step_h: Any = None,
    kernel_size: Any = 1,
    pad: Any = 0,
    stride: Any = 1,
    **box_options: Any,
) -> tuple[paddle.Tensor, ...]:
    """SSD's heads: the offsets and class scores for every prior box, then the boxes and their variances."""
    if min_sizes is None and max_sizes is None:
        gap = (max_ratio - min_ratio) // (len(inputs) - 2)
        percents = range(min_ratio, max_ratio + 1, gap)
        min_sizes = [base_size * percent / 100 for percent in [10, *percents]]
        max_sizes = [base_size * percent / 100 for percent in [20, *(percent + gap for percent in percents)]]
    if steps is not None:
        step_w = step_h = steps

    def floats(values: Any) -> list[float]:
        return [float(value) for value in np.ravel(values)]

    def head(features: paddle.Tensor, channels: int) -> paddle.Tensor:
        out = convolve(features, channels, kernel_size, stride=stride, padding=pad)
        return out.transpose([0, 2, 3, 1]).flatten(1)

    offsets, scores, boxes, variances = [], [], [], []
    for level, features in enumerate(inputs):
        box, variance = paddle.vision.ops.prior_box(
            features,
            image,
            floats(min_sizes[level]),
            floats(max_sizes[level]),
            [] if aspect_ratios is None else floats(aspect_ratios[level]),
            steps=[step_w[level], step_h[level]] if step_w else [0.0, 0.0],
            **box_options,
        )
        boxes.append(box.reshape([-1, 4]))
        variances.append(variance.reshape([-1, 4]))
        boxes_per_cell = box.shape[2]
        offsets.append(head(features, boxes_per_cell * 4))
        scores.append(head(features, boxes_per_cell * num_classes))
    if len(inputs) == 1:
        return offsets[0], scores[0], box, variance

    box, variance = paddle.concat(boxes), paddle.concat(variances)
    box.stop_gradient = variance.stop_gradient = True
    all_offsets = paddle.concat(offsets, axis=1).reshape([0, -1, 4])
    all_scores = paddle.concat(scores, axis=1).reshape([0, -1, num_classes])
    return all_offsets, all_scores, box, variance
