"""`fluid.nets`: small blocks of several layers."""

from ..engine import STATIC, Call, api, mapping


def _layers(call: Call) -> str:
    return "support" if call.target == "3" else "paddle.static.nn"


@mapping(
    "nets.simple_img_conv_pool",
    "fluid.nets.simple_img_conv_pool(img, 3, 3, 2, 2, act='relu')",
    "fluid.nets.simple_img_conv_pool(img, 4, 2, 3, 1, 1, 'avg', False, 2, 1, 2, 2, 'kernel', False, 'tanh')",
    "fluid.nets.simple_img_conv_pool(img, 4, 3, 2, 2, global_pooling=True, conv_groups=4, use_cudnn=False)",
    modes=STATIC,
)
def simple_img_conv_pool(call: Call) -> str:
    """A `conv2d` layer inside a pooling call."""
    groups = "" if call.is_default("conv_groups") else "groups=conv_groups,"
    conv = (
        f"{_layers(call)}.conv2d(input, num_filters, filter_size, stride=conv_stride, padding=conv_padding,"
        f" dilation=conv_dilation, {groups} param_attr=param_attr, bias_attr=bias_attr, use_cudnn=use_cudnn, act=act)"
    )
    kind, window = call.literal("pool_type"), "stride=pool_stride, padding=pool_padding"
    if kind in ("max", "avg") and call.is_default("global_pooling"):
        return f"F.{kind}_pool2d({conv}, pool_size, {window})"
    return f"support.pool_by_type({conv}, pool_type, size=pool_size, {window}, global_pooling=global_pooling)"


@mapping(
    "nets.img_conv_group",
    "fluid.nets.img_conv_group(img, [3, 2], 2, conv_act='tanh', pool_stride=2)",
    "fluid.nets.img_conv_group(img, [3, 2], 2, [1, 0], [3, 2], 'tanh', None, [True, False], [0, 0.5], 1, 'avg')",
    drop="use_cudnn",
    modes=STATIC,
)
def img_conv_group(call: Call) -> str:
    """A helper that stacks the convolutions, inside a pooling call."""
    stack = (
        f"support.conv_stack(input, conv_num_filter, {_layers(call)}.conv2d, {_layers(call)}.batch_norm,"
        " size=conv_filter_size, padding=conv_padding, act=conv_act, param_attr=param_attr,"
        " with_batch_norm=conv_with_batchnorm, drop_rate=conv_batchnorm_drop_rate)"
    )
    if (kind := call.literal("pool_type")) in ("max", "avg"):
        return f"F.{kind}_pool2d({stack}, pool_size, stride=pool_stride)"
    return f"support.pool_by_type({stack}, pool_type, size=pool_size, stride=pool_stride)"


@mapping(
    "nets.scaled_dot_product_attention",
    "fluid.nets.scaled_dot_product_attention(seq, seq * 0.5, seq + 1)",
    "fluid.nets.scaled_dot_product_attention(seq, seq * 0.5, seq + 1, num_heads=2)",
    modes=STATIC,
)
def scaled_dot_product_attention(call: Call) -> str:
    """A helper with the same projections; `F.scaled_dot_product_attention` has none, and needs a GPU on 2.6."""
    options = "heads=num_heads, drop_rate=dropout_rate"
    return f"support.multi_head_attention(queries, keys, values, {_layers(call)}.fc, {options})"


api("nets.glu", "F.glu(input, axis=dim)", "fluid.nets.glu(x)", "fluid.nets.glu(img, 1)")
