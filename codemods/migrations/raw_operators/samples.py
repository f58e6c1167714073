"""The examples of the raw operators: one sample of each, spelled as a call and as `append_op`."""

import re
from typing import NamedTuple

from ..engine import DYGRAPH, Example
from ..layers.detection_samples import BOXES
from .table import ALIKE_IN_1_8, BINARY, OPERATORS, UNARY, RawOperator

_ROW = ".1,.1,.4,.4, .1,.1,.45,.4, .5,.5,.9,.9, .5,.5,.85,.9, 0,.6,.3,1, .6,0,1,.3"
_INPUTS = {
    **BOXES,
    "regions": BOXES["rois"].partition(" lod")[0],
    "counts": "int32[2] = [2, 1]",
    "kernel": "float32[6,2,3,3]",
    "planes": "float32[4,1,3,3]",
    "table": "float32[10,3]",
    "gain": "float32[4]",
    "shift": "float32[4]",
    "five": "float32[5]",
    "head": "float32[N,14,3,3]",
    "sizes": "int32[N,2] in 60..100",
    "candidates": f"float32[2,6,4] = [{_ROW}, {_ROW}]",
    "chances": "float32[2,3,6] in 0..1",
    "objectness": "float32[2,2,4,4] in 0..1",
    "deltas": "float32[2,8,4,4] in -0.3..0.3",
    "shapes": "float32[2,2] = [16, 16, 14, 16]",
    "corners": "float32[4,4,2,2] in 0..8",
    "ranks": "float32[3,1] in 0..1",
}
_STATISTICS = "mean, spread = paddle.zeros([4]), paddle.ones([4])\nmean.stop_gradient = spread.stop_gradient = True\n"
_FIXED_REGIONS = "regions.stop_gradient = True\n"
_ANCHORS = "anchors = paddle.concat([corners, corners + 6], 3)\n"
_NMS = "nms_top_k=5; keep_top_k=4; background_label=-1"


class _Sample(NamedTuple):
    operator: str
    inputs: str
    attributes: str = ""
    setup: str = ""
    extra: str = ""
    """What a call passes after the inputs."""


_NOTHING_KEPT = _Sample("multiclass_nms3", "candidates; chances; None", f"score_threshold=2.0; {_NMS}")
_SAMPLES = [
    *(_Sample(name, "pos" if name in ("log", "sqrt") else "x") for name in UNARY),
    *(_Sample(f"elementwise_{name}", "x; v", "axis=-1") for name in BINARY),
    _Sample("leaky_relu", "x"),
    _Sample("gelu", "x", "approximate=True"),
    _Sample("softmax", "seq", "axis=1; use_cudnn=False"),
    _Sample("log_softmax", "seq"),
    _Sample("clip", "x", "min=-0.5; max=0.25"),
    _Sample("cast", "x", "in_dtype=x.dtype; out_dtype=paddle.float64"),
    _Sample("scale", "x", "scale=2.0; bias=1.0; bias_after_scale=False"),
    _Sample("concat", "[x, y]", "axis=1"),
    _Sample("transpose2", "seq", "axis=[0, 2, 1]"),
    _Sample("reshape2", "seq", "shape=[0, -1]", extra="None"),
    _Sample("argsort", "x", "axis=0; descending=True"),
    _Sample("top_k_v2", "x", "k=2; largest=False"),
    _Sample("matmul_v2", "x; y", "trans_y=True"),
    _Sample("matmul_v2", "v; v"),
    _Sample("lookup_table_v2", "table; ids", "padding_idx=3; remote_prefetch=False"),
    _Sample("lookup_table_v2", "table; ids", "padding_idx=-1"),
    _Sample("conv2d", "img; kernel", "strides=[2, 1]; paddings=[1, 0]; dilations=[1, 2]; groups=2"),
    _Sample("depthwise_conv2d", "img; planes", "groups=4; padding_algorithm='SAME'"),
    _Sample("layer_norm", "seq; v; None", "begin_norm_axis=2; epsilon=0.001"),
    _Sample("instance_norm", "img; gain; shift", "epsilon=0.001"),
    _Sample(
        "roi_align",
        "features; regions; counts",
        "pooled_height=2; pooled_width=3; spatial_scale=0.5; aligned=True",
        _FIXED_REGIONS,
    ),
    _Sample("roi_pool", "features; regions; counts", "pooled_height=2; spatial_scale=0.5", _FIXED_REGIONS),
    _Sample("iou_similarity", "boxes; priors", "box_normalized=False"),
    _Sample("box_coder", "priors; variances; boxes"),
    _Sample("box_coder", "priors; None; boxes", "variance=[0.1, 0.1, 0.2, 0.2]"),
    _Sample("box_coder", "priors; None; candidates", "code_type='decode_center_size'"),
    _Sample("prior_box", "img; picture", "min_sizes=[8.0]; aspect_ratios=[2.0]; variances=[0.1, 0.1, 0.2, 0.2]"),
    _Sample("yolo_box", "head; sizes", "anchors=[10, 13, 16, 30]; class_num=2; conf_thresh=0.3; scale_x_y=1.2"),
    _Sample("multiclass_nms3", "candidates; chances; None", f"score_threshold=0.2; {_NMS}"),
    _NOTHING_KEPT,
    _Sample("matrix_nms", "candidates; chances", f"score_threshold=0.2; post_threshold=0.1; {_NMS}"),
    _Sample(
        "generate_proposals_v2",
        "objectness; deltas; shapes; anchors; anchors * 0 + 1",
        "pre_nms_topN=20; post_nms_topN=5; nms_thresh=0.5; min_size=0.1; eta=1.0",
        _ANCHORS,
    ),
    _Sample(
        "distribute_fpn_proposals",
        "regions; counts",
        "min_level=3; max_level=4; refer_level=4; refer_scale=8",
        extra="2, 2",
    ),
    _Sample("collect_fpn_proposals", "[regions, regions * 2]; [ranks, 1 - ranks]; [counts, counts]", "post_nms_topN=5"),
    _Sample("bipartite_match", "pos", "match_type='per_prediction'; dist_threshold=0.3"),
]


