"""Mathematical functions, scaling and sums."""

import ast

from ..engine import STATIC, UNKNOWN, Call, Example, api, mapping
from .frozen_inputs import behind_frozen_layer
from .single_numbers import single_number
from .tensor_forms import stored_in, with_activation

_SQUARES = {"m": "float32[3,3]", "n": "float32[3,3]"}

for _name in "abs ceil cos exp floor sin square atan".split():
    api(f"layers.{_name}", f"paddle.{_name}", f"layers.{_name}(x), layers.{_name}(x=y, name='named')")
for _name in "acos asin log reciprocal rsqrt sqrt".split():
    api(f"layers.{_name}", f"paddle.{_name}", f"layers.{_name}(pos), layers.{_name}(x=pos, name='named')")

api("layers.erf", "paddle.erf", "layers.erf(x)")
api("layers.t", "paddle.t", "layers.t(w), layers.t(input=v)")
single_number("layers.dist", "paddle.dist(x, y, p=p)", "layers.dist(x, y), layers.dist(x, y, 1)")
api(
    "layers.cross",
    # 9 means the first axis of size 3, as None and 0 did in fluid.
    "paddle.cross(*support.differentiable_together(input, other), axis=dim or 9)",
    Example("layers.cross(m, n), layers.cross(m, n, dim=1)", _SQUARES),
    behind_frozen_layer("m", "layers.cross(frozen, n)", _SQUARES),
)
api(
    "layers.round",
    "paddle.round",
    Example("layers.round(x), layers.round(halves)", {"halves": "float32[5] = [0.5, 1.5, 2.5, -0.5, -2.5]"}),
    on3="support.round_half_away",
)


@mapping(
    "layers.l2_normalize",
    "layers.l2_normalize(x, 1), layers.l2_normalize(seq * 1e-3, axis=-1, epsilon=1e-5), layers.l2_normalize(v, 1)",
    "rows = layers.reshape(x, [-1, 6]) * 1e-6\nlayers.l2_normalize(rows, 1), layers.l2_normalize(v, -1)",
    drop="name",
)
def l2_normalize(call: Call) -> str:
    """The formula, since `F.normalize` does not add `epsilon` under the root. A helper for what may be a vector, of
    which fluid ignored the axis."""
    axis = call.literal("axis")
    has_axis = axis in (0, -1) or (isinstance(axis, int) and call.value("x").reliable.least_rank > 1)
    if has_axis and isinstance(call["x"], ast.Name):
        return "x / paddle.sqrt(x.square().sum(axis=axis, keepdim=True) + epsilon)"
    return "support.l2_normalize(x, axis, epsilon=epsilon)"


api(
    "layers.clip_by_norm",
    "(x * (max_norm / paddle.clip(paddle.sqrt(paddle.sum(paddle.square(x))), min=max_norm))).detach()",
    "layers.clip_by_norm(x, 1.0) * x, layers.clip_by_norm(x, max_norm=100.0) * y",
    drop="name",
)


@mapping("layers.sign", "layers.sign(x), layers.sign(np.array([-2.0, 0.0], 'float32'))")
def sign(call: Call) -> str:
    """`paddle.sign`; an array becomes a tensor first."""
    return "paddle.sign(paddle.assign(x))" if call.proved("x").is_tensor is False else "paddle.sign(x)"


@mapping("layers.log1p", "layers.log1p(pos)")
def log1p(call: Call) -> str:
    """`paddle.log1p`."""
    return stored_in(call, "out", "paddle.log1p(x, name=name)")


@mapping("layers.kron", "layers.kron(w, w)")
def kron(call: Call) -> str:
    """`paddle.kron`."""
    return stored_in(call, "out", "paddle.kron(x, y, name=name)")


@mapping("layers.addcmul", "layers.addcmul(x, y, pos), layers.addcmul(x, y, v, value=0.5)", drop="name")
def addcmul(call: Call) -> str:
    """The formula, since Paddle has no such function."""
    return stored_in(call, "out", "input + tensor1 * tensor2" + ("" if call.is_default("value") else " * value"))


