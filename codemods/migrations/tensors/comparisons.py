"""Comparisons and logic. `cond=` and `out=` wrote into an existing tensor, which `paddle.assign` does now."""

from ..engine import Call, Example, api, mapping
from .tensor_forms import stored_in

_FLAGS = {"p": "bool[N,3]", "q": "bool[N,3]"}


def _declare(name: str, arguments: str, destination: str, example: Example) -> None:
    def rule(call: Call) -> str:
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
api(
    "layers.allclose",
    "paddle.allclose(input, other, rtol=rtol, atol=atol, equal_nan=equal_nan, name=name).reshape([1])",
    "layers.allclose(x, y), layers.allclose(x, x + 0.01, atol=0.1)",
)
for _old, _new in {
    "isfinite": "paddle.isfinite(x).all()",
    "has_inf": "paddle.isinf(x).any()",
    "has_nan": "paddle.isnan(x).any()",
}.items():
    _code = f"layers.{_old}(x), layers.{_old}(layers.log(x)), layers.{_old}(layers.exp(x * 1000))"
    api(f"layers.{_old}", f"{_new}.reshape([1])", Example(_code, gradients=False))


@mapping("layers.is_empty", "layers.is_empty(x), layers.is_empty(layers.where(pos > 2))")
def is_empty(call: Call) -> str:
    """`paddle.is_empty`, with shape `[1]`."""
    return stored_in(call, "cond", "paddle.is_empty(x).reshape([1])")
