"""Detection: training targets, losses, proposals and non-maximum suppression."""

from collections.abc import Callable

from ....analysis.dialects.dialect import Dialect
from ..engine import DYGRAPH, STATIC, Call, Example, Manual, Script, api, mapping
from ..raw_operators.table import LOST_LOD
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
    "scaled_info": "float32[2,3] = [16, 16, 1.25, 14, 15, 0.8]",
    "one_crowd": "int32[3,1] = [1, 0, 0] lod [[2, 1]]",
    "proposals": "float32[9,4] = [1,1,9,9, 7,6,15,15, 8,7,14,17, 9,9,4,12, 0,11,3,15, 2,2,5,14, 2,6,9,10, 1,7,9,9,"
    " 0,0,4,7] lod [[6, 3]]",
}
ANCHORS = "anchors, spread = layers.anchor_generator(objectness, [6.0, 9.0], [1.0], stride=[4.0, 4.0])\n"
FLAT_ANCHORS = ANCHORS + "anchors, spread = layers.reshape(anchors, [-1, 4]), layers.reshape(spread, [-1, 4])\n"


def _forward_only(code: str) -> Example:
    return Example(code, INPUTS, gradients=False)


def _counting_rows(helper: str) -> Callable[[Call], str]:
    """The form of a helper that serves both targets, but for its way of reading a LoD."""

    def form(call: Call) -> str:
        """The same helper, which is told how to read a LoD."""
        return f"support.{helper}({call.same_arguments()}, count_rows=support.lengths_of)"

    return form


api(
    "layers.multiclass_nms",
    "support.multiclass_nms",
    _forward_only("layers.multiclass_nms(candidates, chances, 0.2, 5, 4)"),
    _forward_only("layers.multiclass_nms(candidates, chances, 0.1, -1, -1, 0.6, False, 0.9, background_label=-1)"),
    _forward_only("layers.multiclass_nms(candidates, chances, score_threshold=2.0, nms_top_k=5, keep_top_k=4)"),
    Example(
        "per_class = layers.reshape(layers.concat([proposals, proposals + 1], 1), [-1, 2, 4])\n"
        "layers.multiclass_nms(per_class, ranks, 0.2, -1, 3, normalized=False, background_label=-1)",
        {**INPUTS, "ranks": "float32[9,2] in 0..1"},
        STATIC,
        gradients=False,
    ),
    on3="support.lod_multiclass_nms",
)
api(
    "layers.locality_aware_nms",
    "support.multiclass_nms(bboxes, scores, score_threshold, nms_top_k, keep_top_k, nms_threshold=nms_threshold, "
    "normalized=normalized, nms_eta=nms_eta, background_label=background_label, name=name, "
    "operator='locality_aware_nms')",
    _forward_only("layers.locality_aware_nms(candidates * 1, chances[:, :1], 0.2, 5, 4)"),
    modes=STATIC,
    on3=Manual(
        "Paddle 3 has lost its operator; `--target 2.6` handles this call. For Paddle 3, fetch the boxes and scores, "
        "and merge and suppress them in NumPy."
    ),
)
api(
    "contrib.layers.multiclass_nms2",
    "paddle.incubate.layers.nn.multiclass_nms2",
    _forward_only("fluid.contrib.layers.multiclass_nms2(candidates, chances, 0.2, 5, 4, return_index=True)"),
    _forward_only("layers.shape(fluid.contrib.layers.multiclass_nms2(candidates, chances, 2.0, 5, 4))[0]"),
    modes=STATIC,
    on3="support.lod_multiclass_nms2",
)
api(
    "layers.matrix_nms",
    "support.matrix_nms(bboxes, scores, score_threshold, post_threshold, nms_top_k, keep_top_k, use_gaussian, "
    "gaussian_sigma, background_label, normalized, return_index=return_index, name=name)",
    _forward_only("layers.matrix_nms(candidates, chances, 0.2, 0.1, 5, 4)"),
    _forward_only(
        "layers.matrix_nms(candidates, chances, 0.2, 0.1, 5, 4, True, background_label=-1, return_index=True)"
    ),
    Script("""
        boxes, scores = fluid.data("boxes", [2, 1, 4]), fluid.data("scores", [2, 2, 1])
        nothing = layers.matrix_nms(boxes, scores, 0.9, 0.1, 5, 4)
        feed = {"boxes": np.ones([2, 1, 4], "float32"), "scores": np.zeros([2, 2, 1], "float32")}
        (rows,) = fluid.Executor(fluid.CPUPlace()).run(feed=feed, fetch_list=[nothing], return_numpy=False)
        result = [len(np.array(rows)), rows.recursive_sequence_lengths()]
    """),
    modes=STATIC,
    on3="support.lod_matrix_nms",
)
api(
    "layers.detection_output",
    "support.detection_output",
    _forward_only("layers.detection_output(offsets, logits, priors, variances)"),
    _forward_only(
        "layers.detection_output(offsets, logits, priors, variances, 1, 0.5, keep_top_k=3, return_index=True)"
    ),
    modes=STATIC,
    on3="support.lod_detection_output",
)
api(
    "layers.retinanet_detection_output",
    "support.run_without_gradient('retinanet_detection_output', {'BBoxes': bboxes, 'Scores': scores, "
    "'Anchors': anchors, 'ImInfo': im_info}, {'Out': im_info.dtype}, score_threshold=score_threshold, "
    "nms_top_k=nms_top_k, keep_top_k=keep_top_k, nms_threshold=nms_threshold, nms_eta=1.0)[0]",
    _forward_only("layers.retinanet_detection_output([offsets * 0.1], [logits], [priors * 16], im_info, keep_top_k=4)"),
    _forward_only(
        "boxes, scores = [offsets * 0.1, offsets * -0.2], [layers.sigmoid(logits), layers.sigmoid(-2 * logits)]\n"
        "layers.retinanet_detection_output(boxes, scores, [priors * 16, priors * 20], scaled_info, 0.6, 7, 9, 0.5)"
    ),
    modes=STATIC,
    drop="nms_eta",
    on3="support.retinanet_detections",
)
api(
    "layers.generate_proposals",
    "support.generate_proposals",
    _forward_only(ANCHORS + "layers.generate_proposals(objectness, deltas, im_info, anchors, spread, 20, 5)"),
    _forward_only(
        ANCHORS + "layers.generate_proposals(objectness, deltas, im_info, anchors, spread, min_size=5.0,"
        " nms_thresh=0.3, return_rois_num=True)"
    ),
    _forward_only(
        ANCHORS + "layers.generate_proposals(objectness, deltas, scaled_info, anchors, spread, 20, 20, 0.9, 6.5)"
    ),
    modes=STATIC,
    on3="support.lod_generate_proposals",
)


