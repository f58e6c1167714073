"""Makes the new code import its own modules, also through an entry of `sys.path` that leads to the original's."""

from __future__ import annotations

import os
import sys
from importlib import machinery
from typing import Any

from ..plan import Plan
from .mirror import is_below, mirrored, unmirrored

_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
)


class _Finder:
    """Looks in several folders in turn."""

    def __init__(self, folders: list[str]) -> None:
        self._finders = [machinery.FileFinder(folder, *_LOADERS) for folder in folders]

    def find_spec(self, name: str, target: Any = None) -> Any:
        specs = [spec for spec in (finder.find_spec(name, target) for finder in self._finders) if spec]
        return next((spec for spec in specs if spec.loader), next(iter(specs), None))

    def invalidate_caches(self) -> None:
        for finder in self._finders:
            finder.invalidate_caches()


def redirect_imports(plan: Plan) -> None:
    def find_elsewhere(entry: str) -> Any:
        folder = os.path.realpath(unmirrored(plan.mirror, os.path.abspath(entry)))
        twin = _twin_of(folder, plan)
        if twin and os.path.isdir(twin):
            return _Finder([mirrored(plan.mirror, each) for each in (twin, folder)])
        is_outside = plan.mirror and not is_below(os.path.realpath(entry), plan.scratch)
        if is_outside and any(is_below(file, folder) for file in plan.rewritten):
            return machinery.FileFinder(mirrored(plan.mirror, folder), *_LOADERS)
        raise ImportError(entry)

    sys.path_hooks.insert(0, find_elsewhere)
    sys.path_importer_cache.clear()


def _twin_of(folder: str, plan: Plan) -> str | None:
    """One tree may lie inside the other."""
    if plan.trees is None:
        return None
    original, own = plan.trees
    if not is_below(folder, original) or (is_below(folder, own) and is_below(own, original)):
        return None
    return os.path.normpath(os.path.join(own, os.path.relpath(folder, original)))
