"""Detection: pooling over regions of an image."""

from ..engine import DYGRAPH, STATIC, Call, Decline, Example, api, manual, mapping
from ..sequences.sequence_ops import needs_lod
from .detection_samples import BOXES

OFFSETS = {**BOXES, "rois": BOXES["rois"].partition(" lod")[0], "ends": "int64[3] = [0, 2, 3]"}
_COUNTS = {**OFFSETS, "counts": "int32[2] = [2, 1]"}
_COUNT_BOXES = needs_lod("give the `paddle.vision.ops` function the number of boxes in each image.")


def _box_counts(call: Call) -> str:
    if "rois_num" in call.supplied and call.literal("rois_num") is not None:
        return "rois_num"
    if call.literal("rois_lod") is not None:
        return "None if rois_lod is None else paddle.diff(rois_lod).astype('int32')"
    if call.target == "3":
        raise Decline(_COUNT_BOXES.advice)
    return "None"


@mapping(
    "layers.roi_align",
    Example("layers.roi_align(features, rois, 2, 3, 0.5)", BOXES, left_on=("3",)),
    Example("layers.roi_align(features, rois, 2, 2, spatial_scale=0.25, sampling_ratio=2)", BOXES, left_on=("3",)),
    Example(
        "rois.stop_gradient = True\nlayers.roi_align(features, rois, 2, 2, 0.5, rois_lod=ends)",
        OFFSETS,
        STATIC + DYGRAPH,
    ),
    Example(
        "rois.stop_gradient = True\nlayers.roi_align(features, rois, 2, 2, 0.5, -1, counts)",
        _COUNTS,
        STATIC + DYGRAPH,
        reference="2.2.2",
    ),
    modes=STATIC,
)
def roi_align(call: Call) -> str:
    """`paddle.vision.ops.roi_align` with `aligned=False`."""
    return (
        f"paddle.vision.ops.roi_align(input, rois, {_box_counts(call)}, (pooled_height, pooled_width), "
        "spatial_scale=spatial_scale, sampling_ratio=sampling_ratio, aligned=False, name=name)"
    )


@mapping(
    "layers.roi_pool",
    Example("layers.roi_pool(features, rois, 2, 3, 0.5)", BOXES, left_on=("3",)),
    Example(
        "rois.stop_gradient = True\nlayers.roi_pool(features, rois, 2, 2, 0.5, rois_lod=ends)",
        OFFSETS,
        STATIC + DYGRAPH,
    ),
    Example(
        "rois.stop_gradient = True\nlayers.roi_pool(features, rois, 2, 2, 0.5, counts)",
        _COUNTS,
        STATIC + DYGRAPH,
        reference="2.2.2",
    ),
    modes=STATIC,
)
def roi_pool(call: Call) -> str:
    """`paddle.vision.ops.roi_pool`, or a helper where 2.x may be in dygraph, and so also gives each maximum's place."""
    if _box_counts(call) == "rois_num" and call.mode != "static":
        return "support.roi_pool_by_mode(input, rois, rois_num, pooled_height, pooled_width, spatial_scale)"
    return (
        f"paddle.vision.ops.roi_pool(input, rois, {_box_counts(call)}, (pooled_height, pooled_width), "
        "spatial_scale=spatial_scale)"
    )


api(
    "layers.psroi_pool",
    "paddle.vision.ops.psroi_pool(input, rois, None, (pooled_height, pooled_width), spatial_scale=spatial_scale, "
    "name=name)",
    Example("layers.psroi_pool(features, rois, 2, 0.5, 2, 2)", BOXES),
    modes=STATIC,
    drop="output_channels",
    on3=_COUNT_BOXES,
)


@mapping(
    "layers.prroi_pool",
    Example("layers.prroi_pool(features, rois, 0.5, 2, 3)", BOXES, modes=STATIC, left_on=("3",)),
    Example(
        "layers.prroi_pool(features, boxes * 7.3, 1.0, 2, 2, batch_roi_nums=counts)",
        {**BOXES, "counts": "int64[2] = [1, 2]"},
    ),
)
def prroi_pool(call: Call) -> str:
    """A helper that integrates the interpolated features over each bin, since the operator is gone."""
    if call.target == "3" and call.is_default("batch_roi_nums"):
        raise Decline(needs_lod("pass `batch_roi_nums` and migrate again.").advice)
    counts = "batch_roi_nums" if call.target == "3" else "support.boxes_per_image(rois, counts=batch_roi_nums)"
    return f"support.precise_roi_pool(input, rois, {counts}, spatial_scale, pooled_height, pooled_width, name=name)"


manual(
    "layers.deformable_roi_pooling",
    "Paddle has no function for it. Shift each bin's sample points by `trans`, and read them with `F.grid_sample`.",
)
manual(
    "layers.roi_perspective_transform",
    "its operator is gone. Compute each quadrangle's sampling grid, and read it with `F.grid_sample`.",
)
