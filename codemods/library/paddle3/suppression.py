"""Non-maximum suppression, whose rows form one LoD sequence for each image."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F

from ..common.operator_results import multiclass_nms3
from .box_geometry import moved_boxes
from .image_batches import box_counts, cut_into_images
from .operations import declare_shape


def lod_multiclass_nms2(
    bboxes: paddle.Tensor,
    scores: paddle.Tensor,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
    return_index: bool = False,
    name: str | None = None,
) -> Any:
    """Rows of class, score and box that survive suppression, and on request their indices."""
    options = score_threshold, nms_top_k, keep_top_k, nms_threshold, normalized, nms_eta, background_label
    rows, index, counts = multiclass_nms3(bboxes, scores, box_counts(bboxes) if scores.ndim == 2 else None, *options)
    rows = cut_into_images(rows, counts)
    return (rows, cut_into_images(index, counts)) if return_index else rows


def lod_multiclass_nms(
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
) -> paddle.Tensor:
    """Rows of class, score and box that survive suppression. A batch without any gives `[[-1]]`, as one sequence."""
    options = score_threshold, nms_top_k, keep_top_k, nms_threshold, normalized, nms_eta, background_label
    rows, _, counts = multiclass_nms3(bboxes, scores, box_counts(bboxes) if scores.ndim == 2 else None, *options)
    width = bboxes.shape[-1] + 2
    if paddle.in_dynamic_mode():
        return (rows if len(rows) else paddle.full([1, 1], -1, rows.dtype)).detach()
    total = counts.sum().astype("int64")
    is_empty = (total == 0).astype("int64")
    rows = paddle.concat([rows, paddle.full([1, width], -1, rows.dtype)])
    rows = paddle.slice(rows, [0, 1], [0, 0], [total + is_empty, width - (width - 1) * is_empty])
    images = paddle.shape(counts)[0].astype("int64")
    counts = paddle.slice(counts.astype("int64") + is_empty, [0], [0], [images - (images - 1) * is_empty])
    return declare_shape(cut_into_images(rows, counts), [-1, width])


def lod_detection_output(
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
    """SSD's detections for each image. `background_label` and `nms_eta` never had an effect."""
    boxes = paddle.vision.ops.box_coder(prior_box, prior_box_var, loc, "decode_center_size")
    arguments = boxes, F.softmax(scores).transpose([0, 2, 1]), score_threshold, nms_top_k, keep_top_k, nms_threshold
    return lod_multiclass_nms2(*arguments, return_index=True) if return_index else lod_multiclass_nms(*arguments)


def lod_matrix_nms(
    bboxes: paddle.Tensor,
    scores: paddle.Tensor,
    score_threshold: float,
    post_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
    return_index: bool = False,
    name: str | None = None,
) -> Any:
    """Matrix NMS: rows of class, decayed score and box, and on request their indices."""
    limits = score_threshold, post_threshold, nms_top_k, keep_top_k
    rows, counts, index = paddle.vision.ops.matrix_nms(
        bboxes, scores, *limits, use_gaussian, gaussian_sigma, background_label, normalized, return_index=True
    )
    rows = cut_into_images(rows, counts)
    return (rows, cut_into_images(index, counts)) if return_index else rows


def retinanet_detections(
    bboxes: list[paddle.Tensor],
    scores: list[paddle.Tensor],
    anchors: list[paddle.Tensor],
    im_info: paddle.Tensor,
    score_threshold: float = 0.05,
    nms_top_k: int = 1000,
    keep_top_k: int = 100,
    nms_threshold: float = 0.3,
    nms_eta: float = 1.0,
) -> paddle.Tensor:
    """RetinaNet's detections for each image, best first. Classes count from 1, and `nms_eta` never had an effect."""
    classes, candidates, chances = scores[0].shape[2], [], []
    for level, (offsets, level_scores, level_anchors) in enumerate(zip(bboxes, scores, anchors), 1):
        flat = level_scores.flatten(1)
        size = paddle.shape(flat)[1].astype("int32")
        best, places = paddle.topk(flat, size if nms_top_k < 0 else paddle.clip(size, max=nms_top_k))
        chosen = (places // classes).unsqueeze(2)
        own_offsets = paddle.take_along_axis(offsets, paddle.tile(chosen, [1, 1, 4]), 1, broadcast=False)
        candidates.append(moved_boxes(paddle.gather_nd(level_anchors, chosen), own_offsets))
        best = best * (best > (score_threshold if level < len(scores) else 0.0)).astype(best.dtype)
        chances.append(F.one_hot(places % classes, classes).astype(best.dtype) * best.unsqueeze(2))

    scale = im_info[:, 2:3].unsqueeze(2)
    sides = paddle.floor(paddle.stack([im_info[:, 1], im_info[:, 0]] * 2, axis=1).unsqueeze(1) / scale + 0.5)
    boxes = paddle.clip(paddle.minimum(paddle.concat(candidates, axis=1) / scale, sides - 1), min=0)
    by_class = paddle.concat(chances, axis=1).transpose([0, 2, 1])
    rows, index, counts = multiclass_nms3(boxes, by_class, None, 0.0, -1, keep_top_k, nms_threshold, False, 1.0, -1)

    best_first = paddle.argsort(-rows[:, 1], stable=True)
    images = paddle.gather(index.flatten(), best_first) // paddle.shape(boxes)[1].astype("int32")
    rows = paddle.gather(rows, paddle.gather(best_first, paddle.argsort(images, stable=True)))
    return cut_into_images(paddle.concat([rows[:, :1] + 1, rows[:, 1:]], axis=1), counts)
