"""Sampling the proposals that a two-stage detector trains on, with tensor operations on a padded batch."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle


def pixel_overlaps(boxes: paddle.Tensor, truth: paddle.Tensor) -> paddle.Tensor:
    """The IoU of each box with each true box of its image, [images, boxes, true boxes]. Edges count as pixels."""
    left, top, right, bottom = (side.unsqueeze(2) for side in paddle.unstack(boxes, axis=2))
    true_left, true_top, true_right, true_bottom = (side.unsqueeze(1) for side in paddle.unstack(truth, axis=2))
    width = paddle.clip(paddle.minimum(right, true_right) - paddle.maximum(left, true_left) + 1, min=0)
    height = paddle.clip(paddle.minimum(bottom, true_bottom) - paddle.maximum(top, true_top) + 1, min=0)
    areas = (right - left + 1) * (bottom - top + 1) + (true_right - true_left + 1) * (true_bottom - true_top + 1)
    shared = width * height
    return shared / paddle.clip(areas - shared, min=1e-20)


def box_offsets(boxes: paddle.Tensor, truth: paddle.Tensor) -> paddle.Tensor:
    """What moves each box onto the true box in its row: the shift of its centre, and the log ratio of its sides."""
    sides, true_sides = boxes[:, 2:] - boxes[:, :2] + 1, truth[:, 2:] - truth[:, :2] + 1
    shift = (truth[:, :2] + 0.5 * true_sides) - (boxes[:, :2] + 0.5 * sides)
    return paddle.concat([shift / sides, paddle.log(true_sides / sides)], axis=1)


def is_among_first(counts: paddle.Tensor, padded: paddle.Tensor) -> paddle.Tensor:
    """Which places of a padded batch, [images, places], are among the first `counts` of their image."""
    places = paddle.arange(paddle.shape(padded)[1]).astype("int64")
    return places.unsqueeze(0) < counts.astype("int64").reshape([-1, 1])


def marks_per_image(marks: paddle.Tensor) -> paddle.Tensor:
    """How many places are marked in each image, as a column."""
    return marks.astype("int64").sum(axis=1, keepdim=True)


def at_most(marks: paddle.Tensor, quota: Any, at_random: bool = False) -> paddle.Tensor:
    """The first `quota` marks of each image, or as many that are drawn at random."""
    if not at_random:
        return marks & (paddle.cumsum(marks.astype("int64"), axis=1) <= quota)
    lots = paddle.rand(paddle.shape(marks), "float64") + (~marks).astype("float64")
    return marks & (paddle.argsort(paddle.argsort(lots, axis=1), axis=1) < quota)


def places_in_turn(first: paddle.Tensor, second: paddle.Tensor) -> tuple[paddle.Tensor, paddle.Tensor, paddle.Tensor]:
    """Image by image, the places that `first` marks and then those that `second` does.

    Gives their [image, place] pairs, which of them are from `first`, and their number in each image.
    """
    found = paddle.nonzero(paddle.stack([first.astype("int32"), second.astype("int32")], axis=1))
    counts = (marks_per_image(first) + marks_per_image(second)).flatten()
    return paddle.stack([found[:, 0], found[:, 2]], axis=1), found[:, 1:2] == 0, counts


def matched_truth(truth: paddle.Tensor, matches: paddle.Tensor, places: paddle.Tensor) -> paddle.Tensor:
    """For each [image, place] pair, the row of the padded `truth` that `matches` names."""
    return paddle.gather_nd(truth, paddle.stack([places[:, 0], paddle.gather_nd(matches, places)], axis=1))


def background_sample(marks: paddle.Tensor, quota: paddle.Tensor, open_slots: paddle.Tensor) -> paddle.Tensor:
    """Paddle 1.x's draw: the best-ranked proposals, of which only the first `open_slots` may give way to others."""
    leading = at_most(marks, quota)
    chance = quota.astype("float32") / paddle.clip(marks_per_image(marks).astype("float32"), min=1.0)
    gives_way = at_most(leading, open_slots) & (paddle.rand(paddle.shape(marks), "float32") >= chance)
    others = at_most(marks & ~leading, marks_per_image(gives_way), at_random=True)
    return (leading & ~at_most(gives_way, marks_per_image(others))) | others


