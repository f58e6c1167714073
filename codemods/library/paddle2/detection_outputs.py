"""Proposals and non-maximum suppression."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F

from ..common.detection_targets import generate_proposal_labels
from ..common.proposal_targets import proposal_targets
from ..common.raw_operators import run_without_gradient
from .lod import lod_reset


def multiclass_nms(
    bboxes: paddle.Tensor,
    scores: paddle.Tensor,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
    name: str | None = None,
    operator: str = "multiclass_nms",
) -> paddle.Tensor:
    """Rows of class, score and box that survive suppression: one LoD sequence for each image."""
    return run_without_gradient(
        operator,
        {"BBoxes": bboxes, "Scores": scores},
        {"Out": bboxes.dtype},
        score_threshold=score_threshold,
        nms_top_k=nms_top_k,
        keep_top_k=keep_top_k,
        nms_threshold=nms_threshold,
        normalized=normalized,
        nms_eta=nms_eta,
        background_label=background_label,
    )[0]


def detection_output(
    loc: paddle.Tensor,
    scores: paddle.Tensor,
    prior_box: paddle.Tensor,
    prior_box_var: Any,
    background_label: int = 0,
    nms_threshold: float = 0.3,
    nms_top_k: int = 400,
    keep_top_k: int = 200,
    score_threshold: float = 0.01,
    nms_eta: float = 1.0,
    return_index: bool = False,
) -> Any:
    """SSD's detections, one LoD sequence for each image. `background_label` and `nms_eta` never had an effect."""
    boxes = paddle.vision.ops.box_coder(prior_box, prior_box_var, loc, "decode_center_size")
    found = run_without_gradient(
        "multiclass_nms2" if return_index else "multiclass_nms",
        {"BBoxes": boxes, "Scores": F.softmax(scores).transpose([0, 2, 1])},
        {"Out": boxes.dtype, "Index": "int32"} if return_index else {"Out": boxes.dtype},
        nms_threshold=nms_threshold,
        nms_top_k=nms_top_k,
        keep_top_k=keep_top_k,
        score_threshold=score_threshold,
    )
    return found if return_index else found[0]


def cut_by_counts(rows: paddle.Tensor, counts: paddle.Tensor) -> paddle.Tensor:
    """The rows, without a gradient, as one LoD sequence for each of the counts."""
    rows = lod_reset(rows, paddle.concat([paddle.zeros([1], "int32"), paddle.cumsum(counts).astype("int32")]))
    rows.stop_gradient = True
    return rows


def matrix_nms(*args: Any, return_index: bool = False, **kwargs: Any) -> Any:
    """Matrix NMS whose rows form one LoD sequence for each image."""
    rows, counts, index = paddle.vision.ops.matrix_nms(*args, return_index=True, return_rois_num=True, **kwargs)
    rows = cut_by_counts(rows, counts)
    return (rows, cut_by_counts(index, counts)) if return_index else rows


def generate_proposals(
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
    """A region proposal network's boxes and scores as LoD sequences; on request, each image's end offset."""
    rois, chances, counts = run_without_gradient(
        "generate_proposals",
        {"Scores": scores, "BboxDeltas": bbox_deltas, "ImInfo": im_info, "Anchors": anchors, "Variances": variances},
        {"RpnRois": bbox_deltas.dtype, "RpnRoiProbs": scores.dtype, "RpnRoisNum": "int32"},
        pre_nms_topN=pre_nms_top_n,
        post_nms_topN=post_nms_top_n,
        nms_thresh=nms_thresh,
        min_size=min_size,
        eta=eta,
    )
    return (rois, chances, paddle.cumsum(counts.astype("int64"))) if return_rois_num else (rois, chances)


def cascade_proposal_labels(*args: Any, **kwargs: Any) -> tuple[paddle.Tensor, ...]:
    """`generate_proposal_labels`, also for a cascade's later stages, which Paddle 2 samples by other rules."""
    if not kwargs.get("is_cascade_rcnn"):
        return generate_proposal_labels(*args, **kwargs)

    def pad(rows: paddle.Tensor) -> Any:
        return paddle.static.nn.sequence_pad(rows, paddle.zeros([1], rows.dtype))

    return proposal_targets(pad, cut_by_counts, *args, **kwargs)


def collect_fpn_proposals(
    multi_rois: list[paddle.Tensor],
    multi_scores: list[paddle.Tensor],
    min_level: int,
    max_level: int,
    post_nms_top_n: int,
    name: str | None = None,
) -> paddle.Tensor:
    """The best proposals of all pyramid levels, one LoD sequence for each image."""
    levels = max_level - min_level + 1
    inputs = {"MultiLevelRois": multi_rois[:levels], "MultiLevelScores": multi_scores[:levels]}
    outputs = {"FpnRois": multi_rois[0].dtype}
    return run_without_gradient("collect_fpn_proposals", inputs, outputs, post_nms_topN=post_nms_top_n)[0]
