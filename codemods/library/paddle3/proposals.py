"""Region proposals, and the anchors that a network is trained on."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle

from ..common.operator_results import collect_counted_proposals
from ..common.proposal_targets import (
    at_most,
    box_offsets,
    is_among_first,
    marks_per_image,
    matched_truth,
    pixel_overlaps,
    places_in_turn,
    proposal_targets,
)
from .box_geometry import moved_boxes
from .image_batches import cut_into_images, pad_images
from .lod import with_own_lod
from .lod_levels import declare_lod_level
from .operations import declare_shape


def collapse_small_boxes(
    deltas: paddle.Tensor, im_info: paddle.Tensor, anchors: paddle.Tensor, variances: paddle.Tensor, min_size: float
) -> paddle.Tensor:
    """Offsets that shrink to nothing each box that is under `min_size` in the unscaled image.

    Paddle 3 measures boxes in the scaled one, but drops an empty box at the same stage.
    """
    last = deltas.transpose([0, 2, 3, 1])
    offsets, anchors, variances = last.reshape([0, -1, 4]), anchors.reshape([1, -1, 4]), variances.reshape([1, -1, 4])
    edges = paddle.stack([im_info[:, 1], im_info[:, 0]] * 2, axis=1).unsqueeze(1) - 1
    boxes = paddle.clip(paddle.minimum(moved_boxes(anchors, offsets * variances, math.log(1000 / 16)), edges), min=0)
    sides = (boxes[:, :, 2:] - boxes[:, :, :2]) / im_info[:, 2:3].unsqueeze(2) + 1
    anchor_sides = anchors[:, :, 2:] - anchors[:, :, :2] + 1
    into_image = (1.5 - anchors[:, :, :2]) / anchor_sides - 0.5
    collapsed = paddle.concat([into_image, paddle.full_like(into_image, -100.0)], axis=2) / variances
    offsets = paddle.where((sides >= min_size).all(axis=2, keepdim=True), offsets, collapsed)
    return offsets.reshape(paddle.shape(last)).transpose([0, 3, 1, 2])


def lod_generate_proposals(
    scores: paddle.Tensor,
    bbox_deltas: paddle.Tensor,
    im_info: paddle.Tensor,
    anchors: paddle.Tensor,
    variances: paddle.Tensor,
    pre_nms_top_n: int = 6000,
    post_nms_top_n: int = 1000,
    nms_thresh: float = 0.5,
    min_size: float = 0.1,
    eta: float = 1.0,
    name: str | None = None,
    return_rois_num: bool = False,
) -> tuple[paddle.Tensor, ...]:
    """A region proposal network's boxes and scores for each image; on request, each image's end offset."""
    if min_size > 1:
        bbox_deltas = collapse_small_boxes(bbox_deltas, im_info, anchors, variances, min_size)
    options = pre_nms_top_n, post_nms_top_n, nms_thresh, 1.0, eta
    rois, chances, counts = paddle.vision.ops.generate_proposals(
        scores, bbox_deltas, im_info[:, :2], anchors, variances, *options, pixel_offset=True, return_rois_num=True
    )
    if not paddle.in_dynamic_mode():  # The graph takes the counts for floats.
        counts.set_type(paddle.pir.create_shaped_type(paddle.zeros([1], "int32").type(), [-1]))
    rois, chances = cut_into_images(rois, counts), cut_into_images(chances, counts)
    return (rois, chances, paddle.cumsum(counts.astype("int64"))) if return_rois_num else (rois, chances)


def lod_collect_proposals(
    multi_rois: list[paddle.Tensor],
    multi_scores: list[paddle.Tensor],
    min_level: int,
    max_level: int,
    post_nms_top_n: int,
    name: str | None = None,
) -> paddle.Tensor:
    """The best proposals of all pyramid levels, for each image."""
    scores = [with_own_lod(level) for level in multi_scores]
    rois = collect_counted_proposals(multi_rois, scores, min_level, max_level, post_nms_top_n, None)
    rois.stop_gradient = True
    return declare_lod_level(declare_shape(rois, [-1, 4]), 1)


def lod_proposal_labels(*args: Any, **kwargs: Any) -> tuple[paddle.Tensor, ...]:
    """A sample of each image's proposals, with their classes, box targets, and inside and outside weights."""
    return proposal_targets(pad_images, cut_into_images, *args, **kwargs)


def match_anchors(
    anchors: paddle.Tensor, truth: paddle.Tensor, is_pair: paddle.Tensor, positive: float, negative: float
) -> tuple[paddle.Tensor, paddle.Tensor, paddle.Tensor]:
    """Each anchor's nearest true box, whether it may be foreground, and whether it may be background."""
    overlaps = pixel_overlaps(anchors.unsqueeze(0), truth)
    overlaps = paddle.where(is_pair, overlaps, paddle.full_like(overlaps, -1.0))
    is_best_of_a_box = (is_pair & (overlaps.max(axis=1, keepdim=True) - overlaps < 1e-5)).any(axis=2)
    best = overlaps.max(axis=2)
    return paddle.argmax(overlaps, axis=2), is_best_of_a_box | (best >= positive), best < negative


