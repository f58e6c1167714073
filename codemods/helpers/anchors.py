"""Prior boxes, anchors and box geometry."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle

from .lod import run_operator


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
    corners = []
    for ratio in np.ravel(aspect_ratios):
        base_width = math.floor(math.sqrt(stride[0] * stride[1] / ratio) + 0.5)
        base_height = math.floor(base_width * ratio + 0.5)
        for size in np.ravel(anchor_sizes):
            right, down = (size / stride[0] * base_width - 1) / 2, (size / stride[1] * base_height - 1) / 2
            corners.append([-right, -down, right, down])
    rows, columns = (input.shape[axis] if input.shape[axis] > 0 else paddle.shape(input)[axis] for axis in (2, 3))
    x = paddle.arange(columns).astype("float32").reshape([1, -1, 1, 1]) * float(stride[0]) + offset * (stride[0] - 1)
    y = paddle.arange(rows).astype("float32").reshape([-1, 1, 1, 1]) * float(stride[1]) + offset * (stride[1] - 1)
    is_x = paddle.assign(np.array([1, 0, 1, 0], "float32"))
    anchors = x * is_x + y * (1 - is_x) + paddle.assign(np.array(corners, "float32"))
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


def run_without_gradient(
    kind: str, inputs: dict[str, Any], outputs: dict[str, Any], **attrs: Any
) -> tuple[paddle.Tensor, ...]:
    """Run an operator whose results are constants for the backward pass."""
    results = run_operator(kind, inputs, outputs, **attrs)
    for result in results:
        result.stop_gradient = True
    return tuple(results)


def pairwise_iou(
    x: paddle.Tensor, y: paddle.Tensor, box_normalized: bool = True, name: str | None = None
) -> paddle.Tensor:
    """The intersection over union of each box of `x` with each box of `y`."""
    x, y, pixel = x.unsqueeze(1), y.unsqueeze(0), 0.0 if box_normalized else 1.0
    sides = paddle.minimum(x[:, :, 2:], y[:, :, 2:]) - paddle.maximum(x[:, :, :2], y[:, :, :2]) + pixel
    overlap = paddle.prod(paddle.clip(sides, min=0), axis=2)
    x_area, y_area = (paddle.prod(box[:, :, 2:] - box[:, :, :2] + pixel, axis=2) for box in (x, y))
    iou = overlap / (x_area + y_area - overlap + 1e-10)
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
    step_w, step_h = (step_w, step_h) if steps is None else (steps, steps)
    offsets: list[paddle.Tensor] = []
    scores: list[paddle.Tensor] = []
    boxes, variances = [], []
    for level, features in enumerate(inputs):
        sizes = (min_sizes[level], max_sizes[level], [] if aspect_ratios is None else aspect_ratios[level])
        low, high, ratios = ([float(value) for value in np.ravel(values)] for values in sizes)
        level_steps = [step_w[level], step_h[level]] if step_w else [0.0, 0.0]
        box, variance = paddle.vision.ops.prior_box(
            features, image, low, high, ratios, steps=level_steps, **box_options
        )
        boxes.append(box.reshape([-1, 4]))
        variances.append(variance.reshape([-1, 4]))
        for heads, width in ((offsets, 4), (scores, num_classes)):
            head = convolve(features, box.shape[2] * width, kernel_size, stride=stride, padding=pad)
            heads.append(head.transpose([0, 2, 3, 1]).flatten(1))
    if len(inputs) == 1:
        return offsets[0], scores[0], box, variance
    box, variance = paddle.concat(boxes), paddle.concat(variances)
    box.stop_gradient = variance.stop_gradient = True
    all_offsets = paddle.concat(offsets, axis=1).reshape([0, -1, 4])
    return all_offsets, paddle.concat(scores, axis=1).reshape([0, -1, num_classes]), box, variance
