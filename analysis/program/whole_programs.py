"""The scripts that a file is part of, where all their code is in sight."""

import ast
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ...sources.paths import absolute
from ...sources.support_marks import is_support_module
from .calls import calls_named
from .distributions import is_distributed
from .import_graph import WELL_KNOWN
from .module import Module, per_module
from .names import import_target
from .nearby_files import top_package
from .outline import dependents_of, importers_of, mentions, other_dependents_of, reachable_paths, related_paths
from .scripts import acts_as_script, is_main_block, may_be_imported, may_start_process

_PLAIN_PACKAGES = WELL_KNOWN - {"importlib", "imp", "runpy", "pkgutil"}
"""They run no model, and load no code that the imports do not show."""
_LOADERS = ("__import__", "import_module", "spec_from_file_location", "load_source")
_OUTSIDE = _PLAIN_PACKAGES | {"fluid"}


@per_module
def has_only_seen_users(module: Module) -> bool:
    """Whether the file is a script or serves scripts, and no library or notebook offers it to others."""
    if not may_be_imported(module):
        return may_start_process(module)
    return not _is_offered(module) and any(map(_is_script, users_of(module)))


def is_only_run(module: Module) -> bool:
    """Whether it is a script that nothing imports. Many folders of scripts have an `__init__.py` that nothing needs."""
    return may_start_process(module) and not importers_of(module) and has_only_seen_users(module)


@per_module
def scripts_running(module: Module) -> list[Module]:
    """Each script that is or imports this file. Empty if code that is out of sight may share a process with it."""
    if module.source.is_notebook or (may_be_imported(module) and _is_offered(module)):
        return []
    users = users_of(module)
    if not all(_is_script(user) or importers_of(user) for user in users):
        return []
    scripts = list(filter(_is_script, users))
    return scripts if all(map(_is_closed, scripts)) else []


def may_be_of_project(name: str) -> bool:
    """For a name from an import that was not found nearby, and that `sys.path` may lead to a file of the project."""
    return name.partition(".")[0] not in _OUTSIDE


def files_of(script: Module, mentioning: str) -> Iterator[Module]:
    """Each of the user's files in a script that has this text, once."""
    others = (path for path in other_files(script) if script.project.mentions(path, mentioning))
    return filter(None, (script if mentions(script, mentioning) else None, *map(script.project.imported, others)))


def files_maybe_loaded(module: Module, *words: str) -> Iterator[Module]:
    """Those with one of the words that a program of this file may import by a computed name, as it does plug-ins."""
    project = module.project
    paths = (path for path in _paths_maybe_loaded(module) if project.mentions(path, *words))
    return filter(None, (project.imported(path) for path in paths if not is_support_module(path)))


@per_module
def _paths_maybe_loaded(module: Module) -> list[Path]:
    project, folder = module.project, absolute(module.path).parent
    if not any(project.may_call(path, loader) for path in related_paths(module) for loader in _LOADERS):
        return []
    return project.import_graph.files_below(top_package(folder) or folder)


def program_mentions(script: Module, *words: str) -> bool:
    in_others = (script.project.mentions(path, *words) for path in other_files(script))
    return any(mentions(script, word) for word in words) or any(in_others)


@per_module
def other_files(script: Module) -> list[Path]:
    """Without a support module, so that an earlier run changes no answer."""
    own = absolute(script.path)
    return [path for path in reachable_paths(script) if path != own and not is_support_module(path)]


def users_of(module: Module) -> list[Module]:
    """This file, then all that import it, directly or not."""
    return [module, *filter(None, map(module.project.imported, other_dependents_of(module)))]


def _is_offered(module: Module) -> bool:
    """Whether a notebook or an installable library is, or imports, this file."""
    return any(
        path.suffix != ".py" or module.project.fact((is_distributed, path), partial(is_distributed, path))
        for path in dependents_of(module)
    )


def _is_script(module: Module) -> bool:
    return bool(module.tree.body) and (any(map(is_main_block, module.tree.body)) or acts_as_script(module))


@per_module
def _is_closed(script: Module) -> bool:
    return not any(map(_runs_unseen_code, files_of(script, "import")))


@per_module
def _runs_unseen_code(module: Module) -> bool:
    loads = (call for name in ("__import__", "exec", "eval") for call in calls_named(module, name))
    if any(isinstance(call.func, ast.Name) for call in loads):
        return True
    targets = [import_target(module, alias.name) for each in module.nodes(ast.Import) for alias in each.names]
    targets += [import_target(module, each.module or "", each.level) for each in module.nodes(ast.ImportFrom)]
    return any(target is None or (isinstance(target, str) and may_be_of_project(target)) for target in targets)