def scaled_truth(
    gt_boxes: paddle.Tensor, is_crowd: paddle.Tensor, im_info: paddle.Tensor
) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The padded true boxes in the scaled images, and which of them are neither padding nor a crowd."""
    truth, counts = pad_images(gt_boxes)
    is_single = is_among_first(counts, truth) & (pad_images(is_crowd)[0].flatten(1) == 0)
    return truth * im_info[:, 2:3].unsqueeze(2), is_single


def targets_of_anchors(
    predicted: tuple[paddle.Tensor, paddle.Tensor],
    anchors: paddle.Tensor,
    truth: paddle.Tensor,
    classes: paddle.Tensor | None,
    matches: paddle.Tensor,
    foreground: paddle.Tensor,
    background: paddle.Tensor,
) -> tuple[paddle.Tensor, ...]:
    """The chosen anchors' logits and offsets, then their labels, target offsets, and the weights of those.

    An anchor that is marked twice is background, and leaves a copy of its image's first foreground with no weight.
    """

    def rows_of(values: paddle.Tensor, places: paddle.Tensor) -> paddle.Tensor:
        rows = places[:, 0] * paddle.shape(anchors)[0].astype("int64") + places[:, 1]
        rows.stop_gradient = True
        return paddle.gather(values, rows)

    scored, is_object, scored_counts = places_in_turn(foreground & ~background, background)
    labels = is_object.astype("int32")
    if classes is not None:
        labels = labels * matched_truth(classes, matches, scored).reshape([-1, 1]).astype("int32")

    located, is_copy, counts = places_in_turn(foreground & background, foreground & ~background)
    first = paddle.gather(paddle.argmax(foreground.astype("int32"), axis=1), located[:, 0])
    located = paddle.stack([located[:, 0], paddle.where(is_copy.flatten(), first, located[:, 1])], axis=1)
    offsets = box_offsets(paddle.gather(anchors, located[:, 1]), matched_truth(truth, matches, located))
    weights = paddle.tile((~is_copy).astype(anchors.dtype), [1, 4])
    targets = cut_into_images(labels, scored_counts), cut_into_images(offsets, counts), cut_into_images(weights, counts)
    return (rows_of(predicted[0], scored), rows_of(predicted[1], located), *targets)


def rpn_targets(
    bbox_pred: paddle.Tensor,
    cls_logits: paddle.Tensor,
    anchor_box: paddle.Tensor,
    anchor_var: Any,
    gt_boxes: paddle.Tensor,
    is_crowd: paddle.Tensor,
    im_info: paddle.Tensor,
    rpn_batch_size_per_im: int = 256,
    rpn_straddle_thresh: float = 0.0,
    rpn_fg_fraction: float = 0.5,
    rpn_positive_overlap: float = 0.7,
    rpn_negative_overlap: float = 0.3,
    use_random: bool = True,
) -> tuple[paddle.Tensor, ...]:
    """The logits and offsets of a sample of the anchors, then their labels, target offsets and weights."""
    truth, is_single = scaled_truth(gt_boxes, is_crowd, im_info)
    margin = rpn_straddle_thresh if rpn_straddle_thresh >= 0 else 1e30
    edges = paddle.stack([im_info[:, 1], im_info[:, 0]], axis=1).unsqueeze(1) + margin
    is_inside = ((anchor_box[:, :2] >= -margin) & (anchor_box[:, 2:] < edges)).all(axis=2)
    is_pair = is_inside.unsqueeze(2) & is_single.unsqueeze(1)
    matches, foreground, background = match_anchors(
        anchor_box, truth, is_pair, rpn_positive_overlap, rpn_negative_overlap
    )
    foreground, background = foreground & is_inside, background & is_inside
    if rpn_fg_fraction > 0 and rpn_batch_size_per_im > 0:
        quota = int(np.float32(rpn_fg_fraction) * np.float32(rpn_batch_size_per_im))
        foreground = at_most(foreground, quota, use_random)
        background = at_most(background, rpn_batch_size_per_im - marks_per_image(foreground), use_random)
    predicted = cls_logits.reshape([-1, 1]), bbox_pred.reshape([-1, 4])
    return targets_of_anchors(predicted, anchor_box, truth, None, matches, foreground, background)


def retinanet_targets(
    bbox_pred: paddle.Tensor,
    cls_logits: paddle.Tensor,
    anchor_box: paddle.Tensor,
    anchor_var: Any,
    gt_boxes: paddle.Tensor,
    gt_labels: paddle.Tensor,
    is_crowd: paddle.Tensor,
    im_info: paddle.Tensor,
    num_classes: int = 1,
    positive_overlap: float = 0.5,
    negative_overlap: float = 0.4,
) -> tuple[paddle.Tensor, ...]:
    """As `rpn_targets`, for all anchors and with classes; last, one more than each image's foreground anchors."""
    truth, is_single = scaled_truth(gt_boxes, is_crowd, im_info)
    is_pair = paddle.tile(is_single.unsqueeze(1), [1, paddle.shape(anchor_box)[0], 1])
    matches, foreground, background = match_anchors(anchor_box, truth, is_pair, positive_overlap, negative_overlap)
    predicted = cls_logits.reshape([-1, num_classes]), bbox_pred.reshape([-1, 4])
    classes = pad_images(gt_labels)[0]
    targets = targets_of_anchors(predicted, anchor_box, truth, classes, matches, foreground, background)
    counts = marks_per_image(foreground) + 1
    return (*targets, cut_into_images(counts.astype("int32"), paddle.ones_like(counts)))
