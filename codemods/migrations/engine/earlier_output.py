"""Recognising the library's code where an earlier run delivered it: pasted into a file, or in a support module."""

import ast
from collections import defaultdict
from functools import cache
from pathlib import Path

from ....analysis.program import names
from ....analysis.program.module import Module, per_module
from ....sources.paths import absolute
from ....sources.support_marks import is_support_module, is_support_name
from ... import library


def library_part(module: Module, node: ast.AST | None) -> str | None:
    """The part that an expression names or calls, under its name in the library."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute) and support_module_named(module, node.value):
        part = library.parts().get(node.attr)
        return part.name if part and not part.private_name else None  # That resolves to Paddle's own name.
    symbol = names.resolve(module, node) if isinstance(node, ast.Name | ast.Attribute) else None
    if isinstance(symbol, names.Definition):
        home, name = symbol.module, symbol.node.name
        if _is_support(module, home.path):
            return name if name in library.parts() else None
        return pasted_parts(home).get(symbol.node)
    if isinstance(symbol, names.Variable) and symbol.scope is symbol.module.index.globals:
        return pasted_parts(symbol.module).get(symbol.module.statement(symbol.bindings[0]))
    return None


def support_module_named(module: Module, node: ast.expr) -> Path | None:
    """The support module that a name is bound to."""
    return support_module_at(module, names.resolve(module, node)) if isinstance(node, ast.Name) else None


def support_module_at(module: Module, symbol: names.Symbol | None) -> Path | None:
    if isinstance(symbol, str) and is_support_name(symbol):  # Found through `sys.path`, above the files of this run.
        above = (folder / f"{symbol}.py" for folder in absolute(module.path).parents)
        return next((path for path in above if _is_support(module, path)), None)
    return symbol if isinstance(symbol, Path) and _is_support(module, symbol) else None


@per_module
def pasted_parts(module: Module) -> dict[ast.AST, str]:
    """The top-level statements that are copies of parts, whatever they are called and however their code was edited."""
    found: dict[ast.AST, str] = {}
    for statement in module.tree.body:
        if alike := _parts_by_mark().get(_mark(statement)):
            # A few parts share a docstring.
            found[statement] = max(alike, key=lambda name: name in getattr(statement, "name", ""))
    return found


@per_module
def _is_support(module: Module, path: Path) -> bool:
    return is_support_module(path)


@cache
def _parts_by_mark() -> dict[object, list[str]]:
    found: dict[object, list[str]] = defaultdict(list)
    for part in library.parts().values():
        if part.is_pastable:
            found[_mark(ast.parse(part.text).body[0])].append(part.name)
    return dict(found)


def _mark(statement: ast.stmt) -> object:
    """What a copy shares with its part: a definition's summary, or a constant's name and value."""
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            return type(statement), (ast.get_docstring(statement) or "").partition("\n")[0]
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if name.lstrip("_") in library.parts():
            return name.lstrip("_"), ast.dump(value)
    return None