def _passes_counts(dialect: Dialect) -> bool:
    signature = dialect.signature("fluid.layers.roi_align")
    return signature is not None and "rois_num" in signature.parameters


@mapping(
    "layers.generate_proposals",
    Example(
        ANCHORS + "rois, _, counts = layers.generate_proposals(objectness, deltas, im_info, anchors, spread, 20, 9,"
        " 0.3, 0.1, 1.0, True)\npaddle.t(rois), counts",
        INPUTS,
        STATIC + DYGRAPH,
        gradients=False,
        reference="2.2.2",
    ),
    when=_passes_counts,
)
def counted_proposals(call: Call) -> str:
    """As for 1.x, but a third result is each image's number of proposals, and not its end offset."""
    helper = "lod_generate_proposals" if call.target == "3" else "generate_proposals"
    options = ("pre_nms_top_n", "post_nms_top_n", "nms_thresh", "min_size", "eta", "name", "return_rois_num")
    keywords = ", ".join(f"{option}={option}" for option in options)
    proposals = f"support.{helper}(scores, bbox_deltas, im_info, anchors, variances, {keywords})"
    return proposals if call.is_default("return_rois_num") else f"support.ends_to_counts({proposals})"


def _counted(code: str) -> Example:
    """With the number of boxes in each image, which 2.x takes in place of a LoD."""
    inputs = {
        "rois": BOXES["rois"].partition(" lod")[0],
        "ranks": "float32[3,1] in 0..1",
        "counts": "int32[2] = [2, 1]",
    }
    return Example(code, inputs, STATIC + DYGRAPH, gradients=False, reference="2.2.2")


def _has_counts(call: Call, parameter: str) -> bool:
    has_counts = not call.is_default(parameter)
    if has_counts and call.mode != "dygraph":
        call.note(LOST_LOD)
    return has_counts


