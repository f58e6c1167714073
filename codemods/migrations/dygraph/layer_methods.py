"""`Layer` as a base class, and those of its methods that changed."""

import ast

from ....analysis.names import Definition, lineage, resolve
from ....analysis.origins import class_of_self, origins
from ..engine import Call, Decline, Site, api, method, syntax
from ..training.training_evidence import (
    LAYER_CLASSES,
    bases_of,
    calls_own_method,
    classes_of,
    is_layer,
    reachable_modules,
    receiver_of,
)
from ..training.training_examples import eager

_NET = """
class Net(fluid.dygraph.Layer):
    def __init__(self):
        super(Net, self).__init__("net")
        self.scale = self.create_parameter([6], fluid.ParamAttr(), "float32")
        self.steps = [self.add_sublayer("step%d" % i, fluid.dygraph.Linear(6, 6, act="tanh")) for i in range(2)]
        self.last = fluid.dygraph.Sequential(fluid.dygraph.Linear(6, 2, act="relu"))

    def forward(self, value):
        for step in self.steps:
            value = step.forward(value)
        return self.last(value * self.scale)

net = Net()
"""
_SWITCHED = """
class Frozen(fluid.dygraph.Layer):
    def train(self):
        self.training = False

class Net(fluid.dygraph.Layer):
    def __init__(self):
        super(Net, self).__init__()
        self.frozen = Frozen()

Net().training
"""

api("dygraph.Layer", "paddle.nn.Layer", eager(_NET + "[net(x), net.full_name(), list(net.state_dict())]"))


@method("dygraph.Layer.forward(input)", eager(_NET + "net(x) + fluid.dygraph.Linear(6, 2, act='relu').forward(y)"))
def forward(call: Call) -> str | None:
    """`layer(x)`, where the layer may have an activation: `forward` would skip the hook that now applies it."""
    module, receiver = call.module, receiver_of(call.node)
    if module.code(receiver).startswith("super(") or class_of_self(module, receiver):
        return None
    classes = classes_of(module, receiver)
    if any(isinstance(made_by, str) and made_by in LAYER_CLASSES for made_by in classes):
        return "self(input)"
    owner = module.enclosing(call.node, ast.ClassDef)
    if None in classes and owner and bases_of(Definition(module, owner)) & LAYER_CLASSES:
        is_given = any(isinstance(origin.node, ast.arg) for origin in origins(module, receiver, guess=True))
        if not is_given and "act=" in module.code(owner).replace(" ", ""):
            return "self(input)"
    if None in classes and call.mode == "dygraph" and any(reachable_modules(module, "act=")):
        call.note(
            "if this is one of Paddle's layers with `act=`, call the layer itself: `forward` skips the activation."
        )
    return None


def _is_on_layer(call: Call, name: str) -> bool:
    return calls_own_method(call.module, call.node, name) is False


@method(
    "dygraph.Layer.sublayers(include_sublayers=True)",
    eager(_NET + "[len(net.sublayers()), len(net.sublayers(True)), len(net.sublayers(include_sublayers=False))]"),
)
def sublayers(call: Call) -> str | None:
    """Without its argument, which now means `include_self`. With False, 1.8.5 gave an empty list."""
    if "include_sublayers" not in call.supplied or not _is_on_layer(call, "sublayers"):
        return None
    return "self.sublayers() if include_sublayers else []"


@method(
    "dygraph.Layer.named_sublayers(prefix='', include_sublayers=True, include_self=False, layers_set=None)",
    eager(_NET + "[name for name, _ in net.named_sublayers('net', True, True)]"),
)
def named_sublayers(call: Call) -> str | None:
    """Without `include_sublayers`, whose place `include_self` has taken."""
    if "include_sublayers" not in call.supplied or not _is_on_layer(call, "named_sublayers"):
        return None
    kept = (name for name in ("prefix", "include_self", "layers_set") if name in call.supplied)
    return f"self.named_sublayers({', '.join(f'{name}={name}' for name in kept)})"


@method("dygraph.Layer.eval()", eager(_NET + "net.eval()\n[net.last.training, net(x).numpy()]"))
def evaluation_mode(call: Call) -> None:
    """Stays as it is, with a note: it no longer stops gradients."""
    if call.is_statement and (call.mode == "dygraph" or is_layer(call.module, receiver_of(call.node))):
        call.note(
            "it now affects this Layer alone, and no longer stops gradients; `paddle.no_grad()` saves that memory."
        )


def _switches_mode(node: ast.FunctionDef) -> bool:
    return node.name in ("train", "eval") and len(node.args.args) == 1


@syntax("own-train-or-eval", [ast.FunctionDef], _switches_mode, eager(_SWITCHED, left_on=("2.6", "3")))
def own_switch(site: Site) -> None:
    """Leaves a TODO on a sublayer's own `train` or `eval`, which its parent's no longer calls."""
    module = site.module
    owner = module.parent(site.node)
    if not isinstance(owner, ast.ClassDef) or not bases_of(layer := Definition(module, owner)) & LAYER_CLASSES:
        return
    advice = (
        "a parent Layer's `train()` and `eval()` now only set `training` in its sublayers, without calling this method."
    )
    for call in module.nodes(ast.Call):
        made, holder = resolve(module, call.func), module.enclosing(call, ast.ClassDef)
        is_in_layer = holder and bases_of(Definition(module, holder)) & LAYER_CLASSES
        if is_in_layer and isinstance(made, Definition) and layer in lineage(made):
            raise Decline(f"{advice} Call it from the parent's method, or test `self.training` in `forward`.")
    site.note(advice)


def _freezes_each(node: ast.For) -> bool:
    is_over_parameters = isinstance(node.iter, ast.Call) and getattr(node.iter.func, "attr", "").endswith("parameters")
    return is_over_parameters and any(
        isinstance(inner, ast.Attribute) and inner.attr == "stop_gradient" and isinstance(inner.ctx, ast.Store)
        for inner in ast.walk(node)
    )


_FROZEN = """
for weight in net.last.parameters():
    weight.stop_gradient = True
net(x)
"""


@syntax("late-freezing", [ast.For], _freezes_each, eager(_NET + _FROZEN))
def late_freezing(site: Site) -> None:
    """Adds a note where parameters may be frozen after training has begun."""
    if site.mode != "static" and any(
        isinstance(node, ast.For | ast.While) for node in site.module.ancestors(site.node)
    ):
        site.note(
            "a parameter now stops changing as soon as it is frozen. In 1.8.5, once it had been trained, its "
            "optimizer's momentum and weight decay kept moving it."
        )
