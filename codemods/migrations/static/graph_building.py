"""What running a statement does with fluid, through the project's functions and imports."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from ....analysis import fluid_api
from ....analysis.module import Module
from ....analysis.names import Definition, find_method, import_target, qualified_name, resolve
from ....analysis.origins import called_definition, origins
from ....analysis.outline import reachable_modes, reaches_fluid
from ....analysis.project import Project
from ....analysis.scopes import Function
from ....sources.paths import absolute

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


def is_main_block(statement: ast.AST) -> bool:
    """Whether this is `if __name__ == "__main__":`, written either way round."""
    if not isinstance(statement, ast.If) or not isinstance(statement.test, ast.Compare):
        return False
    sides = {ast.unparse(side) for side in (statement.test.left, *statement.test.comparators)}
    return sides == {"__name__", "'__main__'"} and not isinstance(statement.test.ops[0], ast.NotEq)


def fluid_calls(module: Module, statements: Iterable[ast.stmt]) -> Iterator[str]:
    """The fluid APIs that these statements may call outside any `dygraph.guard`."""
    seen: set[ast.AST] = set()
    pending: list[tuple[Module, ast.AST]] = [(module, statement) for statement in statements]
    while pending:
        home, node = pending.pop()
        if isinstance(node, Function | ast.Lambda):
            for decorator in (resolve(home, name) for name in getattr(node, "decorator_list", ())):
                if isinstance(decorator, Definition) and decorator.node not in seen:
                    seen.add(decorator.node)
                    pending += [(decorator.module, statement) for statement in decorator.node.body]
            continue
        if isinstance(node, ast.With) and any(_is_dygraph_guard(home, item.context_expr) for item in node.items):
            yield "fluid.dygraph.guard"
            continue
        pending += [(home, child) for child in ast.iter_child_nodes(node)]
        if not isinstance(node, ast.Call):
            continue
        if fluid_api.is_fluid(name := qualified_name(home, node.func) or ""):
            yield name
        for called in _called_functions(home, node):
            if called.node not in seen:
                seen.add(called.node)
                pending += [(called.module, statement) for statement in called.node.body]


def builds_graph(module: Module, statement: ast.stmt) -> bool:
    """Whether running a top-level statement needs static mode."""
    if is_main_block(statement):
        return False
    if any(_import_builds_graph(module.project, path) for path in imported_paths(module, statement)):
        return True
    return needs_static_mode(module, fluid_calls(module, [statement]))


def needs_static_mode(module: Module, calls: Iterable[str]) -> bool:
    """An operation that works in either mode built a graph, unless the code may have switched to dygraph."""
    return any(
        name in _GRAPH_APIS or (name.startswith(_EITHER_MODE_PREFIXES) and "dygraph" not in reachable_modes(module))
        for name in calls
    )


def may_be_imported(module: Module) -> bool:
    """Whether the file is in a package, or is named in an import of a file beside or above it."""
    if not module.project.roots:
        return False
    return (absolute(module.path).parent / "__init__.py").is_file() or bool(nearby_importers(module))


def nearby_importers(module: Module) -> list[Path]:
    """The files beside or just above this one that name it in an import."""
    project, path = module.project, absolute(module.path)
    if not project.roots:
        return []
    folders = [path.parent] if path.parent in project.roots else [path.parent, path.parent.parent]
    return [other for folder in folders for other in project.importers(folder, path.stem) if other != path]


def _is_dygraph_guard(module: Module, entered: ast.expr) -> bool:
    return isinstance(entered, ast.Call) and qualified_name(module, entered.func) == "fluid.dygraph.guard"


def _called_functions(module: Module, call: ast.Call) -> Iterator[Definition]:
    called = called_definition(module, call)
    if called and isinstance(called.node, ast.ClassDef):
        called = find_method(called, "__init__")
    if called:
        yield called
    elif isinstance(call.func, ast.Attribute) and not isinstance(resolve(module, call.func.value), str):
        for origin in origins(module, call.func.value, guess=True):
            owner = resolve(origin.module, origin.node.func) if isinstance(origin.node, ast.Call) else None
            is_class = isinstance(owner, Definition) and isinstance(owner.node, ast.ClassDef)
            if is_class and isinstance(owner, Definition) and (method := find_method(owner, call.func.attr)):
                yield method


def imported_paths(module: Module, statement: ast.stmt) -> Iterator[Path]:
    """The project's files that a top-level statement imports, also inside `try` and `if`."""
    for node in ast.walk(statement) if isinstance(statement, ast.Try | ast.If | ast.With) else [statement]:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package, level = getattr(node, "module", None), getattr(node, "level", 0)
        for alias in node.names:
            parts = ".".join(filter(None, [package, alias.name])).split(".")
            for count in range(len(parts)):
                target = import_target(module, ".".join(parts[: count + 1]), level)
                if isinstance(target, Path) and target.suffix == ".py":
                    yield target


def _import_builds_graph(project: Project, path: Path) -> bool:
    """Not recursive, so that the answer does not depend on where an import cycle was entered."""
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