@mapping(
    "layers.distribute_fpn_proposals",
    Example("layers.distribute_fpn_proposals(rois, 3, 4, 4, 8)", INPUTS, gradients=False),
    Example(
        "rois.stop_gradient = True\n"
        "levels, order = layers.distribute_fpn_proposals(rois, 2, 6, 4, 8)  # Some levels get no box.\n"
        "layers.gather(layers.concat([layers.roi_align(features, each, 2, 2, 0.5) for each in levels]), order)",
        INPUTS,
    ),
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
        counts = ", rois_num=support.box_counts(fpn_rois)" if call.target == "3" else ""
        return f"{start}{counts}, name=name)[:2]"
    return f"{start}, rois_num=rois_num, name=name)[: 2 if rois_num is None else 3]"


@mapping(
    "layers.collect_fpn_proposals",
    Example(
        "layers.collect_fpn_proposals([rois, rois * 2], [roi_scores, 1 - roi_scores], 2, 3, 5)",
        INPUTS,
        gradients=False,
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
        helper = "lod_collect_proposals" if call.target == "3" else "collect_fpn_proposals"
        return f"support.{helper}({arguments}, name=name)"
    call.ignore("name")
    return f"support.collect_counted_proposals({arguments}, rois_num_per_level)"


api(
    "layers.sigmoid_focal_loss",
    "support.sigmoid_focal_loss",
    Example(
        "layers.sigmoid_focal_loss(x, classes, count),"
        " layers.sigmoid_focal_loss(x, classes, count * 0, 1.5, alpha=0.4),"
        " layers.sigmoid_focal_loss(layers.sign(x) * 25 + x, classes, count, gamma=0.5)",
        {"classes": "int32[N,1] = [0, 6, -1, 2]", "count": "int32[1] = [2]"},
    ),
)
api(
    "layers.bipartite_match",
    "support.bipartite_match",
    _forward_only("layers.bipartite_match(layers.iou_similarity(gt_boxes, priors))"),
    _forward_only("layers.bipartite_match(layers.iou_similarity(gt_boxes, priors), 'per_prediction', 0.3)"),
    modes=STATIC,
    on3="support.bipartite_match(support.with_own_lod(dist_matrix), match_type=match_type, "
    "dist_threshold=dist_threshold, name=name)",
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
    on3=_counting_rows("target_assign"),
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
    on3=_counting_rows("ssd_loss"),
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
    Example(
        FLAT_ANCHORS + "layers.rpn_target_assign(anchor_offsets, anchor_logits[:, :, :1], anchors, spread, rois,"
        " one_crowd, scaled_info, 24, -1, 0.25, 0.6, 0.5, False)",
        INPUTS,
    ),
    Example(
        FLAT_ANCHORS + "found = layers.rpn_target_assign(anchor_offsets, anchor_logits[:, :, :1], anchors, spread,"
        " rois, is_crowd, im_info, 6, -1, 0.34, 0.3, 0.1)\nfound[2], found[4]",
        INPUTS,
    ),
    modes=STATIC,
    drop="anchor_var",
    on3="support.rpn_targets",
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
    Example(
        FLAT_ANCHORS + "layers.retinanet_target_assign(anchor_offsets, anchor_logits, anchors, spread, rois,"
        " gt_classes, one_crowd, scaled_info, 2, 0.3, 0.2)",
        INPUTS,
    ),
    modes=STATIC,
    drop="anchor_var",
    on3="support.retinanet_targets",
)


def _labelled(arguments: str) -> Example:
    code = f"layers.generate_proposal_labels(proposals, gt_classes, one_crowd, rois, scaled_info, {arguments})"
    return _forward_only(code)


@mapping(
    "layers.generate_proposal_labels",
    _forward_only(
        "layers.generate_proposal_labels(rois + 1, gt_classes, is_crowd, gt_boxes * 16, im_info, 8, class_nums=3,"
        " use_random=False)"
    ),
    _labelled("4, 0.5, 0.4, 0.4, 0.0, [0.1, 0.2, 0.3, 0.4], 3, False"),
    _labelled("16, 0.5, 0.5, 0.3, 0.01, class_nums=2, use_random=False, is_cls_agnostic=True"),
    _labelled("16, fg_thresh=0.5, class_nums=3, use_random=False, is_cascade_rcnn=True"),
    _labelled("32, fg_thresh=0.5, class_nums=3"),
    modes=STATIC,
)
def generate_proposal_labels(call: Call) -> str:
    """A helper that runs the operator; on Paddle 3, and for a cascade's later stages, one that samples with tensors."""
    if call.target == "3":
        helper = "lod_proposal_labels"
    else:
        helper = "generate_proposal_labels" if call.is_default("is_cascade_rcnn") else "cascade_proposal_labels"
    options = (
        "batch_size_per_im fg_fraction fg_thresh bg_thresh_hi bg_thresh_lo bbox_reg_weights class_nums use_random "
        "is_cls_agnostic is_cascade_rcnn"
    )
    keywords = ", ".join(f"{option}={option}" for option in options.split())
    return f"support.{helper}(rpn_rois, gt_classes, is_crowd, gt_boxes, im_info, {keywords})"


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
    Example(
        "corners = layers.concat([proposals[:, :2] * 0, proposals[:, 2:]], 1)\n"
        "layers.generate_mask_labels(scaled_info, gt_classes, is_crowd, outlines, corners, kinds, 3, 7)",
        {
            **INPUTS,
            "outlines": "float32[21,2] in 0..16 lod [[2,1],[2,1,1],[5,3,9,4]]",
            "kinds": "int32[9,1] = [1, 2, 0, 0, 1, 2, 0, 0, 0] lod [[6, 3]]",
        },
        gradients=False,
    ),
    modes=STATIC,
    note="on 2.6 a pixel at the edge of a mask may differ, where its polygon reaches beyond the proposal.",
    on3="support.mask_targets",
)
