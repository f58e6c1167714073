"""Matching predictions with ground truth, and the losses of detectors."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F

from .anchors import pairwise_iou
from .raw_operators import run_without_gradient
from .region_pooling import boxes_per_image, image_of_each_row


def sigmoid_focal_loss(
    x: paddle.Tensor, label: paddle.Tensor, fg_num: paddle.Tensor, gamma: float = 2.0, alpha: float = 0.25
) -> paddle.Tensor:
    """The focal loss of each logit. Labels count classes from 1; 0 is the background, and -1 is ignored."""
    is_class = (label == paddle.arange(1, x.shape[1] + 1, dtype=label.dtype)).astype(x.dtype)
    weight = (label != -1).astype(x.dtype) / paddle.clip(fg_num.astype(x.dtype), min=1.0)
    is_class.stop_gradient = weight.stop_gradient = True
    margin = x * (2 * is_class - 1)
    # In logarithms: `F.sigmoid_focal_loss` has a NaN gradient on a saturated logit if gamma is below 1.
    loss = -F.log_sigmoid(margin) * paddle.exp(gamma * F.log_sigmoid(-margin))
    return loss * (alpha * is_class + (1 - alpha) * (1 - is_class)) * weight


def bipartite_match(
    dist_matrix: paddle.Tensor,
    match_type: str | None = None,
    dist_threshold: float | None = None,
    name: str | None = None,
) -> tuple[paddle.Tensor, ...]:
    """For each column, the row that is greedily matched with it, or -1, and their similarity."""
    if hasattr(paddle._C_ops, "bipartite_match"):
        threshold = 0.5 if dist_threshold is None else dist_threshold
        matches, similarity = paddle._C_ops.bipartite_match(dist_matrix, match_type or "bipartite", threshold)
        matches.stop_gradient = similarity.stop_gradient = True
        return matches, similarity
    outputs = {"ColToRowMatchIndices": "int32", "ColToRowMatchDist": dist_matrix.dtype}
    return run_without_gradient(
        "bipartite_match", {"DistMat": dist_matrix}, outputs, match_type=match_type, dist_threshold=dist_threshold
    )


def target_assign(
    input: paddle.Tensor,
    matched_indices: paddle.Tensor,
    negative_indices: paddle.Tensor | None = None,
    mismatch_value: float | None = None,
    name: str | None = None,
    count_rows: Any = boxes_per_image,
) -> tuple[paddle.Tensor, paddle.Tensor]:
    """For each prediction, the row of its image's LoD targets that it matches, and a weight of 1 if it counts."""
    counts = count_rows(input)
    first_rows = (paddle.cumsum(counts) - counts).unsqueeze(1)
    matches = matched_indices.astype("int64")
    is_matched = (matches >= 0).astype("int64")
    rows = (matches + first_rows) * is_matched
    columns = (paddle.cumsum(paddle.ones_like(matches), axis=1) - 1) % paddle.shape(input)[1].astype("int64")
    targets = paddle.gather_nd(input, paddle.stack([rows, columns], axis=2))
    weights = is_matched.astype("float32")

    if negative_indices is not None:
        images = image_of_each_row(negative_indices, count_rows(negative_indices))
        places = paddle.stack([images, negative_indices.astype("int64").flatten()], axis=1)
        is_negative = paddle.scatter_nd_add(weights * 0, places, paddle.ones_like(images, "float32"))
        is_matched = is_matched * (is_negative == 0).astype("int64")
        weights = paddle.clip(weights + is_negative, max=1.0)

    weights = weights.unsqueeze(2)
    is_kept = is_matched.unsqueeze(2).astype("bool").expand_as(targets)
    targets = paddle.where(is_kept, targets, paddle.full_like(targets, mismatch_value or 0))
    targets = paddle.zeros_like(weights, targets.dtype) + targets  # The sum has no LoD, like its left operand.
    targets.stop_gradient = weights.stop_gradient = True
    return targets, weights


