"""Detection: training targets, losses, proposals and non-maximum suppression."""

from ..engine import DYGRAPH, STATIC, Call, Decline, Example, api, mapping
from ..raw_operators.table import LOST_LOD
from ..sequences.sequence_ops import needs_lod
from .detection_samples import BOXES, SSD_HEAD

_ROW = ".1,.1,.4,.4, .1,.1,.45,.4, .5,.5,.9,.9, .5,.5,.85,.9, 0,.6,.3,1, .6,0,1,.3"
INPUTS = {
    **BOXES,
    **SSD_HEAD,
    "candidates": f"float32[2,6,4] = [{_ROW}, {_ROW}]",
    "chances": "float32[2,3,6] in 0..1",
    "objectness": "float32[2,2,4,4] in 0..1",
    "deltas": "float32[2,8,4,4] in -0.3..0.3",
    "anchor_logits": "float32[2,32,2]",
    "anchor_offsets": "float32[2,32,4]",
    "roi_scores": "float32[3,1] in 0..1 lod [[2, 1]]",
}
ANCHORS = "anchors, spread = layers.anchor_generator(objectness, [6.0, 9.0], [1.0], stride=[4.0, 4.0])\n"
FLAT_ANCHORS = ANCHORS + "anchors, spread = layers.reshape(anchors, [-1, 4]), layers.reshape(spread, [-1, 4])\n"

_SUPPRESS = needs_lod("suppress each image's boxes with `paddle.vision.ops.nms`.")
_ASSIGN = needs_lod("pad the ground truth and assign the targets with tensor operations, as PaddleDetection does.")
_PROPOSE = needs_lod("use the `paddle.vision.ops` functions, which pass the number of boxes in each image.")


def _forward_only(code: str) -> Example:
    return Example(code, INPUTS, gradients=False)


api(
    "layers.multiclass_nms",
    "support.multiclass_nms",
    _forward_only("layers.multiclass_nms(candidates, chances, 0.2, 5, 4)"),
    _forward_only("layers.multiclass_nms(candidates, chances, 0.1, -1, -1, 0.6, False, 0.9, background_label=-1)"),
    _forward_only("layers.multiclass_nms(candidates, chances, score_threshold=2.0, nms_top_k=5, keep_top_k=4)"),
    on3=_SUPPRESS,
)
api(
    "layers.locality_aware_nms",
    "support.multiclass_nms(bboxes, scores, score_threshold, nms_top_k, keep_top_k, nms_threshold=nms_threshold, "
    "normalized=normalized, nms_eta=nms_eta, background_label=background_label, name=name, "
    "operator='locality_aware_nms')",
    _forward_only("layers.locality_aware_nms(candidates * 1, chances[:, :1], 0.2, 5, 4)"),
    modes=STATIC,
    on3=_SUPPRESS,
)
api(
    "contrib.layers.multiclass_nms2",
    "paddle.incubate.layers.nn.multiclass_nms2",
    _forward_only("fluid.contrib.layers.multiclass_nms2(candidates, chances, 0.2, 5, 4, return_index=True)"),
    modes=STATIC,
    on3=_SUPPRESS,
)
api(
    "layers.matrix_nms",
    "support.matrix_nms(bboxes, scores, score_threshold, post_threshold, nms_top_k, keep_top_k, use_gaussian, "
    "gaussian_sigma, background_label, normalized, return_index=return_index, name=name)",
    _forward_only("layers.matrix_nms(candidates, chances, 0.2, 0.1, 5, 4)"),
    _forward_only(
        "layers.matrix_nms(candidates, chances, 0.2, 0.1, 5, 4, True, background_label=-1, return_index=True)"
    ),
    modes=STATIC,
    on3=_PROPOSE,
)
api(
    "layers.detection_output",
    "support.detection_output",
    _forward_only("layers.detection_output(offsets, logits, priors, variances)"),
    _forward_only(
        "layers.detection_output(offsets, logits, priors, variances, 1, 0.5, keep_top_k=3, return_index=True)"
    ),
    modes=STATIC,
    on3=_SUPPRESS,
)
api(
    "layers.retinanet_detection_output",
    "support.run_without_gradient('retinanet_detection_output', {'BBoxes': bboxes, 'Scores': scores, "
    "'Anchors': anchors, 'ImInfo': im_info}, {'Out': im_info.dtype}, score_threshold=score_threshold, "
    "nms_top_k=nms_top_k, keep_top_k=keep_top_k, nms_threshold=nms_threshold, nms_eta=1.0)[0]",
    _forward_only("layers.retinanet_detection_output([offsets * 0.1], [logits], [priors * 16], im_info, keep_top_k=4)"),
    modes=STATIC,
    drop="nms_eta",
    on3=_SUPPRESS,
)
api(
    "layers.generate_proposals",
    "support.generate_proposals",
    _forward_only(ANCHORS + "layers.generate_proposals(objectness, deltas, im_info, anchors, spread, 20, 5)"),
    _forward_only(
        ANCHORS + "layers.generate_proposals(objectness, deltas, im_info, anchors, spread, min_size=5.0,"
        " nms_thresh=0.3, return_rois_num=True)"
    ),
    modes=STATIC,
    on3=_PROPOSE,
)


