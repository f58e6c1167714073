"""What running a statement does with fluid, through the project's functions and imports."""

import ast
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ..dialects import fluid_api
from ..program.modes import guarded_mode, may_be_called_in_dygraph, mode_at, needs_static_mode
from ..program.module import Module, per_module
from ..program.names import Definition, resolve
from ..program.outline import api_uses, reachable_apis
from ..program.project import Project
from ..program.scopes import Function
from ..program.scripts import imported_paths, is_main_block
from ..values.callers import invoked


def fluid_calls(module: Module, statements: Iterable[ast.stmt]) -> Iterator[str]:
    """The fluid APIs that these statements may call outside any `dygraph.guard`, and that itself."""
    names = (api_uses(home).get(call.func, "") for home, call in calls_run_by(module, statements))
    return filter(fluid_api.is_fluid, names)


def calls_run_by(module: Module, nodes: Iterable[ast.AST]) -> Iterator[tuple[Module, ast.Call]]:
    """Also through the project's functions. Of a block in a `dygraph.guard`, only the guard."""
    entered: set[ast.AST] = set()
    pending: list[tuple[Module, ast.AST]] = [(module, node) for node in nodes]

    def enter(functions: Iterable[object]) -> None:
        for function in functions:
            if isinstance(function, Definition) and function.node not in entered:
                entered.add(function.node)
                pending.extend((function.module, statement) for statement in function.node.body)

    while pending:
        home, node = pending.pop()
        if isinstance(node, Function):  # Defining a function runs only its decorators.
            enter(resolve(home, decorator) for decorator in node.decorator_list)
        elif isinstance(node, ast.With) and guarded_mode(home, node) == "dygraph":
            for entered_by in (item.context_expr for item in node.items):
                if isinstance(entered_by, ast.Call) and api_uses(home).get(entered_by.func) == "fluid.dygraph.guard":
                    yield home, entered_by
        elif not isinstance(node, ast.Lambda):
            pending.extend((home, child) for child in ast.iter_child_nodes(node))
        if isinstance(node, ast.Call):
            yield home, node
            enter(invoked(home, node))


def builds_graph(module: Module, statement: ast.stmt) -> bool:
    """Whether running a top-level statement needs static mode."""
    if is_main_block(statement):
        return False
    if any(_import_builds_graph(module.project, path) for path in imported_paths(module, statement)):
        return True
    return needs_static_mode(module, fluid_calls(module, [statement]))


def may_run_in_dygraph(module: Module, node: ast.AST) -> bool:
    """Whether the code is dygraph's, or is a function of inputs alone that a `dygraph.guard` elsewhere may call."""
    if mode_at(module, node) == "dygraph":
        return True
    function = next((outer for outer in module.ancestors(node) if isinstance(outer, Function)), None)
    return function is not None and _may_be_called_in_dygraph(module, function)


@per_module
def _may_be_called_in_dygraph(module: Module, function: Function) -> bool:
    return may_be_called_in_dygraph(module, fluid_calls(module, function.body))


def _import_builds_graph(project: Project, path: Path) -> bool:
    """Whether importing the file does. A plain search, so the answer does not depend on where a cycle is entered."""
    harmless: set[Path] = project.fact("imports that build no graph", set)
    seen, pending = {path}, [path]
    while pending:
        current = pending.pop()
        if current not in harmless:
            builds, imported = project.fact((_import_effects, current), partial(_import_effects, project, current))
            if builds:
                return True
            pending += imported - seen
            seen |= imported
    harmless |= seen
    return False


def _import_effects(project: Project, path: Path) -> tuple[bool, frozenset[Path]]:
    """Whether a file's own top level builds a graph, and the files that it imports there."""
    module = project.imported(path)
    if not module or not reachable_apis(module):
        return False, frozenset()
    statements = [statement for statement in module.tree.body if not is_main_block(statement)]
    imported = frozenset(found for statement in statements for found in imported_paths(module, statement))
    return needs_static_mode(module, fluid_calls(module, statements)), imported
