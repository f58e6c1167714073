"""What the code around a site shows about its operands, and about the use of its result."""

import ast
from collections import defaultdict

from ....analysis.dialects import fluid_api
from ....analysis.program.module import Module, per_module
from ....analysis.program.outline import outline_of
from ....analysis.program.scopes import Scope
from ....analysis.tensor_facts import TensorFacts, tensor_facts
from ..engine import Site, library


def likely(site: Site, name: str) -> TensorFacts:
    """Evidence about an operand, including what callers pass. It may only choose between forms that are each safe."""
    node = site[name]
    return tensor_facts(site.module, node, guess=True) if node else TensorFacts()


def may_hold_tensors(site: Site) -> bool:
    """Whether a rule that is not about a fluid name should look here: in fluid code, but not in a copied helper."""
    module = site.module
    if not outline_of(module).fluid_names:
        return False
    return not _is_helper_name(getattr(module.scope(site.node).node, "name", ""))


def is_helper_call(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and _is_helper_name(node.func.id)


def _is_helper_name(name: str) -> bool:
    return name.startswith("_") and name[1:] in library.parts()


def user_of(module: Module, node: ast.AST) -> ast.AST | None:
    """The node that takes this value: its parent, or the call if it is passed by keyword."""
    parent = module.parent(node)
    return module.parent(parent) if isinstance(parent, ast.keyword) else parent


def namesakes(module: Module, node: ast.AST) -> list[ast.Name]:
    """Every mention of this variable in its scope; none if the node is not a name."""
    if not isinstance(node, ast.Name):
        return []
    return _mentions(module)[module.scope(node), node.id]


@per_module
def _mentions(module: Module) -> dict[tuple[Scope, str], list[ast.Name]]:
    mentions: dict[tuple[Scope, str], list[ast.Name]] = defaultdict(list)
    for name in module.nodes(ast.Name):
        mentions[module.scope(name), name.id].append(name)
    return mentions


def arguments_by_name(callee: str, call: ast.Call) -> dict[str, ast.expr]:
    """The arguments that are written in a call of a fluid API, even if the call does not fit its signature."""
    signature = fluid_api.signature(callee)
    arguments = dict(zip(signature.positional if signature else (), call.args, strict=False))
    arguments.update((keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg)
    return arguments


def is_first_result_unused(site: Site) -> bool:
    """Whether the first of a call's two results is thrown away, by `_` or by a subscript."""
    match site.module.parent(site.node):
        case ast.Subscript(slice=ast.Constant(value=1)):
            return True
        case ast.Assign(targets=[ast.Tuple(elts=[ast.Name(id="_"), _]) | ast.List(elts=[ast.Name(id="_"), _])]):
            return True
    return False


def gets_own_stop_gradient(site: Site) -> bool:
    """Whether the result gets a name whose `stop_gradient` is set, so that it must be a tensor of its own."""
    module = site.module

    def flagged() -> set[tuple[object, str]]:
        stores = (node for node in module.nodes(ast.Attribute) if node.attr == "stop_gradient")
        return {(module.scope(node), ast.unparse(node.value)) for node in stores if isinstance(node.ctx, ast.Store)}

    parent = module.parent(site.node)
    targets = parent.targets if isinstance(parent, ast.Assign) else []
    return any((module.scope(name), ast.unparse(name)) in module.fact("flagged", flagged) for name in targets)
