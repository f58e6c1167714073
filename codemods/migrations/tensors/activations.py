"""Activation functions. Several have other defaults now, so fluid's are written out."""

from ..engine import Call, Example, api, mapping

_WIDE = {"x": "float32[N,6] in -8..8"}

for _old, _new in {
    "relu": "F.relu",
    "sigmoid": "F.sigmoid",
    "tanh": "paddle.tanh",
    "logsigmoid": "F.log_sigmoid",
    "softsign": "F.softsign",
    "tanh_shrink": "F.tanhshrink",
}.items():
    api(f"layers.{_old}", _new, f"layers.{_old}(x), layers.{_old}(x=y, name='named')")

api("layers.elu", "F.elu", "layers.elu(x), layers.elu(x, 0.3), layers.elu(x, alpha=2.0)")
api("layers.gelu", "F.gelu", "layers.gelu(x), layers.gelu(x, approximate=True)")
api("layers.stanh", "paddle.stanh", "layers.stanh(x), layers.stanh(x, 0.5, scale_b=2.0)")
api("layers.softplus", "F.softplus(x, name=name)", "layers.softplus(x), layers.softplus(x * 20, 'named')")
api(
    "layers.leaky_relu",
    "F.leaky_relu(x, negative_slope=alpha, name=name)",
    "layers.leaky_relu(x)",
    "layers.leaky_relu(x=x + y, alpha=0.3)",
)
api(
    "layers.softmax",
    "F.softmax(input, axis=axis, name=name)",
    "layers.softmax(x), layers.softmax(seq, True), layers.softmax(input=seq, axis=1)",
    drop="use_cudnn",
)
api(
    "layers.log_softmax",
    "F.log_softmax(input, axis=-1 if axis is None else axis, dtype=dtype, name=name)",
    "layers.log_softmax(x), layers.log_softmax(seq, 1, 'float64')",
)
api(
    "layers.swish",
    "F.swish(x, name=name)",
    "layers.swish(x), layers.swish(x, beta=2.0)",
    drop="beta",  # Paddle 1.8.5 ignores it.
)
api(
    "layers.hard_sigmoid",
    "F.hardsigmoid(x, slope=slope, offset=offset, name=name)",
    Example("layers.hard_sigmoid(x), layers.hard_sigmoid(x, 0.3, 0.4)", _WIDE),
)
api(
    "layers.brelu",
    "F.hardtanh(x, min=t_min, max=t_max, name=name)",
    "layers.brelu(x * 20), layers.brelu(x, -0.5, t_max=0.7)",
)
api(
    "layers.soft_relu",
    "F.softplus(paddle.clip(x, -threshold, threshold), name=name)",
    "layers.soft_relu(x)",
    Example("layers.soft_relu(x, 0.8)", gradients=False),
    note="beyond the threshold the gradient is now 0; 1.8.5 tested the output against it instead of the input.",
)
api(
    "layers.selu",
    "F.selu(x, scale=1.0507009873554805 if scale is None else scale, "
    "alpha=1.6732632423543772 if alpha is None else alpha, name=name)",
    "layers.selu(x), layers.selu(x, 1.5, alpha=0.5)",
)
api(
    "layers.hard_shrink",
    "F.hardshrink(x, threshold=0.5 if threshold is None else threshold)",
    "layers.hard_shrink(x), layers.hard_shrink(x, 1.0)",
)
api(
    "layers.softshrink",
    "F.softshrink(x, threshold=0.5 if alpha is None else alpha)",
    "layers.softshrink(x), layers.softshrink(x, alpha=1.0)",
)
api(
    "layers.thresholded_relu",
    "F.thresholded_relu(x, threshold=1.0 if threshold is None else threshold)",
    "layers.thresholded_relu(x), layers.thresholded_relu(x, 0.2)",
)


@mapping("layers.relu6", Example("layers.relu6(x), layers.relu6(x, 2.0)", _WIDE))
def relu6(call: Call) -> str:
    """`F.relu6`, which has no threshold; `F.hardtanh` for any other than 6."""
    return "F.relu6(x, name=name)" if call.literal("threshold") == 6 else "F.hardtanh(x, 0.0, threshold, name=name)"


@mapping(
    "layers.hard_swish",
    Example("layers.hard_swish(x)", _WIDE),
    Example("layers.hard_swish(x, 4.0, 5.0, offset=1.0)", _WIDE, gradients=False),
)
def hard_swish(call: Call) -> str:
    """`F.hardswish`, whose constants are fixed; the formula for other constants."""
    if all(map(call.is_default, ("threshold", "scale", "offset"))):
        return "F.hardswish(x, name=name)"
    call.ignore("name")
    call.note("where `threshold` differs from `scale`, 1.8.5's gradient above the threshold was 1; now it is exact.")
    return "x * F.hardtanh(x + offset, 0.0, threshold) / scale"


@mapping("layers.mish", Example("layers.mish(x), layers.mish(x, 30)", _WIDE))
def mish(call: Call) -> str:
    """`F.mish`, whose threshold is fixed at 20; the formula for another."""
    if call.is_default("threshold"):
        return "F.mish(x, name=name)"
    call.ignore("name")
    return "x * paddle.tanh(F.softplus(x, threshold=threshold))"
