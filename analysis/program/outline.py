"""What a file imports, what imports it, and which of Paddle's names it uses."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from operator import attrgetter
from pathlib import Path

from ...sources.paths import absolute
from ..dialects import fluid_api
from ..dialects.successors import PREDECESSORS
from .import_graph import packages_entered
from .module import Module, per_module
from .names import attribute_access, import_target, lookup, qualified_name
from .nearby_files import top_package
from .project import Project
from .scopes import Scope
from .stand_ins import STAND_IN, stood_in_for


@dataclass(frozen=True)
class Outline:
    imports: frozenset[Path]
    """The project's modules that it imports."""
    libraries: frozenset[str]
    """The top names of all else that it imports."""
    fluid_names: frozenset[str]
    apis: frozenset[str]
    """What it reads of Paddle, by fluid's names where fluid had one. Migrating the file changes little in this."""
    awaits_importers: bool
    """An earlier run migrated it, but not all the files that import it."""


@per_module
def external_names(module: Module) -> dict[ast.expr, str]:
    """Each longest dotted name that is read and means something of Paddle's, with its canonical name."""
    found: dict[ast.expr, str] = {}
    may_lead_to_paddle = cache(partial(_may_lead_to_paddle, module))
    for name in module.nodes(ast.Name):
        if isinstance(name.ctx, ast.Load) and may_lead_to_paddle(module.scope(name), name.id):
            node = _longest_access(module, name)
            if (meaning := qualified_name(module, node)) and fluid_api.is_paddle(meaning):
                found[node] = meaning
    for call in filter(stood_in_for, module.nodes(ast.Call) if STAND_IN in module.text else ()):
        node = _longest_access(module, call)
        found[node] = str(qualified_name(module, node))
    return found


@per_module
def api_uses(module: Module) -> dict[ast.expr, str]:
    """As `external_names`, but a modern name or a helper counts as the fluid API that it succeeds."""
    uses = {**external_names(module), **module.project.helpers_named_in(module)}

    def in_fluid(name: str) -> str:
        """`paddle.add` builds no graph, as `layers.elementwise_add` did, unless it was migrated from that."""
        old = PREDECESSORS.get(name, name)
        is_for_either_mode = old.startswith("fluid.layers.") and not name.startswith(("paddle.static.", "support."))
        return name if is_for_either_mode and not module.partial_run else old

    return {node: in_fluid(name) for node, name in uses.items()}


def outline_of(module: Module) -> Outline:
    outlines = module.project.outlines
    if module.path not in outlines:
        targets = set(_import_targets(module))
        names = {*external_names(module).values(), *(target for target in targets if isinstance(target, str))}
        tops = {target.partition(".")[0] for target in targets if isinstance(target, str)}
        outlines[module.path] = Outline(
            imports=frozenset(target for target in targets if isinstance(target, Path) and target.suffix == ".py"),
            libraries=frozenset(top for top in tops if isinstance(import_target(module, top), str)),
            fluid_names=frozenset(filter(fluid_api.is_fluid, names)),
            apis=frozenset(name for node, name in api_uses(module).items() if not _only_seeds(module, node, name)),
            awaits_importers=bool(module.partial_run),
        )
    return outlines[module.path]


def reachable_outlines(module: Module) -> Iterator[Outline]:
    """The outlines of this file and of all that it imports, directly or not, in no order."""
    seen, pending = {module.path}, [outline_of(module)]
    while pending:
        outline = pending.pop()
        yield outline
        pending += filter(None, (_outline_at(module, path) for path in outline.imports - seen))
        seen |= outline.imports


def importers_of(module: Module) -> list[Path]:
    return module.project.import_graph.importers(absolute(module.path))


@per_module
def dependents_of(module: Module) -> list[Path]:
    """This file, then all that import it, directly or not; the nearest first."""
    return module.project.import_graph.dependents([absolute(module.path)])