def _attributes(sample: _Sample) -> list[str]:
    return re.findall(r"\w+=[^;]+", sample.attributes)


def _call(sample: _Sample, owner: str, reference: str) -> Example:
    operator = OPERATORS[sample.operator]
    pairs = ("'" + each.replace("=", "', ", 1) for each in _attributes(sample))
    arguments = ", ".join(filter(None, [*sample.inputs.split("; "), sample.extra, *pairs]))
    first = "" if operator.given_outputs == operator.output_slots else "[0]"
    code = f"{sample.setup}{owner}.{operator.name}({arguments}){first}"
    return Example(code, _INPUTS, gradients=operator.has_gradient, reference=reference)


def _compared(operator: RawOperator, slot: str) -> str:
    """An output without its LoD, which transposing drops."""
    name = f"{slot.lower()}_out"
    if not operator.gave_lod or "Num" in slot:
        return name
    return f"[paddle.t(level) for level in {name}]" if operator.holds_list(slot) else f"paddle.t({name})"


def _appended(sample: _Sample) -> Example:
    operator = OPERATORS[sample.operator]
    given = zip(operator.input_slots, sample.inputs.split("; "), strict=True)
    inputs = ", ".join(f"{slot!r}: {value}" for slot, value in given if value != "None")
    outputs = ", ".join(f"{slot!r}: {slot.lower()}_out" for slot in operator.output_slots)
    attributes = ", ".join("'" + each.replace("=", "': ", 1) for each in _attributes(sample))
    lines = [f"{sample.setup}helper = fluid.layer_helper.LayerHelper('custom')"]
    for slot in operator.output_slots:
        dtype = "int32" if re.search("Num|Index|Argmax|MatchIndices", slot) else "float32"
        dtype = "int64" if slot == "Indices" else "float64" if operator.name == "cast" else dtype
        made = f"helper.create_variable_for_type_inference({dtype!r})"
        lines.append(f"{slot.lower()}_out = " + (f"[{made} for _ in range(2)]" if operator.holds_list(slot) else made))
    lines.append(
        f"helper.append_op(type={operator.name!r}, inputs={{{inputs}}}, outputs={{{outputs}}}, attrs={{{attributes}}})"
    )
    results = (_compared(operator, slot) for slot in operator.given_outputs)
    lines.append(", ".join(results))
    return Example("\n".join(lines), _INPUTS, gradients=operator.has_gradient, reference="2.2.2")


def _on_2_2(code: str, *, gradients: bool = True) -> Example:
    return Example(code, _INPUTS, gradients=gradients, reference="2.2.2")


