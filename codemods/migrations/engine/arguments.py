"""A call's arguments by parameter name, also where they are unpacked from something certain."""

import ast
from dataclasses import dataclass

from ....analysis.module import Module
from ....analysis.origins import Origin, literal, origins
from ....analysis.signatures import BindingError, Signature


class UncertainUnpacking(BindingError):
    pass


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
        positional += (
            [item for _, item in _unpack(module, value.value)] if isinstance(value, ast.Starred) else [Argument(value)]
        )
    for keyword in call.keywords:
        if keyword.arg:
            keywords.append((keyword.arg, Argument(keyword.value)))
        else:
            keywords += [(str(key), item) for key, item in _unpack(module, keyword.value)]
    return signature.bind(positional, keywords)


def _unpack(module: Module, packed: ast.expr) -> list[tuple[str | int, Argument]]:
    if (items := _written_items(Origin(module, packed))) is not None:
        return [(key, Argument(value)) for key, value in items.items()]
    sources = origins(module, packed)
    first, *others = (_written_items(origin) for origin in sources)
    is_certain = first is not None and all(other is not None and set(other) == set(first) for other in others)
    if (
        first is None
        or not is_certain
        or not all(_is_never_changed(origin) for origin in [Origin(module, packed), *sources])
    ):
        raise UncertainUnpacking(f"what `{ast.unparse(packed)[:40]}` holds is not certain")
    return [(key, Argument(packed, key)) for key in first]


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
    holders = parent.targets if isinstance(parent, ast.Assign) else [node] if isinstance(node, ast.Name) else []
    if not all(isinstance(holder, ast.Name) for holder in holders):
        return False
    names = {(module.scope(holder).owner(holder.id), holder.id) for holder in holders if isinstance(holder, ast.Name)}
    spellings = {name for _, name in names}
    for use in module.nodes(ast.Name) if names else ():
        if use.id in spellings and isinstance(use.ctx, ast.Load) and (module.scope(use).owner(use.id), use.id) in names:
            user = module.parent(use)
            if not (isinstance(user, ast.Starred | ast.Return) or (isinstance(user, ast.keyword) and not user.arg)):
                return False
    return True
