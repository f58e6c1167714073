"""What other files take from a module, and whether a run sees them all."""

import ast
from collections.abc import Iterator
from pathlib import Path

from ...sources.paths import absolute
from ..dialects import fluid_api
from . import names
from .module import Module, per_module
from .outline import importers_of, other_dependents_of, outline_of, package_mates, reaches_fluid_names
from .scopes import bound_name
from .scripts import imported_paths, is_in_package, may_start_process


@per_module
def dependents_left_out(module: Module) -> list[Path]:
    """The files that import this one, directly or not, and are no part of the run."""
    return [path for path in other_dependents_of(module) if not module.project.covers(path)]


def fluid_imports_left_out(module: Module) -> dict[ast.stmt, Path]:
    """The statements that import a file which needs fluid and is no part of the run."""
    project = module.project
    if not project.roots or all(map(project.covers, outline_of(module).imports)):
        return {}
    return {
        statement: path
        for statement in module.imports()
        for path in imported_paths(module, statement)
        if not project.covers(path) and (imported := project.imported(path)) and reaches_fluid_names(imported)
    }


def leaves_out_fluid_of_package(module: Module) -> bool:
    project = module.project
    left_out = (path for path in package_mates(project, absolute(module.path)) if not project.covers(path))
    mentioning = (project.imported(path) for path in left_out if project.mentions(path, "fluid"))
    return any(outline_of(each).fluid_names for each in mentioning if each)


def fluid_names_taken(module: Module, by: list[Path]) -> dict[str, str]:
    """The module's names for parts of fluid that these files take from some module of the project."""
    taken = {name for path in by if (taker := module.project.imported(path)) for name in _names_taken(taker)}
    meanings = {name: names.lookup(module, module.index.globals, name) for name in sorted(taken)}
    return {name: meaning for name, meaning in meanings.items() if isinstance(meaning, str) and _is_fluid(meaning)}


def hands_on(module: Module, alias: ast.alias) -> bool:
    """Whether an import of fluid's names makes them part of a package's interface."""
    symbol = names.imported_symbol(module, alias)
    if not _is_fluid(symbol) or names.exported_names(module) or module.scope(alias) is not module.index.globals:
        return False
    name = bound_name(alias)
    if name == "*":
        return _is_package_interface(module, frozenset())
    is_api = not name.startswith("_") and not fluid_api.is_module(str(symbol))
    return is_api and module.path.name == "__init__.py" and name not in _names_read(module)


def offers_alias(module: Module, target: ast.Name) -> bool:
    """Whether `name = fluid.x` is part of a library's interface. A short name for a module that it uses is not."""
    is_public = module.scope(target) is module.index.globals and not target.id.startswith("_")
    if not is_public or not is_in_package(module):
        return False
    if not fluid_api.is_module(str(names.lookup(module, module.index.globals, target.id))):
        return True
    taken = fluid_names_taken(module, by=importers_of(module))
    return target.id not in _names_read(module) and target.id not in taken and not has_script_in_sight(module)


def has_script_in_sight(module: Module) -> bool:
    """Whether a program of the run imports it, so that it may be no library."""
    project = module.project
    dependents = map(project.imported, filter(project.covers, other_dependents_of(module)))
    return any(may_start_process(each) for each in dependents if each)


def _is_package_interface(module: Module, seen: frozenset[Path]) -> bool:
    """Whether it is an `__init__.py`, or one takes all its names by star imports."""
    path = absolute(module.path)
    if path.name == "__init__.py":
        return True
    if path in seen or not is_in_package(module):
        return False
    importers = (each for each in star_importers(module) if not names.exported_names(each))
    return any(_is_package_interface(importer, seen | {path}) for importer in importers)


def star_importers(module: Module) -> Iterator[Module]:
    """The files that take all its names."""
    project, path = module.project, absolute(module.path)
    mentioning = (each for each in importers_of(module) if project.mentions(each, "import *"))
    for importer in filter(None, map(project.imported, mentioning)):
        if any(names.imported_symbol(importer, each.names[0]) == path for each in importer.index.globals.star_imports):
            yield importer


@per_module
def _names_read(module: Module) -> frozenset[str]:
    return frozenset(node.id for node in module.nodes(ast.Name) if isinstance(node.ctx, ast.Load))


@per_module
def _names_taken(module: Module) -> frozenset[str]:
    """By `from other import name`, as `other.name`, or through a star import."""
    top = module.index.globals
    taken = {
        alias.name
        for statement in module.nodes(ast.ImportFrom)
        if isinstance(names.import_target(module, statement.module or "", statement.level), Path)
        for alias in statement.names
    }
    taken |= {node.attr for node in module.nodes(ast.Attribute) if isinstance(names.resolve(module, node.value), Path)}
    return frozenset(taken | (_names_read(module) - top.bindings.keys() if top.star_imports else set()))


def _is_fluid(symbol: object) -> bool:
    return isinstance(symbol, str) and fluid_api.is_fluid(symbol)
