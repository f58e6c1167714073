"""Stand-ins for raw operators, and for the ways in which they took arguments and gave results."""

from __future__ import annotations

from typing import Any

import paddle

from .raw_operators import run_without_gradient


def attribute(pairs: Any, name: str, default: Any = None) -> Any:
    """The value that follows `name` in a sequence of names and values."""
    return dict(zip(pairs[::2], pairs[1::2])).get(name, default)


def only_tensor(value: Any) -> Any:
    """The tensor, which may stand alone in a list."""
    return value[0] if isinstance(value, (list, tuple)) else value


def requested_outputs(results: Any, slots: list[str], outputs: dict[str, Any]) -> list[Any]:
    """An operator's results, with None for each slot that `outputs` does not ask for."""
    return [result if slot in outputs else None for slot, result in zip(slots, results)]


def index_before_counts(results: Any) -> tuple[paddle.Tensor, paddle.Tensor, paddle.Tensor]:
    """The results of `matrix_nms` in its operator's order: the boxes, their indices, and their number in each image."""
    boxes, counts, index = results
    return boxes, index, counts


def ends_to_counts(results: Any) -> tuple[paddle.Tensor, ...]:
    """Proposals and their scores; where each image's end offset follows, its number of proposals instead."""
    if len(results) == 2:
        return tuple(results)
    rois, chances, ends = results
    return rois, chances, (ends - paddle.concat([paddle.zeros([1], ends.dtype), ends])[:-1]).astype("int32")


def operator_matmul(
    x: paddle.Tensor, y: paddle.Tensor, transpose_x: bool = False, transpose_y: bool = False, alpha: float = 1.0
) -> paddle.Tensor:
    """The matrix product times `alpha`. That of two vectors has shape [1]."""
    product = paddle.matmul(x, y, transpose_x, transpose_y)
    product = product if len(product.shape) else product.reshape([1])
    return product if alpha == 1 else product * alpha


def multiclass_nms3(
    bboxes: paddle.Tensor,
    scores: paddle.Tensor,
    rois_num: paddle.Tensor | None,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
) -> Any:
    """Non-maximum suppression for each class: the kept boxes, their indices, and their number in each image."""
    attrs = {
        "score_threshold": score_threshold,
        "nms_top_k": nms_top_k,
        "keep_top_k": keep_top_k,
        "nms_threshold": nms_threshold,
        "normalized": normalized,
        "nms_eta": nms_eta,
        "background_label": background_label,
    }
    if paddle.framework.in_dynamic_or_pir_mode():
        return paddle._C_ops.multiclass_nms3(bboxes, scores, rois_num, *attrs.values())
    inputs = {"BBoxes": bboxes, "Scores": scores, "RoisNum": rois_num}
    outputs = {"Out": bboxes.dtype, "Index": "int32", "NmsRoisNum": "int32"}
    return run_without_gradient("multiclass_nms3", inputs, outputs, **attrs)


def collect_counted_proposals(
    multi_rois: list[paddle.Tensor],
    multi_scores: list[paddle.Tensor],
    min_level: int,
    max_level: int,
    post_nms_top_n: int,
    rois_num_per_level: list[paddle.Tensor] | None,
) -> Any:
    """The best proposals of all pyramid levels and, if their numbers are given, how many each image keeps."""
    levels = max_level - min_level + 1
    rois, scores = multi_rois[:levels], multi_scores[:levels]
    if hasattr(paddle._C_ops, "collect_fpn_proposals"):
        results = paddle._C_ops.collect_fpn_proposals(rois, scores, rois_num_per_level, post_nms_top_n)
    else:
        inputs = {"MultiLevelRois": rois, "MultiLevelScores": scores, "MultiLevelRoIsNum": rois_num_per_level}
        outputs = {"FpnRois": rois[0].dtype, "RoisNum": "int32"}
        results = run_without_gradient("collect_fpn_proposals", inputs, outputs, post_nms_topN=post_nms_top_n)
    return results[0] if rois_num_per_level is None else tuple(results)
