"""A call's arguments by parameter name, also where they are unpacked from something certain."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from ....analysis.dialects.signatures import BindingError, Signature
from ....analysis.origins import Origin, literal, origins
from ....analysis.program.module import Module, per_module
from ....analysis.program.scopes import Scope


class UncertainUnpacking(BindingError):
    """What a `*` or `**` argument holds cannot be seen."""


@dataclass(frozen=True)
class Argument:
    node: ast.expr
    """What the call evaluates."""
    key: str | int | None = None
    """The item of `node`, when that is unpacked with * or **."""
    is_synthetic: bool = False
    """The node is not in the file: it is fluid's default, or a wrapper's parameter."""


def bind_arguments(module: Module, call: ast.Call, signature: Signature) -> dict[str, Argument]:
    positional: list[Argument] = []
    keywords: list[tuple[str, Argument]] = []
    for value in call.args:
        if isinstance(value, ast.Starred):
            positional += _unpack(module, value.value).values()
        else:
            positional.append(Argument(value))
    for keyword in call.keywords:
        if keyword.arg:
            keywords.append((keyword.arg, Argument(keyword.value)))
        else:
            keywords += [(str(key), item) for key, item in _unpack(module, keyword.value).items()]
    return signature.bind(positional, keywords)


def _unpack(module: Module, packed: ast.expr) -> dict[str | int, Argument]:
    if (items := _written_items(Origin(module, packed))) is not None:
        return {key: Argument(value) for key, value in items.items()}
    sources = origins(module, packed)
    first, *others = (_written_items(origin) for origin in sources)
    if (
        first is not None
        and all(other is not None and other.keys() == first.keys() for other in others)
        and all(map(_is_never_changed, [Origin(module, packed), *sources]))
    ):
        return {key: Argument(packed, key) for key in first}
    raise UncertainUnpacking(f"what `{ast.unparse(packed)[:40]}` holds is not certain")


def _written_items(origin: Origin) -> dict[str | int, ast.expr] | None:
    node = origin.node
    if isinstance(node, ast.List | ast.Tuple) and not any(isinstance(item, ast.Starred) for item in node.elts):
        return dict(enumerate(node.elts))
    if isinstance(node, ast.Dict) and all(key and isinstance(literal(key), str) for key in node.keys):
        return {literal(key): value for key, value in zip(node.keys, node.values, strict=True) if key}
    if isinstance(node, ast.Call) and origin.callee == "builtins.dict" and not node.args:
        named: dict[str | int, ast.expr] = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
        return named if len(named) == len(node.keywords) else None
    return None


def _is_never_changed(origin: Origin) -> bool:
    """Whether the variable that holds this container, if one does, is only ever unpacked or returned."""
    module, node = origin.module, origin.node
    parent = module.parent(node)
    if not isinstance(parent, ast.Assign) and not isinstance(node, ast.Name):
        return True
    holders: Sequence[ast.AST] = parent.targets if isinstance(parent, ast.Assign) else [node]
    exposed = _exposed_variables(module)
    return all(isinstance(holder, ast.Name) and _variable(module, holder) not in exposed for holder in holders)


@per_module
def _exposed_variables(module: Module) -> set[tuple[Scope | None, str]]:
    """The variables that are read other than to be unpacked or returned, so that their content may change."""
    exposed = set()
    for use in module.nodes(ast.Name):
        user = module.parent(use)
        is_harmless = isinstance(user, ast.Starred | ast.Return) or (isinstance(user, ast.keyword) and not user.arg)
        if isinstance(use.ctx, ast.Load) and not is_harmless:
            exposed.add(_variable(module, use))
    return exposed


def _variable(module: Module, name: ast.Name) -> tuple[Scope | None, str]:
    return module.scope(name).owner(name.id), name.id
