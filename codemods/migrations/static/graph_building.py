"""What running a statement does with fluid, through the project's functions and imports."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from ....analysis.dialects import fluid_api
from ....analysis.origins import called_definition, origins
from ....analysis.program.module import Module
from ....analysis.program.names import Definition, find_method, qualified_name, resolve
from ....analysis.program.outline import reachable_modes, reaches_fluid
from ....analysis.program.project import Project
from ....analysis.program.scopes import Function
from .script_layout import imported_paths, is_main_block

_GRAPH_APIS = frozenset(
    fluid_api.canonical(f"fluid.{name}")
    for name in """data layers.data embedding program_guard layers.py_reader layers.fc
    layers.conv2d layers.batch_norm layers.embedding layers.While layers.Switch io.load_inference_model""".split()
)
_EITHER_MODE_PREFIXES = ("fluid.layers.", "fluid.nets.")


@dataclass
class _Memory:
    """What is known of a project's files. It outlives their parsed modules."""

    import_effects: dict[Path, tuple[bool, frozenset[Path]]] = field(default_factory=dict)
    harmless: set[Path] = field(default_factory=set)
    """The files that build no graph when they are imported, directly or not."""


_MEMORIES: WeakKeyDictionary[Project, _Memory] = WeakKeyDictionary()


def _memory(project: Project) -> _Memory:
    return _MEMORIES.setdefault(project, _Memory())


def fluid_calls(module: Module, statements: Iterable[ast.stmt]) -> Iterator[str]:
    """The fluid APIs that these statements may call outside any `dygraph.guard`."""
    entered: set[ast.AST] = set()
    pending: list[tuple[Module, ast.AST]] = [(module, statement) for statement in statements]

    def enter(functions: Iterable[object]) -> None:
        for function in functions:
            if isinstance(function, Definition) and function.node not in entered:
                entered.add(function.node)
                pending.extend((function.module, statement) for statement in function.node.body)

    while pending:
        home, node = pending.pop()
        if isinstance(node, Function):  # Defining a function runs only its decorators.
            enter(resolve(home, decorator) for decorator in node.decorator_list)
        elif isinstance(node, ast.With) and any(_is_dygraph_guard(home, item.context_expr) for item in node.items):
            yield "fluid.dygraph.guard"
        elif not isinstance(node, ast.Lambda):
            pending.extend((home, child) for child in ast.iter_child_nodes(node))
        if isinstance(node, ast.Call):
            if fluid_api.is_fluid(name := qualified_name(home, node.func) or ""):
                yield name
            enter(_called_functions(home, node))


def builds_graph(module: Module, statement: ast.stmt) -> bool:
    """Whether running a top-level statement needs static mode."""
    if is_main_block(statement):
        return False
    if any(_import_builds_graph(module.project, path) for path in imported_paths(module, statement)):
        return True
    return needs_static_mode(module, fluid_calls(module, [statement]))


def needs_static_mode(module: Module, calls: Iterable[str]) -> bool:
    """Whether these calls build a graph. One that suits either mode does, unless dygraph code is within reach."""
    return any(
        name in _GRAPH_APIS or (name.startswith(_EITHER_MODE_PREFIXES) and "dygraph" not in reachable_modes(module))
        for name in calls
    )


def _is_dygraph_guard(module: Module, entered: ast.expr) -> bool:
    return isinstance(entered, ast.Call) and qualified_name(module, entered.func) == "fluid.dygraph.guard"


def _called_functions(module: Module, call: ast.Call) -> Iterator[Definition]:
    """The project's function or constructor that is called; or the method, on each class that may have made `self`."""
    called = called_definition(module, call)
    if called and isinstance(called.node, ast.ClassDef):
        called = find_method(called, "__init__")
    if called:
        yield called
    elif isinstance(call.func, ast.Attribute) and not isinstance(resolve(module, call.func.value), str):
        for origin in origins(module, call.func.value, guess=True):
            owner = resolve(origin.module, origin.node.func) if isinstance(origin.node, ast.Call) else None
            if not isinstance(owner, Definition) or not isinstance(owner.node, ast.ClassDef):
                continue
            if method := find_method(owner, call.func.attr):
                yield method


def _import_builds_graph(project: Project, path: Path) -> bool:
    """Whether importing the file does. A plain search, so the answer does not depend on where a cycle is entered."""
    harmless = _memory(project).harmless
    seen, pending = {path}, [path]
    while pending:
        current = pending.pop()
        if current not in harmless:
            builds, imported = _import_effects(project, current)
            if builds:
                return True
            pending += imported - seen
            seen |= imported
    harmless |= seen
    return False


def _import_effects(project: Project, path: Path) -> tuple[bool, frozenset[Path]]:
    """Whether a file's own top level builds a graph, and the files that it imports there."""
    known = _memory(project).import_effects
    if path not in known:
        known[path] = False, frozenset()
        if (module := project.imported(path)) and reaches_fluid(module):
            statements = [statement for statement in module.tree.body if not is_main_block(statement)]
            imported = frozenset(found for statement in statements for found in imported_paths(module, statement))
            known[path] = needs_static_mode(module, fluid_calls(module, statements)), imported
    return known[path]
