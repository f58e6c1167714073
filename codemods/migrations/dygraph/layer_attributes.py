"""A Layer now makes a buffer of each tensor that an attribute is given, and a buffer takes no other kind of value."""

import ast

from ....analysis.program.uses import statements_around
from ....analysis.usage.layer_attributes import may_replace_a_tensor
from ..engine import Site, syntax
from .examples import eager


def _attribute_targets(node: ast.Assign) -> list[ast.Attribute]:
    targets = (each for target in node.targets for each in getattr(target, "elts", [target]))
    return [target for target in targets if isinstance(target, ast.Attribute) and target.attr != "stop_gradient"]


@syntax(
    "tensor-attribute-replaced",
    [ast.Assign],
    lambda node: bool(_attribute_targets(node)),
    eager("""
        class Tracker(fluid.dygraph.Layer):
            def __init__(self):
                super(Tracker, self).__init__()
                self.reset()

            def reset(self):
                self.penalty, self.seen = 0, []

            def forward(self, value):
                self.penalty += layers.mean(value)
                self.seen = self.last = value
                return self.penalty

        net = Tracker()
        first = net(x)
        net.reset()
        second = net(y)
        net.last = net.last.numpy()
        first, second, net.last
    """),
    eager("""
        class Masked(fluid.dygraph.Layer):
            def forward(self, value, mask):
                self.mask = mask
                return value * self.mask

        net = Masked()
        net(x, layers.relu(y)), net(x, 2.0)
    """),
    when=lambda dialect: not dialect.keeps_tensors_as_buffers,
)
def tensor_attribute_replaced(site: Site) -> None:
    """Before a Layer's attribute that may hold a tensor is given something else, a helper makes it a plain one."""
    module, node = site.module, site.node
    assert isinstance(node, ast.Assign)
    if not site.may_be_dygraph:
        return
    previous = (getattr(each, "value", None) for each in statements_around(module, node, range(-1, 0)))
    if any(site.is_helper_call(call, "unregister_buffer") for call in previous):
        return
    for place, target in enumerate(_attribute_targets(node)):
        if may_replace_a_tensor(module, target):
            site.bind(**{f"layer{place}": target.value})
            site.before(f"support.unregister_buffer(layer{place}, {target.attr!r})")
