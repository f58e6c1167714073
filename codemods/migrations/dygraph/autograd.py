"""Switching gradients off, and asking for them directly."""

import ast

from ....analysis.program.names import Definition, resolve
from ....analysis.usage.layers import may_end_in_eval
from ....analysis.usage.train_mode import may_obey_switch
from ..engine import Call, Script, Site, api, mapping
from .examples import eager

_WITHOUT_GRADIENTS = """
@fluid.dygraph.no_grad
def doubled(value):
    return value * 2

with fluid.dygraph.no_grad():
    tripled = x * 3
doubled(x) * x + tripled + fluid.dygraph.no_grad(lambda: x * x)()
"""
_EVALUATIONS_WITHOUT_TRAIN = """
class Net(fluid.dygraph.Layer):
    def forward(self, x):
        return layers.dropout(x, 0.5)

def evaluate():
    net.eval()

@fluid.dygraph.no_grad
def bare():
    net.eval()

@fluid.dygraph.no_grad()
def with_parentheses():
    net.eval()

def in_a_block():
    with fluid.dygraph.no_grad():
        evaluate()

def ending_in_train():
    with fluid.dygraph.no_grad():
        net.eval()
        net.train()

with fluid.dygraph.guard(fluid.CPUPlace()):
    net, ones, result = Net(), fluid.dygraph.to_variable(np.ones([2, 100], "float32")), []
    for run in bare, with_parentheses, in_a_block, ending_in_train, fluid.dygraph.no_grad(evaluate), evaluate:
        run()
        result.append(np.unique(net(ones).numpy()))
"""


def _without_gradients(site: Site) -> str:
    """The template of the context manager. 1.8.5's also restored the switch that `eval()` turns and `dropout` obeys."""
    module, user = site.module, site.module.parent(site.node)
    block = module.parent(user) if isinstance(user, ast.withitem) else user
    if isinstance(site, Call) and (function := site["func"]):
        found = resolve(module, function)
        module, block = (found.module, found.node) if isinstance(found, Definition) else (module, function)
    restores_switch = (
        block
        and may_end_in_eval(module, block)
        and (may_obey_switch(site.module) or not site.dialect.has_newer_dygraph)
        and site.depends_on(
            lambda dialect: dialect.no_grad_switches_dropout, "the end of `no_grad` switched dropout back on"
        )
    )
    return "support.no_grad_restoring_dropout()" if restores_switch else "paddle.no_grad()"


@mapping(
    "dygraph.no_grad", eager(_WITHOUT_GRADIENTS), Script(_EVALUATIONS_WITHOUT_TRAIN), as_decorator=_without_gradients
)
def no_grad(call: Call) -> str:
    """`paddle.no_grad()`, with its parentheses also as a decorator. Around an `eval()`, in a program that may call
    `dropout`, a helper that switches that back on at its end, as 1.8.5 did."""
    manager = _without_gradients(call)
    if isinstance(call["func"], ast.Lambda):
        return f"{manager}(func)"
    return f"{manager} if func is None else {manager}(func)"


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