def _counted(code: str) -> Example:
    """With the number of boxes in each image, which 2.x takes in place of a LoD."""
    inputs = {
        "rois": BOXES["rois"].partition(" lod")[0],
        "ranks": "float32[3,1] in 0..1",
        "counts": "int32[2] = [2, 1]",
    }
    return Example(code, inputs, STATIC + DYGRAPH, gradients=False, reference="2.2.2")


def _has_counts(call: Call, parameter: str) -> bool:
    has_counts = parameter in call.supplied and call.literal(parameter) is not None
    if not has_counts and call.target == "3":
        raise Decline(_PROPOSE.advice)
    if has_counts and call.mode != "dygraph":
        call.note(LOST_LOD)
    return has_counts


@mapping(
    "layers.distribute_fpn_proposals",
    Example("layers.distribute_fpn_proposals(rois, 3, 4, 4, 8)", INPUTS, gradients=False, left_on=("3",)),
    _counted(
        "boxes, order, numbers = layers.distribute_fpn_proposals(rois, 3, 4, 4, 8, counts)\n"
        "[paddle.t(level) for level in boxes], order, numbers"
    ),
    modes=STATIC,
)
def distribute_fpn_proposals(call: Call) -> str:
    """`paddle.vision.ops.distribute_fpn_proposals` with `pixel_offset=True`."""
    start = (
        "paddle.vision.ops.distribute_fpn_proposals(fpn_rois, min_level, max_level, refer_level, refer_scale, "
        "pixel_offset=True"
    )
    if not _has_counts(call, "rois_num"):
        return f"{start}, name=name)[:2]"
    return f"{start}, rois_num=rois_num, name=name)[: 2 if rois_num is None else 3]"


@mapping(
    "layers.collect_fpn_proposals",
    Example(
        "layers.collect_fpn_proposals([rois, rois * 2], [roi_scores, 1 - roi_scores], 2, 3, 5)",
        INPUTS,
        gradients=False,
        left_on=("3",),
    ),
    _counted(
        "best, kept = layers.collect_fpn_proposals([rois, rois * 2], [ranks, 1 - ranks], 2, 3, 5, [counts] * 2)\n"
        "paddle.t(best), kept"
    ),
    modes=STATIC,
)
def collect_fpn_proposals(call: Call) -> str:
    """A helper that runs the operator, which Paddle no longer wraps."""
    arguments = "multi_rois, multi_scores, min_level, max_level, post_nms_top_n"
    if not _has_counts(call, "rois_num_per_level"):
        return f"support.collect_fpn_proposals({arguments}, name=name)"
    call.ignore("name")
    return f"support.collect_counted_proposals({arguments}, rois_num_per_level)"


