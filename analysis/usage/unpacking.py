"""What a `*` or `**` argument holds, where that is certain."""

import ast
from collections.abc import Sequence

from ..program.literals import literal, written_items
from ..program.module import Module, per_module
from ..program.uses import VariableKey, variable_of
from ..values import value_of
from ..values.origins import Origin


def written_members(module: Module, node: ast.AST) -> dict[str | int, ast.expr] | None:
    """The members of a list, a tuple or a dict that is written out here."""
    if (items := written_items(node)) is not None:
        return dict(enumerate(items))
    if isinstance(node, ast.Dict) and all(key and isinstance(literal(key), str) for key in node.keys):
        return {literal(key): value for key, value in zip(node.keys, node.values, strict=True) if key}
    if isinstance(node, ast.Call) and Origin(module, node).callee == "builtins.dict" and not node.args:
        named: dict[str | int, ast.expr] = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
        return named if len(named) == len(node.keywords) else None
    return None


def certain_keys(module: Module, packed: ast.expr) -> list[str | int] | None:
    """The keys or places that the container has, wherever it comes from."""
    sources = value_of(module, packed).origins()
    first, *others = (written_members(*origin) for origin in sources)
    is_alike = first is not None and all(other is not None and other.keys() == first.keys() for other in others)
    if first is not None and is_alike and all(map(_is_never_changed, [Origin(module, packed), *sources])):
        return list(first)
    return None


def _is_never_changed(origin: Origin) -> bool:
    """Whether the variable that holds this container, if one does, is only ever unpacked or returned."""
    module, node = origin.module, origin.node
    parent = module.parent(node)
    if not isinstance(parent, ast.Assign) and not isinstance(node, ast.Name):
        return True
    holders: Sequence[ast.AST] = parent.targets if isinstance(parent, ast.Assign) else [node]
    exposed = _exposed_variables(module)
    return all(isinstance(holder, ast.Name) and variable_of(module, holder) not in exposed for holder in holders)


@per_module
def _exposed_variables(module: Module) -> set[VariableKey]:
    """The variables that are read other than to be unpacked or returned, so that their content may change."""
    exposed = set()
    for use in module.nodes(ast.Name):
        user = module.parent(use)
        is_harmless = isinstance(user, ast.Starred | ast.Return) or (isinstance(user, ast.keyword) and not user.arg)
        if isinstance(use.ctx, ast.Load) and not is_harmless:
            exposed.add(variable_of(module, use))
    return exposed
