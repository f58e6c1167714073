"""Pieces of template that several families of tensor operations share."""

import ast

from ....analysis.outline import outline_of
from ....analysis.tensor_facts import TensorFacts, tensor_facts
from ..engine import UNKNOWN, Call, Site, library

_PLAIN_ACTIVATIONS = {"relu": "F.relu", "sigmoid": "F.sigmoid", "tanh": "paddle.tanh", "softmax": "F.softmax"}


def likely(site: Site, name: str) -> TensorFacts:
    """Evidence about an operand, including what this file passes to its own functions."""
    node = site[name]
    return tensor_facts(site.module, node, guess=True) if node else TensorFacts()


def with_activation(call: Call, template: str) -> str:
    """The template, followed by the call's `act`."""
    act = call.literal("act")
    if act is None:
        return template
    if act is not UNKNOWN and act in _PLAIN_ACTIVATIONS:
        return f"{_PLAIN_ACTIVATIONS[act]}({template})"
    return f"helpers.activate_by_name({template}, act)"


def stored_in(call: Call, name: str, template: str) -> str:
    """The template, with its value written into the tensor that an argument such as `out` gives."""
    return template if call.literal(name) is None else f"paddle.assign({template}, {name})"


def is_result_unused(call: Call, index: int) -> bool:
    """Whether one of the call's two results is thrown away, by `_` or by a subscript."""
    parent = call.module.parent(call.node)
    if isinstance(parent, ast.Subscript):
        return isinstance(parent.slice, ast.Constant) and parent.slice.value == 1 - index
    if not isinstance(parent, ast.Assign) or len(parent.targets) > 1:
        return False
    targets = getattr(parent.targets[0], "elts", ())
    return len(targets) == 2 and getattr(targets[index], "id", "") == "_"


def is_flagged_later(site: Site) -> bool:
    """Whether the result gets a name whose `stop_gradient` is set, so that it must be a tensor of its own."""
    module = site.module

    def flagged() -> set[tuple[object, str]]:
        stores = (node for node in module.nodes(ast.Attribute) if node.attr == "stop_gradient")
        return {(module.scope(node), ast.unparse(node.value)) for node in stores if isinstance(node.ctx, ast.Store)}

    parent = module.parent(site.node)
    targets = parent.targets if isinstance(parent, ast.Assign) else []
    return any((module.scope(name), ast.unparse(name)) in module.fact("flagged", flagged) for name in targets)


def may_hold_tensors(site: Site) -> bool:
    """Whether a rule that is not about a fluid name should look here: in fluid code, but not in a copied helper."""
    module = site.module
    if not outline_of(module).fluid_names:
        return False
    return not is_helper_name(getattr(module.scope(site.node).node, "name", ""))


def is_helper_call(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and is_helper_name(node.func.id)


def is_helper_name(name: str) -> bool:
    return name.startswith("_") and name[1:] in library.parts()
