"""`Layer` as a base class, the internals that subclasses used, and those of its methods that changed."""

import ast

from ....analysis.program.calls import class_of_self, is_on_super, receiver_of
from ....analysis.program.outline import reachable_modules
from ....analysis.program.uses import is_in_loop
from ....analysis.usage.layers import is_layer_class, is_made_in_a_layer, may_be_activated_sublayer, sets_stop_gradient
from ....analysis.usage.methods import method_owner
from ....analysis.values import LAYER_CLASSES, Kind
from ..engine import Call, Decline, Site, api, manual, method, syntax
from .examples import eager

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

api(
    "dygraph_utils._append_activation_in_dygraph(input, act=None, use_cudnn=None, use_mkldnn=None)",
    "support.activate_by_name(input, act)",
    eager("fluid.dygraph_utils._append_activation_in_dygraph(x, 'leaky_relu')"),
    drop="use_cudnn use_mkldnn",
)
api(
    "dygraph_utils._append_bias_in_dygraph(input, bias=None, axis=1)",
    "input if bias is None else input + bias.reshape(bias.shape + [1] * (input.ndim - axis - bias.ndim))",
    eager("fluid.dygraph_utils._append_bias_in_dygraph(seq, v[:5], 1)"),
)
manual(
    "dygraph.layer_object_helper",
    "it is an internal of `Layer`. Use `self.create_parameter`, and the functions of `paddle.nn.functional`.",
)


@method("dygraph.Layer.forward(input)", eager(_NET + "net(x) + fluid.dygraph.Linear(6, 2, act='relu').forward(y)"))
def forward(call: Call) -> str | None:
    """`layer(x)`, where the layer may have an activation: `forward` would skip the hook that now applies it."""
    module, receiver = call.module, receiver_of(call.node)
    if is_on_super(module, call.node) or class_of_self(module, receiver):
        return None
    layer = call.value("self")
    if call.dialect.has_modern_names and not any(reachable_modules(module, "act=")):
        return None
    if layer.likely.makers & LAYER_CLASSES or (
        layer.may_have_any_class and may_be_activated_sublayer(module, call.node)
    ):
        return "self(input)"
    if layer.may_have_any_class and call.mode == "dygraph" and any(reachable_modules(module, "act=")):
        call.note(
            "if this is one of Paddle's layers with `act=`, call the layer itself: `forward` skips the activation."
        )
    return None


def _passes_include_sublayers(call: Call) -> bool:
    is_passed = "include_sublayers" in call.supplied and call.dialect.takes_include_sublayers
    return is_passed and method_owner(call.module, call.node) == "paddle"


@method(
    "dygraph.Layer.sublayers(include_sublayers=True)",
    eager(_NET + "[len(net.sublayers()), len(net.sublayers(True)), len(net.sublayers(include_sublayers=False))]"),
)
def sublayers(call: Call) -> str | None:
    """Without its argument, which now means `include_self`. With False, 1.8.5 gave an empty list, and 1.6 the
    layer's own."""
    if not _passes_include_sublayers(call):
        return None
    own = "[]" if call.dialect.has_newer_dygraph else "list(self.children())"
    return f"self.sublayers() if include_sublayers else {own}"


@method(
    "dygraph.Layer.named_sublayers(prefix='', include_sublayers=True, include_self=False, layers_set=None)",
    eager(_NET + "[name for name, _ in net.named_sublayers('net', True, True)]"),
)
def named_sublayers(call: Call) -> str | None:
    """Without `include_sublayers`, whose place `include_self` has taken."""
    if not _passes_include_sublayers(call):
        return None
    kept = (name for name in ("prefix", "include_self", "layers_set") if name in call.supplied)
    return f"self.named_sublayers({', '.join(f'{name}={name}' for name in kept)})"


@method("dygraph.Layer.eval()", eager(_NET + "net.eval()\n[net.last.training, net(x).numpy()]"))
def evaluation_mode(call: Call) -> None:
    """Stays as it is, with a note: it no longer stops gradients."""
    if not call.is_statement or not call.dialect.eval_switches_tracer:
        return
    if call.mode == "dygraph" or call.value("self").likely.is_a(Kind.LAYER):
        call.note(
            "it no longer stops gradients, so a `backward()` that follows with no `train()` now trains; in 1.8.5 it "
            "did nothing. `paddle.no_grad()` saves that memory."
        )


def _switches_mode(node: ast.FunctionDef) -> bool:
    return node.name in ("train", "eval") and len(node.args.args) == 1


@syntax(
    "own-train-or-eval",
    [ast.FunctionDef],
    _switches_mode,
    eager(_SWITCHED, left_on=("2.6", "3")),
    when=lambda dialect: not dialect.has_modern_names,
)
def own_switch(site: Site) -> None:
    """Leaves a TODO on a sublayer's own `train` or `eval`, which its parent's no longer calls."""
    module = site.module
    owner = module.parent(site.node)
    if not isinstance(owner, ast.ClassDef) or not is_layer_class(module, owner):
        return
    advice = (
        "a parent Layer's `train()` and `eval()` now only set `training` in its sublayers, without calling this method."
    )
    if is_made_in_a_layer(module, owner):
        raise Decline(f"{advice} Call it from the parent's method, or test `self.training` in `forward`.")
    site.note(advice)


def _freezes_each(node: ast.For) -> bool:
    is_over_parameters = isinstance(node.iter, ast.Call) and getattr(node.iter.func, "attr", "").endswith("parameters")
    return is_over_parameters and sets_stop_gradient(node)


_FROZEN = """
for weight in net.last.parameters():
    weight.stop_gradient = True
net(x)
"""


@syntax(
    "late-freezing", [ast.For], _freezes_each, eager(_NET + _FROZEN), when=lambda dialect: not dialect.has_modern_names
)
def late_freezing(site: Site) -> None:
    """Adds a note where parameters may be frozen after training has begun."""
    if is_in_loop(site.module, site.node) and site.mode != "static":
        site.note(
            "a parameter now stops changing as soon as it is frozen. In 1.8.5, once it had been trained, its "
            "optimizer's momentum and weight decay kept moving it."
        )
