"""Comparisons and logic. `cond=` and `out=` wrote into an existing tensor, which `paddle.assign` does now."""

import ast

from ....analysis.program.literals import UNKNOWN, literal
from ..engine import Call, Example, Site, api, mapping, syntax
from .single_numbers import single_number, with_one_axis
from .tensor_forms import stored_in

_FLAGS = {"p": "bool[N,3]", "q": "bool[N,3]"}
_TOLERANT = ("equal", "not_equal")
_NOW_EXACT = "floats were equal within 1e-8, and Paddle 3 compares them exactly."


def _compares_floats(call: Call) -> bool:
    return any(call.value(operand).likely.family == "float" for operand in "xy")


def _declare(name: str, arguments: str, destination: str, example: Example) -> None:
    def rule(call: Call) -> str:
        if name in _TOLERANT and call.target == "3" and _compares_floats(call):
            call.note(_NOW_EXACT)
        return stored_in(call, destination, f"paddle.{name}({arguments})")

    rule.__doc__ = f"`paddle.{name}`, inside `paddle.assign` when `{destination}` is given."
    api(f"layers.{name}", rule, example, drop="force_cpu")


for _name in "equal not_equal less_than less_equal greater_than greater_equal".split():
    _code = f"kept = x > y\nlayers.{_name}(a, b, cond=kept)\nlayers.cast(kept, 'int32'), layers.{_name}(x=x, y=v)"
    _declare(_name, "x, y", "cond", Example(_code, gradients=False))

for _name in "logical_and logical_or logical_xor".split():
    _code = f"kept = layers.assign(p)\nlayers.{_name}(kept, q, out=kept)\nkept, layers.{_name}(x=p, y=q)"
    _declare(_name, "x, y, name=name", "out", Example(_code, _FLAGS))

_declare("logical_not", "x, name=name", "out", Example("layers.logical_not(p)", _FLAGS))

api("layers.elementwise_equal", "paddle.equal", "layers.elementwise_equal(a, b)")
single_number(
    "layers.allclose",
    "paddle.allclose(input, other, rtol=rtol, atol=atol, equal_nan=equal_nan, name=name)",
    "layers.allclose(x, y), layers.allclose(x, x + 0.01, atol=0.1)",
)
for _old, _new in {
    "isfinite": "paddle.isfinite(x).all()",
    "has_inf": "paddle.isinf(x).any()",
    "has_nan": "paddle.isnan(x).any()",
}.items():
    _code = f"layers.{_old}(x), layers.{_old}(layers.log(x)), layers.{_old}(layers.exp(x * 1000))"
    single_number(f"layers.{_old}", _new, Example(_code, gradients=False))


@mapping("layers.is_empty", "layers.is_empty(x), layers.is_empty(layers.where(pos > 2))")
def is_empty(call: Call) -> str:
    """`paddle.is_empty`, with shape `[1]` unless nothing reads that axis."""
    if call.is_default("cond"):
        return with_one_axis(call, "paddle.is_empty(x)")
    return stored_in(call, "cond", "paddle.is_empty(x).reshape([1])")


def _may_compare_small_floats(node: ast.Compare) -> bool:
    """Beside any other number that is written out, 1e-8 is lost in rounding."""
    if len(node.ops) > 1 or not isinstance(node.ops[0], ast.Eq | ast.NotEq):
        return False
    return all(literal(side) in (UNKNOWN, 0) for side in (node.left, node.comparators[0]))


@syntax(
    "nearly-equal",
    [ast.Compare],
    _may_compare_small_floats,
    Example("kept = layers.relu(x)\nkept == 0, kept != 0.0, 0 == kept, kept * 2 != kept", gradients=False),
)
def nearly_equal(site: Site) -> None:
    """On Paddle 3, a note on `x == 0` and `x == y` on float tensors, which held within 1e-8."""
    node = site.node
    assert isinstance(node, ast.Compare)
    if site.target != "3":
        return
    left, right = sorted((node.left, node.comparators[0]), key=lambda side: isinstance(side, ast.Constant))
    value = site.value_at(left)
    facts = value.likely if isinstance(right, ast.Constant) else value.proved
    if not facts.is_tensor or facts.family != "float" or (facts.may_be_modern and not site.dialect.has_modern_names):
        return
    if isinstance(right, ast.Constant) or site.value_at(right).proved.is_tensor:
        site.note(_NOW_EXACT)
