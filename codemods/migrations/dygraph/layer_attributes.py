"""A Layer now makes a buffer of each tensor that an attribute is given, and a buffer takes no other kind of value."""

import ast

from ....analysis.program.uses import statements_around
from ....analysis.usage.layer_attributes import may_replace_a_tensor, may_set_over_a_tensor
from ...editing.hoisting import is_repeatable
from ..engine import Decline, Site, syntax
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
    if not _may_need_helper(site):
        return
    for place, target in enumerate(_attribute_targets(node)):
        if may_replace_a_tensor(module, target):
            site.bind(**{f"layer{place}": target.value})
            site.before(f"support.unregister_buffer(layer{place}, {target.attr!r})")


@syntax(
    "tensor-attribute-set",
    [ast.Call],
    lambda node: getattr(node.func, "id", "") == "setattr" and len(node.args) == 3,
    eager("""
        class Tracker(fluid.dygraph.Layer):
            def reset(self):
                for name in ("penalty", "last"):
                    setattr(self, name, 0)

            def forward(self, value):
                self.penalty += layers.mean(value)
                setattr(self, "last", value * 2)
                return self.penalty

        net = Tracker()
        net.reset()
        first = net(x)
        setattr(net, "last", [])
        net.reset()
        first, net(y), net.last
    """),
    when=lambda dialect: not dialect.keeps_tensors_as_buffers,
)
def tensor_attribute_set(site: Site) -> None:
    """The same before `setattr`."""
    assert isinstance(site.node, ast.Call)
    layer, name, value = site.node.args
    if not _may_need_helper(site) or not may_set_over_a_tensor(site.module, layer, name, value):
        return
    if not (site.is_statement and is_repeatable(layer) and is_repeatable(name)):
        raise Decline(
            "a Layer's attribute that holds a tensor now takes only a tensor or None. Give `setattr` a statement of "
            "its own, with the Layer and the name in variables, and migrate again."
        )
    site.bind(layer=layer, name=name)
    site.before("support.unregister_buffer(layer, name)")


def _may_need_helper(site: Site) -> bool:
    before = statements_around(site.module, site.module.statement(site.node), range(-1, 0))
    has_it = any(site.is_helper_call(getattr(each, "value", None), "unregister_buffer") for each in before)
    return site.may_be_dygraph and not has_it