def proposal_targets(
    pad: Any,
    cut: Any,
    rpn_rois: paddle.Tensor,
    gt_classes: paddle.Tensor,
    is_crowd: paddle.Tensor,
    gt_boxes: paddle.Tensor,
    im_info: paddle.Tensor,
    batch_size_per_im: int = 256,
    fg_fraction: float = 0.25,
    fg_thresh: float = 0.25,
    bg_thresh_hi: float = 0.5,
    bg_thresh_lo: float = 0.0,
    bbox_reg_weights: Any = (0.1, 0.1, 0.2, 0.2),
    class_nums: Any = None,
    use_random: bool = True,
    is_cls_agnostic: bool = False,
    is_cascade_rcnn: bool = False,
) -> tuple[paddle.Tensor, ...]:
    """`generate_proposal_labels`. `pad` gives a LoD tensor's padded batch and lengths, and `cut` gives rows a LoD."""
    (rois, roi_counts), (truth, true_counts) = pad(rpn_rois), pad(gt_boxes)
    scale, is_true = im_info[:, 2:3].unsqueeze(2), is_among_first(true_counts, truth)
    is_box, crowds = is_among_first(roi_counts, rois), pad(is_crowd)[0].flatten(1)
    no_crowds = paddle.zeros_like(is_box, crowds.dtype)
    if is_cascade_rcnn:  # Each image's proposals begin with its true boxes, which are taken as they are.
        boxes = paddle.where(is_among_first(true_counts, rois).unsqueeze(2), rois, rois / scale)
        is_box = is_box & (boxes[:, :, 2:] - boxes[:, :, :2] + 1 > 0).all(axis=2)
    else:
        boxes = paddle.concat([truth, rois / scale], axis=1)
        is_box = paddle.concat([is_true, is_box], axis=1)
    is_box = is_box & (paddle.concat([crowds, no_crowds], axis=1)[:, : paddle.shape(boxes)[1]] == 0)

    overlaps = pixel_overlaps(boxes, truth) * is_true.astype(boxes.dtype).unsqueeze(1)
    best = overlaps.max(axis=2)
    matches = paddle.argmax((best.unsqueeze(2) - overlaps < 1e-5).astype("int32"), axis=2)
    foreground = is_box & (best >= fg_thresh)
    background = is_box & ~foreground & (best >= bg_thresh_lo) & (best < bg_thresh_hi)
    if not is_cascade_rcnn:
        foreground = at_most(foreground, int(np.float32(batch_size_per_im) * np.float32(fg_fraction)), use_random)
        taken = marks_per_image(foreground)
        room = batch_size_per_im - taken
        background = background_sample(background, room, taken) if use_random else at_most(background, room)

    places, is_foreground, counts = places_in_turn(foreground, background)
    chosen = paddle.gather_nd(boxes, places)
    labels = matched_truth(pad(gt_classes)[0], matches, places).reshape([-1, 1])
    labels = labels * is_foreground.astype(labels.dtype)
    offsets = box_offsets(chosen, matched_truth(truth, matches, places))
    offsets = offsets / paddle.assign(np.array(bbox_reg_weights, "float32")).astype(offsets.dtype)
    offsets = paddle.where(is_foreground, offsets, paddle.zeros_like(offsets))

    slots = paddle.assign(np.arange(4 * class_nums) // 4).astype(labels.dtype)
    is_slot = (labels > 0) & (slots == (paddle.ones_like(labels) if is_cls_agnostic else labels))
    weights = is_slot.astype(offsets.dtype)
    rescaled = chosen * paddle.gather(im_info[:, 2:3], places[:, 0])
    results = rescaled, labels, paddle.tile(offsets, [1, class_nums]) * weights, weights, weights
    return tuple(cut(result, counts) for result in results)