def other_dependents_of(module: Module) -> list[Path]:
    """All that import this file, directly or not. None are known where a text is migrated without its project."""
    return dependents_of(module)[1:]


@per_module
def related_paths(module: Module) -> list[Path]:
    """The files of each program that this one is part of."""
    return module.project.import_graph.dependencies(dependents_of(module))


def package_mates(project: Project, path: Path) -> list[Path]:
    """The files of its top package; none for a loose file."""
    top = top_package(path.parent) if project.roots else None
    return project.fact((package_mates, top), partial(project.import_graph.files_below, top)) if top else []


def other_related_paths(module: Module) -> list[Path]:
    return related_paths(module)[1:]


@per_module
def reaches_fluid(module: Module) -> bool:
    """Whether the file is written for fluid: it, or what it imports, uses fluid or did before a partial run."""
    return any(outline.fluid_names or outline.awaits_importers for outline in reachable_outlines(module))


def reaches_fluid_names(module: Module) -> bool:
    return any(outline.fluid_names for outline in reachable_outlines(module))


@per_module
def reachable_apis(module: Module) -> frozenset[str]:
    return frozenset().union(*(outline.apis for outline in reachable_outlines(module)))


@per_module
def reachable_fluid_apis(module: Module) -> frozenset[str]:
    """As `reachable_apis`, but a modern name counts only where an earlier run wrote it."""
    names = (each.apis if each.awaits_importers else each.fluid_names for each in reachable_outlines(module))
    return frozenset().union(*names)


@per_module
def reachable_paths(module: Module) -> list[Path]:
    return sorted({path for outline in reachable_outlines(module) for path in outline.imports}, key=attrgetter("parts"))


def reachable_modules(module: Module, mentioning: str) -> Iterator[Module]:
    """This file and the project's files that it imports, directly or not, if their text has this in it."""
    if mentions(module, mentioning):
        yield module
    for path in reachable_paths(module):
        if module.project.mentions(path, mentioning) and (imported := module.project.imported(path)):
            yield imported


@per_module
def mentions(module: Module, text: str) -> bool:
    return text in module.text


def _outline_at(module: Module, path: Path) -> Outline | None:
    if path in module.project.outlines:
        return module.project.outlines[path]
    imported = module.project.imported(path)
    return outline_of(imported) if imported else None


def _longest_access(module: Module, node: ast.expr) -> ast.expr:
    """The whole of `a.b.c`, given its `a`."""
    while isinstance(parent := module.parent(node), ast.expr):
        access = attribute_access(module, parent)
        is_read = not isinstance(parent, ast.Attribute) or isinstance(parent.ctx, ast.Load)
        if not access or access[0] is not node or not is_read:
            break
        node = parent
    return node


def _may_lead_to_paddle(module: Module, scope: Scope, name: str) -> bool:
    symbol = lookup(module, scope, name)
    return isinstance(symbol, Path) or (isinstance(symbol, str) and fluid_api.is_paddle(symbol))


def _only_seeds(module: Module, callee: ast.AST, name: str) -> bool:
    """Dygraph code, too, sets `default_main_program().random_seed`."""
    user = module.parent(module.parent(callee) or callee)
    return name.endswith("_program") and isinstance(user, ast.Attribute) and user.attr == "random_seed"


def _import_targets(module: Module) -> Iterator[str | Path | None]:
    for plain in module.nodes(ast.Import):
        for alias in plain.names:
            parts = alias.name.split(".")
            yield from (import_target(module, ".".join(parts[: count + 1])) for count in range(len(parts)))
    for statement in module.nodes(ast.ImportFrom):
        package = statement.module or ""
        yield (target := import_target(module, package, statement.level))
        if isinstance(target, Path):
            yield from packages_entered(absolute(module.path), package, target)
        for alias in statement.names:
            yield import_target(module, f"{package}.{alias.name}".lstrip("."), statement.level)
