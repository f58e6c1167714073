"""Pooling over regions of an image."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F


def boxes_per_image(rois: paddle.Tensor, counts: paddle.Tensor | None = None) -> paddle.Tensor:
    """The counts that are given, or else those in the boxes' LoD."""
    if counts is not None:
        return counts
    if hasattr(paddle.static.nn, "sequence_pad"):
        return paddle.static.nn.sequence_pad(rois, paddle.zeros([1], rois.dtype))[1]
    raise NotImplementedError("on Paddle 3, pass the number of boxes in each image")


def image_of_each_row(rows: paddle.Tensor, counts: paddle.Tensor) -> paddle.Tensor:
    """The number of the image that each row belongs to."""
    row_numbers = paddle.arange(paddle.shape(rows)[0]).astype("int64").unsqueeze(1)
    images = (row_numbers >= paddle.cumsum(counts.astype("int64").flatten())).astype("int64").sum(axis=1)
    images.stop_gradient = True
    return images


def precise_roi_pool(
    input: paddle.Tensor,
    rois: paddle.Tensor,
    batch_roi_nums: paddle.Tensor,
    spatial_scale: float = 1.0,
    pooled_height: int = 1,
    pooled_width: int = 1,
    name: str | None = None,
) -> paddle.Tensor:
    """The exact mean of the bilinearly interpolated features over each bin of each box."""

    def pixel_weights(start: paddle.Tensor, end: paddle.Tensor, bins: int, axis: int) -> paddle.Tensor:
        """What each pixel along the axis gives to each bin: [boxes, bins, pixels]."""
        width = F.relu(end - start) / bins
        edges = start + width * paddle.arange(bins + 1).astype(rois.dtype)
        pixels = paddle.arange(paddle.shape(input)[axis]).astype(rois.dtype)
        reach = paddle.clip(edges.unsqueeze(2) - pixels, -1.0, 1.0)
        area = reach - reach * paddle.abs(reach) / 2  # The integral of a pixel's triangular kernel.
        return (area[:, 1:] - area[:, :-1]) / paddle.clip(width, min=1e-12).unsqueeze(2)

    image_of_box = image_of_each_row(rois, batch_roi_nums)
    corners = paddle.full([1, 1], spatial_scale, rois.dtype) * rois  # Without a LoD, like the left side.
    left, top, right, bottom = (corners[:, side : side + 1] for side in range(4))
    rows = pixel_weights(top, bottom, pooled_height, axis=2).unsqueeze(1)
    columns = pixel_weights(left, right, pooled_width, axis=3).unsqueeze(1)
    return paddle.matmul(rows @ paddle.gather(input, image_of_box), columns, transpose_y=True)


def roi_pool_by_mode(
    input: paddle.Tensor, rois: paddle.Tensor, rois_num: paddle.Tensor, height: int, width: int, spatial_scale: float
) -> Any:
    """The maximum of each bin of each box. In dygraph a pair: those, and their places."""
    if not paddle.in_dynamic_mode():
        return paddle.vision.ops.roi_pool(input, rois, rois_num, (height, width), spatial_scale)
    attrs = "pooled_height", height, "pooled_width", width, "spatial_scale", spatial_scale
    return paddle._legacy_C_ops.roi_pool(input, rois, rois_num, *attrs)
