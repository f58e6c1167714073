"""The dygraph tensors of Paddle 1.6, which were Python objects around the real tensor and took any attribute."""

import ast
from dataclasses import replace

from ....analysis.program.calls import class_of_self
from ....analysis.program.uses import attributes_named
from ..engine import Decline, Site, syntax
from .scoped_layers import is_scoped, on_1_6

_STILL_SETTABLE = ("stop_gradient", "persistable", "name")


def _sets_attribute(node: ast.Assign) -> bool:
    return any(isinstance(target, ast.Attribute) and target.attr not in _STILL_SETTABLE for target in node.targets)


def _is_plain_tensor(site: Site, node: ast.expr) -> bool:
    """Whether it is a tensor and no parameter."""
    value = site.value_at(node)
    return bool(value.likely.is_tensor) and all(
        isinstance(origin.node, ast.BinOp)
        or origin.callee == "fluid.dygraph.to_variable"
        or (origin.callee.startswith("fluid.layers.") and "create" not in origin.callee)
        for origin in value.origins(follows_callers=True)
    )


@syntax(
    "made-up-tensor-attribute",
    [ast.Assign],
    _sets_attribute,
    on_1_6("""
        hidden = layers.tanh(x)
        hidden._stop_gradient = True
        hidden.trainable = False
        hidden.permissions = True
        hidden * y
    """),
    replace(on_1_6("hidden = layers.tanh(x)\nhidden.factor = 2\nhidden * hidden.factor"), left_on=("2.6",)),
    when=is_scoped,
)
def made_up_attribute(site: Site) -> None:
    """For 2.6, removes an assignment such as `label._stop_gradient = True`, which did nothing and would raise."""
    module, node = site.module, site.node
    assert isinstance(node, ast.Assign)
    target = node.targets[0]
    if site.target == "3" or site.mode == "static":
        return
    if not isinstance(target, ast.Attribute) or class_of_self(module, target.value):
        return
    if target.attr != "_stop_gradient" and not _is_plain_tensor(site, target.value):
        return
    is_read = any(isinstance(each.ctx, ast.Load) for each in attributes_named(module, target.attr))
    if (is_read and target.attr != "trainable") or len(node.targets) > 1 or not isinstance(node.value, ast.Constant):
        raise Decline(f"a tensor no longer takes new attributes. Keep `{target.attr}` in a variable of its own.")
    site.editor.remove(node)
    site.note(f"setting `{target.attr}` did nothing in 1.6, and a tensor now refuses it, so the line is removed.")


@syntax(
    "inner-tensor",
    [ast.Attribute],
    lambda node: node.attr == "_ivar",
    replace(on_1_6("x._ivar.shape"), left_on=("2.6", "3")),
    when=is_scoped,
)
def inner_tensor(site: Site) -> None:
    """Leaves a TODO on `_ivar`."""
    assert isinstance(site.node, ast.Attribute)
    if not class_of_self(site.module, site.node.value):
        raise Decline("a tensor no longer wraps another. Use the tensor itself, and its `.grad` for `_grad_ivar()`.")
