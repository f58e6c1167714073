"""A layer's `act=`, written where the layer is called."""

import ast

from ....analysis.usage.sublayer_calls import calls_of_sublayer
from ..engine import Call, Script, Site, syntax
from ..engine.declarations import REGISTRY


def moves_to_calls(call: Call, function: str) -> bool:
    """For the call that makes a layer: whether each call of that layer will apply this function to its result."""
    calls = calls_of_sublayer(call.module, call.node)
    if not calls or getattr(calls[0].func, "attr", "") in REGISTRY.methods:  # A method's rule would come first.
        return False
    call.namespace.memory.update({(moves_to_calls, each): (call.node, function) for each in calls})
    return True


@syntax(
    "activated-call",
    [ast.Call],
    lambda node: isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Name),
    Script("""
        class Net(fluid.dygraph.Layer):
            def __init__(self):
                super().__init__()
                self.hidden = fluid.dygraph.Linear(3, 3, fluid.initializer.Constant(-0.5), act="tanh")
                self.last = fluid.dygraph.Linear(3, 2, fluid.initializer.Constant(0.3), act="sigmoid")
                self.shared = fluid.dygraph.Linear(2, 2, fluid.initializer.Constant(-1.0), act="relu")

            def forward(self, x):
                return self.shared(self.last(self.hidden(self.hidden(x) * 2)) - 1)

        with fluid.dygraph.guard(fluid.CPUPlace()):
            net, ones = Net(), fluid.dygraph.to_variable(np.ones([1, 3], "float32"))
            result = [net(ones).numpy(), net.shared(ones[:, :2]).numpy(), net.last.weight.numpy()]
    """),
)
def activated_call(site: Site) -> str | None:
    """`F.relu(self.layer(x))` for a sublayer with `act="relu"`, in a program that calls it nowhere else."""
    made, function = site.namespace.memory.get((moves_to_calls, site.node), (None, ""))
    if not made or not site.editor.is_replaced(made):  # A layer that was left with a TODO keeps its `act`.
        return None
    assert isinstance(site.node, ast.Call)
    site.bind(result=site.node)
    return f"{function}(result)"