api(
    "layers.sigmoid_focal_loss",
    "support.sigmoid_focal_loss",
    Example(
        "layers.sigmoid_focal_loss(x, classes, count),"
        " layers.sigmoid_focal_loss(x, classes, count * 0, 1.5, alpha=0.4)",
        {"classes": "int32[N,1] = [0, 6, -1, 2]", "count": "int32[1] = [2]"},
    ),
)
api(
    "layers.bipartite_match",
    "support.bipartite_match",
    _forward_only("layers.bipartite_match(layers.iou_similarity(gt_boxes, priors))"),
    _forward_only("layers.bipartite_match(layers.iou_similarity(gt_boxes, priors), 'per_prediction', 0.3)"),
    modes=STATIC,
    on3=_ASSIGN,
)
api(
    "layers.target_assign",
    "support.target_assign",
    Example(
        "layers.target_assign(targets, matches), layers.target_assign(marks, matches, negatives, mismatch_value=7)",
        {
            "targets": "float32[3,4,2] lod [[2, 1]]",
            "marks": "int32[3,1,1] in 1..5 lod [[2, 1]]",
            "matches": "int32[2,4] = [1, -1, 0, -1, -1, 0, -1, 0]",
            "negatives": "int32[3,1] = [1, 0, 3] lod [[1, 2]]",
        },
        gradients=False,
    ),
    modes=STATIC,
    on3=_ASSIGN,
)
_FIXED = "gt_boxes.stop_gradient = priors.stop_gradient = variances.stop_gradient = True\n"
api(
    "layers.ssd_loss",
    "support.ssd_loss",
    Example(_FIXED + "layers.ssd_loss(offsets, logits, gt_boxes, gt_classes, priors, variances)", INPUTS),
    Example(
        _FIXED + "layers.ssd_loss(offsets, logits, gt_boxes, gt_classes, priors, variances, 2, 0.35, 1.5, 0.3,"
        " loc_loss_weight=0.5, conf_loss_weight=2.0, match_type='bipartite', normalize=False)",
        INPUTS,
    ),
    modes=STATIC,
    on3=_ASSIGN,
)
api(
    "layers.rpn_target_assign",
    "support.anchor_targets('rpn_target_assign', bbox_pred, cls_logits, 1, {'Anchor': anchor_box, "
    "'GtBoxes': gt_boxes, 'IsCrowd': is_crowd, 'ImInfo': im_info}, rpn_batch_size_per_im=rpn_batch_size_per_im, "
    "rpn_straddle_thresh=rpn_straddle_thresh, rpn_fg_fraction=rpn_fg_fraction, "
    "rpn_positive_overlap=rpn_positive_overlap, rpn_negative_overlap=rpn_negative_overlap, use_random=use_random)",
    Example(
        FLAT_ANCHORS + "layers.rpn_target_assign(anchor_offsets, anchor_logits[:, :, :1], anchors, spread, rois,"
        " is_crowd, im_info, 8, rpn_positive_overlap=0.5, use_random=False)",
        INPUTS,
    ),
    modes=STATIC,
    drop="anchor_var",
    on3=_ASSIGN,
)
api(
    "layers.retinanet_target_assign",
    "support.anchor_targets('retinanet_target_assign', bbox_pred, cls_logits, num_classes, {'Anchor': anchor_box, "
    "'GtBoxes': gt_boxes, 'GtLabels': gt_labels, 'IsCrowd': is_crowd, 'ImInfo': im_info}, "
    "positive_overlap=positive_overlap, negative_overlap=negative_overlap)",
    Example(
        FLAT_ANCHORS + "layers.retinanet_target_assign(anchor_offsets, anchor_logits, anchors, spread, rois,"
        " gt_classes, is_crowd, im_info, num_classes=2)",
        INPUTS,
    ),
    modes=STATIC,
    drop="anchor_var",
    on3=_ASSIGN,
)
api(
    "layers.generate_proposal_labels",
    "support.generate_proposal_labels(rpn_rois, gt_classes, is_crowd, gt_boxes, im_info, "
    "batch_size_per_im=batch_size_per_im, fg_fraction=fg_fraction, fg_thresh=fg_thresh, bg_thresh_hi=bg_thresh_hi, "
    "bg_thresh_lo=bg_thresh_lo, bbox_reg_weights=bbox_reg_weights, class_nums=class_nums, use_random=use_random, "
    "is_cls_agnostic=is_cls_agnostic, is_cascade_rcnn=is_cascade_rcnn)",
    _forward_only(
        "layers.generate_proposal_labels(rois + 1, gt_classes, is_crowd, gt_boxes * 16, im_info, 8, class_nums=3,"
        " use_random=False)"
    ),
    modes=STATIC,
    on3=_ASSIGN,
)
api(
    "layers.generate_mask_labels",
    "support.run_without_gradient('generate_mask_labels', {'ImInfo': im_info, 'GtClasses': gt_classes, "
    "'IsCrowd': is_crowd, 'GtSegms': gt_segms, 'Rois': rois, 'LabelsInt32': labels_int32}, {'MaskRois': rois.dtype, "
    "'RoiHasMaskInt32': 'int32', 'MaskInt32': 'int32'}, num_classes=num_classes, resolution=resolution)",
    Example(
        "layers.generate_mask_labels(im_info, gt_classes, is_crowd, outlines, rois, gt_classes, 3, 4)",
        {
            **INPUTS,
            "outlines": "float32[9,2] = [1,1,7,1,4,7, 6,5,13,6,9,14, 2,8,11,8,6,12] lod [[2,1],[1,1,1],[3,3,3]]",
        },
        gradients=False,
    ),
    modes=STATIC,
    on3=_ASSIGN,
)
