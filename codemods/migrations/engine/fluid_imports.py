"""Removing the imports and aliases of fluid that nothing needs any more."""

import ast
from collections.abc import Callable, Collection
from copy import copy

from ....analysis.dialects import fluid_api
from ....analysis.program import names
from ....analysis.program.module import Module
from ....analysis.program.outline import external_names
from ....analysis.program.scopes import Function, bound_name, position
from ...editing.editor import Editor
from ...editing.imports import Import, remove_names
from ...editing.lines import is_elif


def alias_statements(module: Module) -> dict[ast.expr, ast.Assign]:
    """Statements like `L = fluid.layers`, by their value. Uses of the alias are rewritten, so they can go."""
    exported = names.exported_names(module)
    found: dict[ast.expr, ast.Assign] = {}
    for statement in module.nodes(ast.Assign):
        target = statement.targets[0]
        if not isinstance(target, ast.Name) or statement.value not in external_names(module):
            continue
        if _is_fluid(names.lookup(module, module.scope(target), target.id)) and target.id not in exported:
            found[statement.value] = statement
    return found


def remove_fluid_imports(
    editor: Editor,
    left: Collection[ast.expr],
    aliases: dict[ast.expr, ast.Assign],
    keep: Callable[[ast.alias], bool],
    is_suppressed: Callable[[ast.AST], bool],
) -> None:
    """`left` holds the fluid names that stay in the code; `keep` is asked about each name that could go."""
    module = editor.module
    needed: dict[str, list[ast.expr]] = {}
    for use in left:
        needed.setdefault(_root(module, use), []).append(use)
    for value, statement in reversed(aliases.items()):
        if _root(module, statement.targets[0]) in needed:
            needed.setdefault(_root(module, value), []).append(value)
        else:
            editor.remove(statement)

    def can_go(statement: Import, alias: ast.alias) -> bool:
        name = bound_name(alias)
        if name not in needed:
            return not keep(alias)
        if name in names.exported_names(module) or any(map(is_suppressed, [alias, *needed[name]])):
            return False
        return _move_to_uses(editor, statement, alias, needed[name])

    for node in module.imports():
        imported = [alias for alias in node.names if _imports_fluid(module, alias)]
        if imported and imported[0].name == "*":
            _narrow_star_import(editor, node, set(needed))
        elif unused := [alias for alias in imported if can_go(node, alias)]:
            remove_names(editor, node, unused)


def _move_to_uses(editor: Editor, statement: Import, alias: ast.alias, uses: list[ast.expr]) -> bool:
    """Import fluid only before the lines that await a person, so that all other code already runs."""
    module, name = editor.module, bound_name(alias)
    if (
        module.parent(statement) is not module.tree
        or name == "paddle"
        or module.index.globals.bindings[name] != [alias]
    ):
        return False
    places = sorted(filter(None, (_avoidable_statement(module, use) for use in uses)), key=position)
    if len(places) < len(uses) or any(module.scope(use).owner(name) is not module.index.globals for use in uses):
        return False
    if any(name in scope.declared for scope in module.index.opened_by.values()):
        return False
    alone = copy(statement)
    alone.names = [alias]
    first_of_each_block = {id(module.block(place)): place for place in reversed(places)}
    for place in first_of_each_block.values():
        editor.insert_before(place, ast.unparse(alone))
    return True


def _avoidable_statement(module: Module, node: ast.expr) -> ast.stmt | None:
    """The nearest statement before which another can be put, in a function or in a branch of the top level."""
    for each in module.ancestors(node):
        if not isinstance(each, ast.stmt) or is_elif(module, each):
            continue
        scope = module.scope(each)
        if isinstance(scope.node, Function):
            return each
        if scope is module.index.globals and module.enclosing(each, ast.If):
            return each
    return None


def _imports_fluid(module: Module, alias: ast.alias) -> bool:
    if isinstance(module.parent(alias), ast.Import):
        return alias.name.startswith("paddle.") and _is_fluid(fluid_api.canonical(alias.name))
    return _is_fluid(names.imported_symbol(module, alias))


def _narrow_star_import(editor: Editor, statement: Import, needed: set[str]) -> None:
    """Name what is still used, so that the import no longer hides builtins that new code calls."""
    exports = fluid_api.star_exports(str(names.imported_symbol(editor.module, statement.names[0])))
    if used := sorted(needed & exports):
        editor.replace_statement(statement, f"from {getattr(statement, 'module', '')} import {', '.join(used)}")
    else:
        editor.remove(statement)


def _is_fluid(symbol: object) -> bool:
    return isinstance(symbol, str) and fluid_api.is_fluid(symbol)


def _root(module: Module, node: ast.expr) -> str:
    while access := names.attribute_access(module, node):
        node = access[0]
    return node.id if isinstance(node, ast.Name) else ""
