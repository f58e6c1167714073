"""What each raw operator of 2.x becomes. One row serves `core.ops`, `_C_ops` and `append_op`."""

from dataclasses import dataclass

from ....analysis.dialects.context import Target
from ....analysis.dialects.signatures import Signature, parse_signature

LOST_LOD = "in a graph its boxes may have lost their LoD. Pass on the number of boxes in each image, which it gives."


@dataclass(frozen=True)
class RawOperator:
    name: str
    inputs: str
    """The slots, in the order of a call. `?` marks one that may be missing, and `*` one that holds a list."""
    outputs: str
    """Likewise. `?` marks one that the form does not give."""
    attributes: str
    """With the operator's own defaults. One that the form leaves out must have its default."""
    form: str | None
    """A template in which `$name` is an input or an attribute. It gives the outputs in order."""
    on3: str | None = None
    calls: tuple[str, ...] = ()
    """What a call passes before the attributes, if not just the inputs. `_` is implied by the other arguments."""
    drop: str = ""
    """Attributes that change nothing."""
    has_gradient: bool = True
    has_legacy_twin: bool = False
    """`_legacy_C_ops` has it on both targets, with the same results, for the calls that the form does not suit."""
    stays_on_2: bool = False
    """`append_op` is left on 2.6, where it also serves LoD tensors."""
    counts: str = ""
    """The input without which the operator reads a LoD."""
    gave_lod: bool = False
    """In a graph its boxes had a LoD, beside their counts."""
    note: str = ""

    @property
    def signature(self) -> Signature:
        return parse_signature(self.attributes)

    @property
    def input_slots(self) -> list[str]:
        return [slot.strip("?*") for slot in self.inputs.split()]

    @property
    def output_slots(self) -> list[str]:
        return [slot.strip("?*") for slot in self.outputs.split()]

    @property
    def given_outputs(self) -> list[str]:
        return [slot.strip("*") for slot in self.outputs.split() if "?" not in slot]

    def is_optional(self, slot: str) -> bool:
        return any("?" in each and each.strip("?*") == slot for each in self.inputs.split())

    def holds_list(self, slot: str) -> bool:
        return any("*" in each and each.strip("?*") == slot for each in f"{self.inputs} {self.outputs}".split())

    def form_for(self, target: Target) -> str | None:
        return self.on3 or self.form if target == "3" else self.form


def _detection(name: str, inputs: str, outputs: str, attributes: str, form: str, gave_lod: bool = False) -> RawOperator:
    return RawOperator(name, inputs, outputs, attributes, form, has_gradient=False, stays_on_2=True, gave_lod=gave_lod)


UNARY = {
    **{name: f"F.{name}" for name in "relu sigmoid".split()},
    **{name: f"paddle.{name}" for name in "tanh exp log sqrt abs square".split()},
}
BINARY = {"add": "add", "sub": "subtract", "mul": "multiply", "max": "maximum", "min": "minimum"}
ALIKE_IN_1_8 = frozenset(
    [
        *UNARY,
        *(f"elementwise_{name}" for name in BINARY),
        *"""leaky_relu gelu softmax clip cast scale concat transpose2 reshape2 matmul lookup_table_v2 conv2d
        depthwise_conv2d batch_norm layer_norm instance_norm""".split(),
    ]
)
"""The rows that also serve the `core.ops` of 1.8."""
_CONVOLUTION = (
    "strides=[1, 1], paddings=[0, 0], dilations=[1, 1], groups=1, padding_algorithm='EXPLICIT', data_format='NCHW'",
    "F.conv2d($Input, $Filter, stride=$strides, padding=$paddings if $padding_algorithm == 'EXPLICIT' else "
    "$padding_algorithm, dilation=$dilations, groups=$groups, "
    "data_format='NHWC' if $data_format == 'NHWC' else 'NCHW')",
)
_BINS = "pooled_height=1, pooled_width=1, spatial_scale=1.0"

