"""Detection: pooling over regions of an image."""

from ..engine import DYGRAPH, STATIC, Call, Example, api, manual, mapping
from .detection_samples import BOXES

OFFSETS = {**BOXES, "rois": BOXES["rois"].partition(" lod")[0], "ends": "int64[3] = [0, 2, 3]"}
_ANY_OFFSETS = {**OFFSETS, "features": "float32[3,8,8,8]", "ends": "int64[N] = [0, 2, 2, 3]"}
_COUNTS = {**OFFSETS, "counts": "int32[2] = [2, 1]"}


def _given_or_counted(call: Call, parameter: str, counts: str) -> str:
    """The template of each image's number of boxes. Without one, Paddle 2.6 reads their LoD itself."""
    from_lod = "support.box_counts(rois)" if call.target == "3" and call.mode != "dygraph" else "None"
    if call.is_default(parameter):
        return from_lod
    if call.proved(parameter).is_tensor or (from_lod, counts) == ("None", parameter):
        return counts
    return f"{from_lod} if {parameter} is None else {counts}"


def _box_counts(call: Call) -> str:
    if not call.is_default("rois_num"):
        return _given_or_counted(call, "rois_num", "rois_num")
    # `paddle.diff` fails on a length that the graph does not know.
    return _given_or_counted(call, "rois_lod", "(rois_lod[1:] - rois_lod[:-1]).astype('int32')")


@mapping(
    "layers.roi_align",
    Example("layers.roi_align(features, rois, 2, 3, 0.5)", BOXES),
    Example("layers.roi_align(features, rois, 2, 2, spatial_scale=0.25, sampling_ratio=2)", BOXES),
    Example(
        "rois.stop_gradient = True\nlayers.roi_align(features, rois, 2, 2, 0.5, rois_lod=ends)",
        OFFSETS,
        STATIC + DYGRAPH,
    ),
    Example("rois.stop_gradient = True\nlayers.roi_align(features, rois, 2, 2, 0.5, rois_lod=ends)", _ANY_OFFSETS),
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
    Example("layers.roi_pool(features, rois, 2, 3, 0.5)", BOXES),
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
    if not call.is_default("rois_num") and call.mode != "static":
        return "support.roi_pool_by_mode(input, rois, rois_num, pooled_height, pooled_width, spatial_scale)"
    return (
        f"paddle.vision.ops.roi_pool(input, rois, {_box_counts(call)}, (pooled_height, pooled_width), "
        "spatial_scale=spatial_scale)"
    )


_PSROI_POOL = (
    "paddle.vision.ops.psroi_pool(input, rois, {}, (pooled_height, pooled_width), spatial_scale=spatial_scale, "
    "name=name)"
)
api(
    "layers.psroi_pool",
    _PSROI_POOL.format("None"),
    Example("layers.psroi_pool(features, rois, 2, 0.5, 2, 2)", BOXES),
    modes=STATIC,
    drop="output_channels",
    on3=_PSROI_POOL.format("support.box_counts(rois)"),
)


@mapping(
    "layers.prroi_pool",
    Example("layers.prroi_pool(features, rois, 0.5, 2, 3)", BOXES, modes=STATIC),
    Example(
        "layers.prroi_pool(features, boxes * 7.3, 1.0, 2, 2, batch_roi_nums=counts)",
        {**BOXES, "counts": "int64[2] = [1, 2]"},
    ),
)
def prroi_pool(call: Call) -> str:
    """A helper that integrates the interpolated features over each bin, since the operator is gone."""
    counts = "support.boxes_per_image(rois, counts=batch_roi_nums)"
    if call.target == "3":
        counts = _given_or_counted(call, "batch_roi_nums", "batch_roi_nums")
    return f"support.precise_roi_pool(input, rois, {counts}, spatial_scale, pooled_height, pooled_width, name=name)"


manual(
    "layers.deformable_roi_pooling",
    "Paddle has no function for it. Shift each bin's sample points by `trans`, and read them with `F.grid_sample`.",
)
manual(
    "layers.roi_perspective_transform",
    "its operator is gone. Compute each quadrangle's sampling grid, and read it with `F.grid_sample`.",
)