_BATCH_NORM = (
    _STATISTICS + "attrs = ('momentum', 0.8, 'is_test', {}, 'trainable_statistics', {}, 'use_global_stats', {})\n"
    "results = {}.batch_norm(img, gain, shift, mean, spread, {}mean, spread, *attrs)\n"
    "results[0] * img, mean, spread"
)
_ON_1_8 = [
    _call(sample._replace(extra=""), "fluid.core.ops", "1.8.5").code
    for sample in _SAMPLES
    if sample.operator in ALIKE_IN_1_8 and sample.operator not in ("cast", "layer_norm")
]
CALLS = [
    *(_call(sample, "fluid.core.ops", "2.2.2") for sample in _SAMPLES),
    Example(", ".join(_ON_1_8), _INPUTS),
    Example(
        """
        mean, spread = layers.zeros([4], 'float32'), layers.ones([4], 'float32')
        normed, _, _, _, _ = fluid.core.ops.batch_norm(img, gain, shift, mean, spread, mean, spread, 'momentum', 0.8)
        product = fluid.framework._varbase_creator(dtype=x.dtype)
        fluid.core.ops.matmul(x, w, product, 'alpha', 0.5)
        wide = fluid.core.ops.cast(x, 'in_dtype', x.dtype, 'out_dtype', fluid.core.VarDesc.VarType.FP64)
        normed * img, mean, product, wide, fluid.core.ops.layer_norm(seq, v, v, 'begin_norm_axis', 2)[0]
        """,
        _INPUTS,
    ),
    *(
        _on_2_2(_BATCH_NORM.format(*switches, "fluid.core.ops", ""), gradients=not all(switches[:2]))
        for switches in [(False, False, None), (True, False, False), (True, True, False), (False, False, True)]
    ),
    _on_2_2(
        "product = fluid.framework._varbase_creator(dtype=x.dtype)\n"
        "fluid.core.ops.matmul(x, y, product, 'transpose_X', True, 'alpha', 0.5)\nproduct"
    ),
    _on_2_2(
        "attrs = ('scale', 2.0)\nif x.shape[0] > 1:\n    attrs += ('bias', 3.0)\nfluid.core.ops.scale(x, *attrs)",
    ),
    _on_2_2(
        _FIXED_REGIONS + "attrs = ('pooled_height', 2)\nfluid.core.ops.roi_pool(features, regions, counts, *attrs)",
    ),
    _on_2_2(
        "left, right = v.detach(), five.detach()\nfluid.core.ops.spectral_norm(w, left, right, 'power_iters', 2)",
    ),
]
CURRENT_CALLS = [
    _on_2_2("paddle._C_ops.scale(x, 'scale', 2.0), paddle._C_ops.softmax(x), paddle._C_ops.elementwise_add(x, y)"),
    Example("paddle._C_ops.scale(x, 2.0, 1.0, True), paddle._C_ops.relu(x)", reference="2.4.2"),
]
LEGACY_CALLS = [
    *(
        _call(sample, "paddle._legacy_C_ops", "2.4.2")
        for sample in _SAMPLES
        if sample.operator in ("argsort", "matmul_v2", "reshape2", "roi_align", "bipartite_match", "multiclass_nms3")
    ),
    Example(_BATCH_NORM.format(False, False, False, "paddle._legacy_C_ops", "None, "), _INPUTS, reference="2.4.2"),
]
APPENDED = [
    *(_appended(sample) for sample in _SAMPLES if sample is not _NOTHING_KEPT),
    _on_2_2(
        """
        def suppress(wants_counts):
            helper = fluid.layer_helper.LayerHelper("matrix_nms")
            kept = helper.create_variable_for_type_inference("float32")
            index = helper.create_variable_for_type_inference("int32")
            inputs = {"BBoxes": [candidates], "Scores": chances}
            outputs = {"Out": kept, "Index": index}
            attrs = {"score_threshold": 0.2, "nms_top_k": 5, "keep_top_k": 4}
            if wants_counts:
                number = helper.create_variable_for_type_inference("int32")
                number.stop_gradient = True
                outputs["RoisNum"] = number
                attrs["background_label"] = -1
            else:
                number = None
            helper.append_op(type="matrix_nms", inputs=inputs, outputs=outputs, attrs=attrs)
            kept = paddle.reshape(kept, [1, -1])
            return [kept] if number is None else [kept, number]

        suppress(True), suppress(False)
        """,
        gradients=False,
    ),
    Example(
        """
        class Normalised(paddle.nn.Layer):
            def forward(self, weight, left, right):
                inputs = {"Weight": weight, "U": left, "V": right}
                out = self._helper.create_variable_for_type_inference("float32")
                self._helper.append_op(type="spectral_norm", inputs=inputs, outputs={"Out": out}, attrs={"dim": 0})
                return out

        Normalised()(w, v.detach(), five.detach())
        """,
        _INPUTS,
        DYGRAPH,
        reference="2.2.2",
    ),
    Example(
        """
        def run(kind, inputs, attrs, output="Out"):
            helper = fluid.layer_helper.LayerHelper(kind)
            out = helper.create_variable_for_type_inference("float32")
            helper.append_op(type=kind, inputs=inputs, outputs={output: out}, attrs=attrs)
            return out

        run("relu", {"X": x}, {})
        """,
        left_on=("2.6", "3"),
    ),
    Example(
        """
        helper = fluid.layer_helper.LayerHelper("custom")
        rows, product, image = (helper.create_variable_for_type_inference("float32") for _ in range(3))
        kernel = helper.create_parameter("kernel", [3, 4, 2, 2], "float32")
        helper.append_op(type="gather", inputs={"X": x, "Index": index}, outputs={"Out": rows})
        helper.append_op(type="mul", inputs={"X": rows, "Y": w}, outputs={"Out": product})
        helper.append_op(type="conv2d", inputs={"Input": img, "Filter": kernel}, outputs={"Output": image})
        product, image
        """,
        left_on=("3",),
    ),
]