_ROWS = [
    *(RawOperator(name, "X", "Out", "", f"{function}($X)") for name, function in UNARY.items()),
    *(
        RawOperator(f"elementwise_{name}", "X Y", "Out", "axis=-1", f"paddle.{function}($X, $Y)")
        for name, function in BINARY.items()
    ),
    RawOperator("leaky_relu", "X", "Out", "alpha=0.02", "F.leaky_relu($X, $alpha)"),
    RawOperator("gelu", "X", "Out", "approximate=False", "F.gelu($X, approximate=$approximate)"),
    RawOperator("softmax", "X", "Out", "axis=-1", "F.softmax($X, axis=$axis)"),
    RawOperator("log_softmax", "X", "Out", "axis=-1", "F.log_softmax($X, axis=$axis)"),
    RawOperator("clip", "X", "Out", "min, max", "paddle.clip($X, $min, $max)"),
    RawOperator("cast", "X", "Out", "out_dtype", "paddle.cast($X, $out_dtype)", drop="in_dtype"),
    RawOperator(
        "scale",
        "X",
        "Out",
        "scale=1.0, bias=0.0, bias_after_scale=True",
        "paddle.scale($X, scale=$scale, bias=$bias, bias_after_scale=$bias_after_scale)",
    ),
    RawOperator("concat", "X*", "Out", "axis=0", "paddle.concat($X, axis=$axis)"),
    RawOperator("transpose2", "X", "Out XShape?", "axis", "paddle.transpose($X, $axis)"),
    RawOperator("reshape2", "X", "Out XShape?", "shape", "paddle.reshape($X, $shape)", calls=("X None", "X")),
    RawOperator(
        "argsort",
        "X",
        "Out Indices",
        "axis=-1, descending=False",
        "(paddle.sort($X, axis=$axis, descending=$descending), paddle.argsort($X, axis=$axis, descending=$descending))",
    ),
    RawOperator(
        "top_k_v2",
        "X",
        "Out Indices",
        "k=1, axis=-1, largest=True, sorted=True",
        "paddle.topk($X, $k, axis=$axis, largest=$largest, sorted=$sorted)",
    ),
    RawOperator(
        "matmul",
        "X Y",
        "Out",
        "transpose_X=False, transpose_Y=False, alpha=1.0",
        "support.operator_matmul($X, $Y, transpose_x=$transpose_X, transpose_y=$transpose_Y, alpha=$alpha)",
        calls=("X Y Out",),
    ),
    RawOperator(
        "matmul_v2",
        "X Y",
        "Out",
        "trans_x=False, trans_y=False",
        "support.operator_matmul($X, $Y, transpose_x=$trans_x, transpose_y=$trans_y)",
    ),
    RawOperator(
        "lookup_table_v2",
        "W Ids",
        "Out",
        "padding_idx=-1, is_sparse=False",
        "F.embedding($Ids, $W, padding_idx=None if $padding_idx == -1 else $padding_idx, sparse=$is_sparse)",
        drop="is_distributed remote_prefetch",
    ),
    RawOperator("conv2d", "Input Filter", "Output", *_CONVOLUTION),
    RawOperator("depthwise_conv2d", "Input Filter", "Output", *_CONVOLUTION),
    RawOperator(
        "batch_norm",
        "X Scale Bias Mean Variance",
        "Y MeanOut? VarianceOut? SavedMean? SavedVariance? ReserveSpace?",
        "momentum=0.9, epsilon=1e-5, is_test=False, data_layout='NCHW', use_global_stats=False, "
        "trainable_statistics=False",
        "F.batch_norm($X, $Mean, $Variance, $Scale, $Bias, training=not $use_global_stats and ($trainable_statistics "
        "or not $is_test), momentum=$momentum, epsilon=$epsilon, data_format=$data_layout)",
        # The operator refuses a MeanOut or a VarianceOut that is not its input.
        calls=("X Scale Bias Mean Variance _ _", "X Scale Bias Mean Variance None _ _"),
        drop="fuse_with_relu",
        note="with both `is_test` and `trainable_statistics`, the gradient is now that of the batch's statistics.",
    ),
    RawOperator(
        "layer_norm",
        "X Scale? Bias?",
        "Y Mean? Variance?",
        "epsilon=1e-5, begin_norm_axis=1",
        "F.layer_norm($X, $X.shape[$begin_norm_axis:], $Scale, $Bias, epsilon=$epsilon)",
    ),
    RawOperator(
        "instance_norm",
        "X Scale? Bias?",
        "Y SavedMean? SavedVariance?",
        "epsilon=1e-5",
        "F.instance_norm(support.differentiable($X), weight=$Scale, bias=$Bias, eps=$epsilon)",
    ),
    RawOperator(
        "spectral_norm",
        "Weight U V",
        "Out",
        "dim=0, power_iters=1, eps=1e-12",
        "paddle._C_ops.spectral_norm($Weight, $U, $V, $dim, $power_iters, $eps)",
        stays_on_2=True,
    ),
    RawOperator(
        "roi_align",
        "X ROIs RoisNum?",
        "Out",
        f"{_BINS}, sampling_ratio=-1, aligned=False",
        "paddle.vision.ops.roi_align($X, $ROIs, $RoisNum, ($pooled_height, $pooled_width), "
        "spatial_scale=$spatial_scale, sampling_ratio=$sampling_ratio, aligned=$aligned)",
        stays_on_2=True,
        counts="RoisNum",
    ),
    RawOperator(
        "roi_pool",
        "X ROIs RoisNum?",
        "Out Argmax?",
        _BINS,
        "paddle.vision.ops.roi_pool($X, $ROIs, $RoisNum, ($pooled_height, $pooled_width), "
        "spatial_scale=$spatial_scale)",
        has_legacy_twin=True,
        stays_on_2=True,
        counts="RoisNum",
    ),
    _detection(
        "iou_similarity",
        "X Y",
        "Out",
        "box_normalized=True",
        "support.pairwise_iou($X, $Y, box_normalized=$box_normalized)",
    ),
    _detection(
        "box_coder",
        "PriorBox PriorBoxVar? TargetBox",
        "OutputBox",
        "code_type='encode_center_size', box_normalized=True, axis=0, variance=None",
        "paddle.vision.ops.box_coder($PriorBox, ($variance or [1.0, 1.0, 1.0, 1.0]) if $PriorBoxVar is None else "
        "$PriorBoxVar, $TargetBox, code_type=$code_type, box_normalized=$box_normalized, axis=$axis)",
    ),
    _detection(
        "prior_box",
        "Input Image",
        "Boxes Variances",
        "min_sizes, aspect_ratios, variances, max_sizes=None, flip=True, clip=True, step_w=0.0, step_h=0.0, "
        "offset=0.5, min_max_aspect_ratios_order=False",
        "paddle.vision.ops.prior_box($Input, $Image, $min_sizes, max_sizes=$max_sizes, aspect_ratios=$aspect_ratios, "
        "variance=$variances, flip=$flip, clip=$clip, steps=[$step_w, $step_h], offset=$offset, "
        "min_max_aspect_ratios_order=$min_max_aspect_ratios_order)",
    ),
    _detection(
        "yolo_box",
        "X ImgSize",
        "Boxes Scores",
        "anchors, class_num, conf_thresh=0.01, downsample_ratio=32, clip_bbox=True, scale_x_y=1.0, iou_aware=False, "
        "iou_aware_factor=0.5",
        "paddle.vision.ops.yolo_box($X, $ImgSize, $anchors, $class_num, $conf_thresh, $downsample_ratio, "
        "clip_bbox=$clip_bbox, scale_x_y=$scale_x_y, iou_aware=$iou_aware, iou_aware_factor=$iou_aware_factor)",
    ),
    _detection(
        "multiclass_nms3",
        "BBoxes Scores RoisNum?",
        "Out Index NmsRoisNum",
        "score_threshold, nms_top_k, keep_top_k, nms_threshold=0.3, normalized=True, nms_eta=1.0, background_label=0",
        "support.multiclass_nms3($BBoxes, $Scores, $RoisNum, $score_threshold, $nms_top_k, $keep_top_k, "
        "nms_threshold=$nms_threshold, normalized=$normalized, nms_eta=$nms_eta, background_label=$background_label)",
        gave_lod=True,
    ),
    _detection(
        "matrix_nms",
        "BBoxes Scores",
        "Out Index RoisNum",
        "score_threshold, nms_top_k, keep_top_k, post_threshold=0.0, use_gaussian=False, gaussian_sigma=2.0, "
        "background_label=0, normalized=True",
        "support.index_before_counts(paddle.vision.ops.matrix_nms($BBoxes, $Scores, $score_threshold, $post_threshold, "
        "$nms_top_k, $keep_top_k, use_gaussian=$use_gaussian, gaussian_sigma=$gaussian_sigma, "
        "background_label=$background_label, normalized=$normalized, return_index=True))",
        gave_lod=True,
    ),
    _detection(
        "generate_proposals_v2",
        "Scores BboxDeltas ImShape Anchors Variances",
        "RpnRois RpnRoiProbs RpnRoisNum",
        "pre_nms_topN, post_nms_topN, nms_thresh, min_size, eta, pixel_offset=True",
        "paddle.vision.ops.generate_proposals($Scores, $BboxDeltas, $ImShape, $Anchors, $Variances, "
        "pre_nms_top_n=$pre_nms_topN, post_nms_top_n=$post_nms_topN, nms_thresh=$nms_thresh, min_size=$min_size, "
        "eta=$eta, pixel_offset=$pixel_offset, return_rois_num=True)",
        gave_lod=True,
    ),
    RawOperator(
        "distribute_fpn_proposals",
        "FpnRois RoisNum?",
        "MultiFpnRois* RestoreIndex MultiLevelRoIsNum*",
        "min_level, max_level, refer_level, refer_scale, pixel_offset=True",
        "paddle.vision.ops.distribute_fpn_proposals($FpnRois, $min_level, $max_level, $refer_level, $refer_scale, "
        "pixel_offset=$pixel_offset, rois_num=$RoisNum)",
        calls=("FpnRois RoisNum _ _",),
        gave_lod=True,
        has_gradient=False,
        stays_on_2=True,
        counts="RoisNum",
    ),
    RawOperator(
        "collect_fpn_proposals",
        "MultiLevelRois* MultiLevelScores* MultiLevelRoIsNum?*",
        "FpnRois RoisNum",
        "post_nms_topN",
        None,
        "paddle._C_ops.collect_fpn_proposals($MultiLevelRois, $MultiLevelScores, $MultiLevelRoIsNum, $post_nms_topN)",
        has_gradient=False,
        has_legacy_twin=True,
        stays_on_2=True,
        counts="MultiLevelRoIsNum",
        gave_lod=True,
    ),
    RawOperator(
        "bipartite_match",
        "DistMat",
        "ColToRowMatchIndices ColToRowMatchDist",
        "match_type='bipartite', dist_threshold=0.5",
        None,
        "paddle._C_ops.bipartite_match($DistMat, $match_type or 'bipartite', "
        "0.5 if $dist_threshold is None else $dist_threshold)",
        has_gradient=False,
        has_legacy_twin=True,
        stays_on_2=True,
    ),
]
OPERATORS = {row.name: row for row in _ROWS}
