"""The functions of tensors that fluid gained in 2.0 to 2.4, and those that gained arguments."""

from ..engine import DYGRAPH, STATIC, Example, api, in_second_series


def _on_2_4(code: str) -> Example:
    return Example(code, reference="2.4.2")


for _name in ("sinh", "cosh", "tan", "asinh", "expm1"):
    api(f"layers.{_name}", f"paddle.{_name}(x, name=name)", _on_2_4(f"layers.{_name}(x)"))
api("layers.acosh", "paddle.acosh(x, name=name)", _on_2_4("layers.acosh(pos + 1.5)"))
api("layers.atanh", "paddle.atanh(x, name=name)", _on_2_4("layers.atanh(layers.tanh(x) * 0.5)"))
api("layers.lgamma", "paddle.lgamma(x, name=name)", _on_2_4("layers.lgamma(pos + 1)"))
api("layers.silu", "F.silu(x, name=name)", _on_2_4("layers.silu(x)"))
api("layers.unbind", "paddle.unbind", _on_2_4("layers.unbind(seq, axis=1), layers.unbind(w)"))
for _name in ("ceil", "floor", "round", "exp", "sqrt", "rsqrt", "reciprocal"):
    api(
        f"layers.{_name}_",
        f"x.{_name}_()",
        Example(f"layers.{_name}_(pos.detach() + 0.25)", modes=DYGRAPH, gradients=False, reference="2.4.2"),
    )
api(
    "layers.softplus(x, beta=1, threshold=20, name=None)",
    "F.softplus(x, beta=beta, threshold=threshold, name=name)",
    _on_2_4("layers.softplus(x), layers.softplus(x, 2.0), layers.softplus(x, beta=3.0, threshold=1.0)"),
    when=lambda dialect: dialect.is_within(">=2.4"),
)
api(
    "layers.resize_linear",
    "F.interpolate(input, size=out_shape, scale_factor=scale, mode='linear', align_corners=align_corners, "
    "align_mode=align_mode, data_format=data_format, name=name)",
    _on_2_4("layers.resize_linear(seq, [9]), layers.resize_linear(seq, [4], align_corners=False, align_mode=0)"),
)
api(
    "layers.temporal_shift",
    "F.temporal_shift",
    _on_2_4("layers.temporal_shift(layers.concat([img, img]), 2, 0.25, None, 'NCHW')"),
    when=in_second_series,
)
api(
    "layers.Assert",
    "paddle.static.nn.control_flow.Assert",
    Example("layers.Assert(layers.reduce_sum(pos) > 0)\nx", modes=STATIC, reference="2.4.2"),
)
