"""Switching gradients off, and asking for them directly."""

import ast

from ....analysis.origins import called_definition
from ....analysis.program.module import Module, per_module
from ....analysis.program.names import Definition, resolve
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
_CALLS_FOLLOWED = 4


def _without_gradients(site: Site) -> str:
    """The template of the context manager. 1.8.5's also restored the switch that `eval()` turns and `dropout` obeys."""
    module, user = site.module, site.module.parent(site.node)
    block = module.parent(user) if isinstance(user, ast.withitem) else user
    if isinstance(site, Call) and (function := site["func"]):
        found = resolve(module, function)
        module, block = (found.module, found.node) if isinstance(found, Definition) else (module, function)
    may_end_in_eval = block and not _ends_in_train(block) and _reaches_eval(module, block, _CALLS_FOLLOWED)
    return "support.no_grad_restoring_dropout()" if may_end_in_eval else "paddle.no_grad()"


def _switch_called(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not (node.args or node.keywords):
        return node.func.attr if node.func.attr in ("train", "eval") else None
    return None


def _ends_in_train(block: ast.AST) -> bool:
    """Whether a `with` block's last statement is a `train()` that no jump can pass by."""
    last = block.body[-1] if isinstance(block, ast.With) else None
    jumps = (node for node in ast.walk(block) if isinstance(node, ast.Return | ast.Break | ast.Continue))
    return isinstance(last, ast.Expr) and _switch_called(last.value) == "train" and not any(jumps)


@per_module
def _reaches_eval(module: Module, block: ast.AST, depth: int) -> bool:
    calls = [node for node in ast.walk(block) if isinstance(node, ast.Call)]
    if any(_switch_called(call) == "eval" for call in calls):
        return True
    callees = filter(None, (called_definition(module, call) for call in calls if depth))
    return any(_reaches_eval(callee.module, callee.node, depth - 1) for callee in callees)


@mapping(
    "dygraph.no_grad", eager(_WITHOUT_GRADIENTS), Script(_EVALUATIONS_WITHOUT_TRAIN), as_decorator=_without_gradients
)
def no_grad(call: Call) -> str:
    """`paddle.no_grad()`, with its parentheses also as a decorator. Around an `eval()`, a helper that switches
    `dropout` back on at its end, as 1.8.5 did."""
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
