"""How to write `fluid.layers.assign` and the like with the names that a file has."""

import ast
from collections.abc import Iterator

from ....analysis.program import names
from ....analysis.program.module import Module
from ....analysis.program.scopes import Scope, position

FALLBACK_IMPORT = "import paddle.fluid as fluid"


def fluid_name(module: Module, api: str, near: ast.AST | None) -> str | None:
    """An expression for `fluid.<api>` at a node, or else just below the file's first imports."""
    home, function = api.split(".")
    called = getattr(near, "func", None)
    if isinstance(called, ast.Attribute) and names.qualified_name(module, called.value) == f"fluid.{home}":
        return f"{module.code(called.value)}.{function}"
    scope = module.scope(near) if near else module.index.globals
    meanings = {name: names.lookup(module, scope, name) for name in _candidates(module, scope, api, near)}
    ways = {
        f"fluid.{api}": "",
        f"fluid.{home}": f".{function}",
        "fluid": f".{api}",
        "paddle": f".fluid.{api}",
    }
    for meaning, rest in ways.items():
        for name, symbol in meanings.items():
            if symbol == meaning:
                return name + rest
    return None


def _candidates(module: Module, scope: Scope, api: str, near: ast.AST | None) -> Iterator[str]:
    """The names that imports have bound by the time the node runs."""
    holder: Scope | None = scope
    while holder:
        for name, bindings in holder.bindings.items():
            is_early = near is None or holder is not scope or position(bindings[0]) < position(near)
            if isinstance(bindings[0], ast.alias) and is_early:
                yield name
        holder = holder.parent
    if module.index.globals.star_imports:
        yield from (*reversed(api.split(".")), "fluid")
