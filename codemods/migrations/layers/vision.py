"""Operations on images and videos that have no parameters."""

from ..engine import Call, Example, Script, api, manual, mapping
from ..tensors.frozen_inputs import behind_frozen_layer
from ..tensors.tensor_forms import with_activation

_CHANNELS = {"gain": "float32[4]", "shift": "float32[4]"}
_GRID = {"grid": "float32[N,7,9,2] in -1.2..1.2"}


@mapping(
    "layers.affine_channel",
    Example("layers.affine_channel(img, gain, shift)", inputs=_CHANNELS),
    Example("layers.affine_channel(rows, gain, shift, act='relu')", inputs={**_CHANNELS, "rows": "float32[N,4]"}),
    Example("layers.affine_channel(last, gain, shift, 'NHWC')", inputs={**_CHANNELS, "last": "float32[N,2,3,4]"}),
    drop="name",
)
def affine_channel(call: Call) -> str:
    """A helper that runs the operator in a graph, and multiplies and adds along the channel axis in dygraph."""
    return with_activation(call, "support.scale_channels(x, scale, bias, data_layout=data_layout)")


api(
    "layers.affine_grid",
    "F.affine_grid(theta, out_shape, name=name)",
    Example("layers.affine_grid(theta, [4, 1, 5, 6])", inputs={"theta": "float32[4,2,3]"}),
)
api(
    "layers.grid_sampler",
    "F.grid_sample(*support.differentiable_together(x, grid), name=name)",
    Example("layers.grid_sampler(img, grid)", _GRID),
    behind_frozen_layer("img", "layers.grid_sampler(frozen, grid)", _GRID),
)
api(
    "layers.lrn",
    "F.local_response_norm(input, n, alpha=alpha * n, beta=beta, k=k, data_format=data_format, name=name)",
    "layers.lrn(img)",
    Example("layers.lrn(img, 3, 2.0, 0.1, 0.6)"),
    Example("layers.lrn(img, alpha=0.1, data_format='NHWC')"),
)
api(
    "layers.maxout",
    "F.maxout(x, groups, axis=axis, name=name)",
    "layers.maxout(img, 2)",
    "layers.maxout(img, 3, axis=-1)",
)
api("layers.pixel_shuffle", "F.pixel_shuffle", "layers.pixel_shuffle(img, upscale_factor=2)")
api(
    "layers.shuffle_channel",
    "F.channel_shuffle(x, group, name=name)",
    Example("layers.shuffle_channel(wide, 2)", inputs={"wide": "float32[N,6,2,2]"}, gradients=False),
    "layers.shuffle_channel(img, group=2)",
    note="1.8.5's gradient was wrong unless there were `group` squared channels; the new one is right.",
)
api(
    "layers.space_to_depth",
    "support.reorganize_blocks(x, blocksize)",
    Example("layers.space_to_depth(even, 2)", inputs={"even": "float32[N,8,4,6]"}),
    Script("""
        out = layers.space_to_depth(layers.data("picture", [4, 2, 2]), 2)
        feed = {"picture": np.arange(96, dtype="float32").reshape(1, 4, 4, 6)}
        result = fluid.Executor(fluid.CPUPlace()).run(feed=feed, fetch_list=[out]), list(out.shape)
    """),
    drop="name",
)
api(
    "layers.temporal_shift",
    "F.temporal_shift",
    "layers.temporal_shift(img, 2)",
    Example("layers.temporal_shift(wide, seg_num=4, shift_ratio=0.125)", inputs={"wide": "float32[N,12,2,2]"}),
)
api("layers.unfold", "F.unfold", "layers.unfold(img, 3)", "layers.unfold(img, [2, 3], 2, [1, 0, 2, 1], [1, 2])")
api(
    "layers.fsp_matrix",
    "support.channel_products(x, y)",
    Example("layers.fsp_matrix(img, other)", inputs={"other": "float32[N,3,7,9]"}),
)
manual(
    "layers.random_crop",
    "the operator has no public successor. Crop in the data pipeline with `paddle.vision.transforms.RandomCrop`.",
)
manual(
    "layers.similarity_focus",
    "the operator is gone. Build the mask from `paddle.argsort` of the chosen slices, or in NumPy.",
)
