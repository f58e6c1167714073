"""What a file imports and which side of fluid it uses, and so the mode in which its code runs."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

from ...sources.paths import absolute
from ..dialects import fluid_api
from .module import Module, per_module
from .names import Definition, attribute_access, import_target, lineage, lookup, qualified_name
from .scopes import Scope

Mode = Literal["static", "dygraph"]

_STATIC_ONLY = frozenset(
    [f"fluid.{name}" for name in "data Executor Program program_guard default_main_program embedding".split()]
    + [f"fluid.{name}" for name in "default_startup_program CompiledProgram ParallelExecutor DataFeeder".split()]
    + [f"fluid.layers.{name}" for name in "data fc conv2d conv3d conv2d_transpose batch_norm layer_norm".split()]
    + [f"fluid.layers.{name}" for name in "embedding py_reader While Switch dynamic_lstm dynamic_gru".split()]
)
_DYGRAPH_PREFIXES = ("fluid.dygraph.", "paddle.disable_static")
_EITHER_MODE = frozenset({"fluid.dygraph.ParallelEnv"})


@dataclass(frozen=True)
class Outline:
    imports: frozenset[Path]
    """The project's modules that it imports."""
    fluid_names: frozenset[str]
    modes: frozenset[Mode]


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
    return found


def outline_of(module: Module) -> Outline:
    outlines = module.project.outlines
    if module.path not in outlines:
        targets = set(_import_targets(module))
        names = {*external_names(module).values(), *(target for target in targets if isinstance(target, str))}
        outlines[module.path] = Outline(
            imports=frozenset(target for target in targets if isinstance(target, Path) and target.suffix == ".py"),
            fluid_names=frozenset(filter(fluid_api.is_fluid, names)),
            modes=frozenset(_own_modes(module)),
        )
    return outlines[module.path]


def reachable_outlines(module: Module) -> Iterator[Outline]:
    """The outlines of this file and of all that it imports, directly or not."""
    seen, pending = {module.path}, [outline_of(module)]
    while pending:
        outline = pending.pop()
        yield outline
        for path in sorted(outline.imports - seen):
            seen.add(path)
            if path in module.project.outlines:
                pending.append(module.project.outlines[path])
            elif imported := module.project.imported(path):
                pending.append(outline_of(imported))


def importers_of(module: Module) -> list[Path]:
    return module.project.import_graph.importers(absolute(module.path))


@per_module
def dependents_of(module: Module) -> list[Path]:
    """This file, then all that import it, directly or not; the nearest first."""
    return module.project.import_graph.dependents([absolute(module.path)])


@per_module
def reaches_fluid(module: Module) -> bool:
    return any(outline.fluid_names for outline in reachable_outlines(module))


@per_module
def reachable_modes(module: Module) -> frozenset[Mode]:
    return frozenset(mode for outline in reachable_outlines(module) for mode in outline.modes)


def mode_at(module: Module, node: ast.AST) -> Mode | None:
    """The mode that this code is written for; None when it shows no sign of one, or signs of both."""
    in_layer = False
    for ancestor in module.ancestors(node):
        if isinstance(ancestor, ast.With):
            calls = (item.context_expr for item in ancestor.items)
            entered = {qualified_name(module, call.func) for call in calls if isinstance(call, ast.Call)}
            if entered & {"fluid.dygraph.guard", "fluid.program_guard"}:
                return "dygraph" if "fluid.dygraph.guard" in entered else "static"
        elif isinstance(ancestor, ast.ClassDef):
            in_layer = in_layer or "fluid.dygraph.Layer" in lineage(Definition(module, ancestor))
    modes = outline_of(module).modes or reachable_modes(module)
    if in_layer:
        modes |= {"dygraph"}
    return next(iter(modes)) if len(modes) == 1 else None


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


def _own_modes(module: Module) -> Iterator[Mode]:
    used = external_names(module)
    if any(name in _STATIC_ONLY and not _only_seeds(module, node) for node, name in used.items()):
        yield "static"
    if any(name.startswith(_DYGRAPH_PREFIXES) and name not in _EITHER_MODE for name in used.values()):
        yield "dygraph"


def _only_seeds(module: Module, callee: ast.AST) -> bool:
    """Dygraph code, too, sets `default_main_program().random_seed`."""
    user = module.parent(module.parent(callee) or callee)
    return isinstance(user, ast.Attribute) and user.attr == "random_seed"


def _import_targets(module: Module) -> Iterator[str | Path | None]:
    for plain in module.nodes(ast.Import):
        for alias in plain.names:
            parts = alias.name.split(".")
            yield from (import_target(module, ".".join(parts[: count + 1])) for count in range(len(parts)))
    for statement in module.nodes(ast.ImportFrom):
        package = statement.module or ""
        yield import_target(module, package, statement.level)
        for alias in statement.names:
            yield import_target(module, f"{package}.{alias.name}".lstrip("."), statement.level)
