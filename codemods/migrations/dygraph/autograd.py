"""Switching gradients off, and asking for them directly."""

import ast

from ..engine import Call, api, mapping
from .examples import eager

_WITHOUT_GRADIENTS = """
@fluid.dygraph.no_grad
def doubled(value):
    return value * 2

with fluid.dygraph.no_grad():
    tripled = x * 3
doubled(x) * x + tripled + fluid.dygraph.no_grad(lambda: x * x)()
"""


@mapping("dygraph.no_grad", eager(_WITHOUT_GRADIENTS), as_decorator="paddle.no_grad()")
def no_grad(call: Call) -> str:
    """`paddle.no_grad()`, with its parentheses also as a decorator."""
    if isinstance(call["func"], ast.Lambda):
        return "paddle.no_grad()(func)"
    return "paddle.no_grad() if func is None else paddle.no_grad()(func)"


api(
    "dygraph.base._switch_tracer_mode_guard_(is_train=True)",
    "paddle.set_grad_enabled(is_train)",
    eager("with fluid.dygraph.base._switch_tracer_mode_guard_(is_train=False):\n    tripled = x * 3\ntripled * x"),
)
api(
    "dygraph.grad",
    "paddle.grad(outputs, inputs, grad_outputs=grad_outputs, retain_graph=retain_graph, create_graph=create_graph,"
    " only_inputs=only_inputs, allow_unused=allow_unused, no_grad_vars=no_grad_vars)",
    eager("fluid.dygraph.grad(x * x * y, [x, y], create_graph=True)"),
    eager("fluid.dygraph.grad([x * x], [x, y], [y], allow_unused=True, backward_strategy=None)", gradients=False),
    drop="backward_strategy",
)
api(
    "dygraph.BackwardStrategy()",
    "types.SimpleNamespace()",
    eager("strategy = fluid.dygraph.BackwardStrategy()\nstrategy.sort_sum_gradient = True\nstrategy.sort_sum_gradient"),
    note="it only chose the order in which gradients were summed, and nothing reads it now. It can go.",
)