def ssd_loss(
    location: paddle.Tensor,
    confidence: paddle.Tensor,
    gt_box: paddle.Tensor,
    gt_label: paddle.Tensor,
    prior_box: paddle.Tensor,
    prior_box_var: Any = None,
    background_label: int = 0,
    overlap_threshold: float = 0.5,
    neg_pos_ratio: float = 3.0,
    neg_overlap: float = 0.5,
    loc_loss_weight: float = 1.0,
    conf_loss_weight: float = 1.0,
    match_type: str = "per_prediction",
    mining_type: str = "max_negative",
    normalize: bool = True,
    sample_size: int | None = None,
    count_rows: Any = boxes_per_image,
) -> paddle.Tensor:
    """SSD's loss for each image: offsets of matched priors, and classes of those and of the hardest negatives."""
    matches, overlaps = bipartite_match(pairwise_iou(gt_box, prior_box), match_type, overlap_threshold)
    counts = count_rows(gt_box)

    def assigned(rows: paddle.Tensor, mismatch: int = 0) -> tuple[paddle.Tensor, paddle.Tensor]:
        return target_assign(rows, matches, mismatch_value=mismatch, count_rows=lambda _: counts)

    labels, is_positive = assigned(gt_label.reshape([-1, 1, 1]), background_label)
    class_loss = F.softmax_with_cross_entropy(confidence, labels.astype("int64")).squeeze(2)
    is_positive = is_positive.squeeze(2)

    may_be_negative = (1 - is_positive) * (overlaps < neg_overlap).astype("float32")
    hardness = (class_loss + 1) * may_be_negative
    hardness.stop_gradient = True
    hardest_first = paddle.argsort(hardness, axis=1, descending=True)
    ranking = paddle.argsort(hardest_first, axis=1).astype("float32")
    quota = paddle.floor(is_positive.sum(axis=1, keepdim=True) * neg_pos_ratio)
    is_negative = may_be_negative * (ranking < quota).astype("float32")
    is_negative.stop_gradient = True

    offsets, _ = assigned(paddle.vision.ops.box_coder(prior_box, prior_box_var, gt_box))
    box_loss = F.smooth_l1_loss(location, offsets, reduction="none").sum(axis=2)
    loss = conf_loss_weight * class_loss * (is_positive + is_negative) + loc_loss_weight * box_loss * is_positive
    loss = loss.sum(axis=1, keepdim=True)
    return loss / is_positive.sum() if normalize else loss


def anchor_targets(
    kind: str, bbox_pred: paddle.Tensor, cls_logits: paddle.Tensor, classes: int, inputs: dict[str, Any], **attrs: Any
) -> tuple[paddle.Tensor, ...]:
    """The logits and offsets of the anchors that the operator picks for training, then its targets for them."""
    dtype = inputs["Anchor"].dtype
    outputs = dict.fromkeys(["ScoreIndex", "LocationIndex", "TargetLabel"], "int32")
    outputs.update(TargetBBox=dtype, BBoxInsideWeight=dtype)
    if kind == "retinanet_target_assign":
        outputs["ForegroundNumber"] = "int32"
    scored, located, *targets = run_without_gradient(kind, inputs, outputs, **attrs)
    logits, offsets = cls_logits.reshape([-1, classes]), bbox_pred.reshape([-1, 4])
    return (paddle.gather(logits, scored), paddle.gather(offsets, located), *targets)


def generate_proposal_labels(
    rpn_rois: paddle.Tensor,
    gt_classes: paddle.Tensor,
    is_crowd: paddle.Tensor,
    gt_boxes: paddle.Tensor,
    im_info: paddle.Tensor,
    **attrs: Any,
) -> tuple[paddle.Tensor, ...]:
    """Proposals sampled for training, with their classes, box targets, and inside and outside weights."""
    inputs = {"RpnRois": rpn_rois, "GtClasses": gt_classes, "IsCrowd": is_crowd, "GtBoxes": gt_boxes, "ImInfo": im_info}
    outputs = {
        "Rois": rpn_rois.dtype,
        "LabelsInt32": gt_classes.dtype,
        "BboxTargets": rpn_rois.dtype,
        "BboxInsideWeights": rpn_rois.dtype,
        "BboxOutsideWeights": rpn_rois.dtype,
        "MaxOverlapWithGT": rpn_rois.dtype,  # The operator requires it; Paddle 1.x had no such result.
    }
    return run_without_gradient("generate_proposal_labels", inputs, outputs, **attrs)[:-1]