@mapping("layers.trace", "layers.trace(w), layers.trace(seq, 1, dim1=1, dim2=2)")
def trace(call: Call) -> str:
    """`paddle.trace`, with shape `[1]` for a matrix."""
    template = "paddle.atleast_1d(paddle.trace(input, offset=offset, axis1=dim1, axis2=dim2, name=name))"
    return stored_in(call, "out", template)


@mapping("layers.pow", "layers.pow(pos, 2.5), layers.pow(x, factor=2), layers.pow(pos, layers.mean(pos))")
def power(call: Call) -> str:
    """`paddle.pow`. An exponent that is a tensor gets no gradient, as in fluid."""
    exponent = "factor.detach()" if call.proved("factor").is_tensor else "factor"
    return f"paddle.pow(x, {exponent}, name=name)"


@mapping(
    "layers.clip",
    "layers.clip(x, -0.5, 0.7), layers.clip(x=x, min=0, max=1)",
)
def clip(call: Call) -> str:
    """`paddle.clip`, with a note on Paddle 3, where a value exactly at a bound gets a gradient."""
    if call.target == "3":
        call.note("a value that is exactly at a bound got no gradient, and on Paddle 3 it gets one.")
    return "paddle.clip(x, min=min, max=max, name=name)"


@mapping("layers.clamp", "layers.clamp(x, -0.5, 0.7), layers.clamp(x, min=0.1), layers.clamp(x, max=0.5)")
def clamp(call: Call) -> str:
    """`paddle.clip`. A missing `min` was 0 in fluid, and is written out."""
    return stored_in(call, "output", "paddle.clip(input, min=0.0 if min is None else min, max=max, name=name)")


@mapping(
    "layers.scale",
    "layers.scale(x, 2.0), layers.scale(x, scale=3, bias=-1.0, bias_after_scale=False), layers.scale(a, 2, 1)",
    "layers.scale(x, 0.5, 0.1, act='relu')",
    Example("layers.scale(x, layers.mean(y))", gradients=False),
)
def scale(call: Call) -> str:
    """`paddle.scale`. `act` becomes a call in a static graph; in dygraph, 1.8.5 ignored it."""
    template = "paddle.scale(x, scale=scale, bias=bias, bias_after_scale=bias_after_scale, name=name)"
    if call.mode == "dygraph":
        call.ignore("act")
        return template
    if call.mode == "static" or call.literal("act") is None:
        return with_activation(call, template)
    return f"support.activate_by_name({template}, None if paddle.in_dynamic_mode() else act)"


@mapping(
    "layers.cumsum",
    "layers.cumsum(seq), layers.cumsum(x, 0)",
    "[layers.cumsum(counts, exclusive=flag) for counts in [layers.cast(a, 'int32')] for flag in (True, False)]",
    "counts = layers.cast(a, 'int32')\nlayers.cumsum(counts), layers.cumsum([counts].pop(), exclusive=True)",
    "layers.cumsum(x, exclusive=True), layers.cumsum(seq, 1, reverse=True), layers.cumsum(a, 0, True, True)",
)
def cumsum(call: Call) -> str:
    """`paddle.cumsum`, along the last axis by default; a helper for `reverse`."""
    axis = "-1 if axis is None else axis"
    exclusive, source = call.literal("exclusive"), call.proved("x")
    if exclusive is UNKNOWN or call.literal("reverse") not in (None, False):
        return f"support.running_sum(x, axis={axis}, exclusive=exclusive, reverse=reverse)"
    may_widen = source.dtype == "int32" or (exclusive and source.family != "float" and not source.dtype)
    total = f"paddle.cumsum(x, axis={axis})" + (".astype(x.dtype)" if may_widen else "")
    return f"{total} - x" if exclusive else total


api("layers.sum", "paddle.add_n(x)", "layers.sum([x, y, pos]), layers.sum(x), layers.sum(x=[a, b])")


@mapping(
    "layers.sums",
    "layers.sums([x, y]), layers.sums(input=[x, y, pos])",
    Example("total = x * 2\nlayers.sums([total, y], out=total)\ntotal", modes=STATIC, gradients=False),
)
def sums(call: Call) -> str:
    """`paddle.add_n`."""
    return stored_in(call, "out", "paddle.add_n(input)")
