"""Which folder's support module each file uses, and how it reaches it without touching `sys.path`."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .....analysis.program.distributions import is_distribution
from .....sources.paths import enclosing_folders
from .....sources.support_marks import RELEASED_STEM
from .file_imports import ImportStatement
from .homes import Access
from .loading import Loading, between
from .module_text import Standing


class Route(NamedTuple):
    folder: Path
    access: Access = Access.BARE
    package: str = ""
    below_line: int = 0


class Routes:
    """A package holds its own module. An application, which is scripts with the packages that they import from beside
    them and no `setup.py`, shares one: inside its only package if every script imports that, and else at its top.
    """

    def __init__(self, loading: Loading, files: Collection[Path], standing: Standing, ceiling: Path | None) -> None:
        """`files` are those being migrated. No module goes above `ceiling`."""
        self._loading, self._standing, self._ceiling = loading, standing, ceiling
        self._files = set(files)
        self._fluid_files: dict[Path, list[Path]] = defaultdict(list)
        self._holders: set[Path] = set()
        for file in files:
            if loading.imports_of(file).names_fluid:
                self._holders.update(file.parents)
                for base in loading.bases[file]:
                    self._fluid_files[base].append(file)
        self._shares_at_top = cache(self._is_shared_at_top)
        self._all_follow = cache(self._can_all_follow)

    def of(self, file: Path) -> Route:
        if file in self._loading.by_path:
            return Route(file.parent, Access.BY_PATH)
        bases = self._loading.bases[file]
        base = max(bases, key=lambda each: len(each.parts))
        if base != file.parent:
            return self._in_package(file, base)
        has_one_base = len(bases) == 1
        if not (has_one_base and self._standing(base)):
            if (route := self._following(file)) and (not has_one_base or self._all_follow(base)):
                return route
            if has_one_base and file not in self._loading.imported and (folder := self._released_above(file)):
                return Route(folder, Access.BY_PATH)
        return Route(base, Access.BARE if has_one_base and not self._may_run_as_module(file) else Access.EITHER)

    def _in_package(self, file: Path, base: Path) -> Route:
        linked = [folder for folder in between(base, file) if self._loading.is_linked(folder)]
        package = linked[-1] if linked else self._top_package(base, file)
        is_bound_here = len(self._loading.bases[file]) == 1 and not linked
        if is_bound_here and not self._standing(package) and self._shares_at_top(base):
            return Route(base)
        if self._ceiling and not package.is_relative_to(self._ceiling):
            package = self._ceiling
        elif not linked and self._loading.may_load_loosely(package, file):
            return self._without_relative_import(file, package, base)
        return Route(package, Access.FROM_PACKAGE, "." * (len(file.parts) - len(package.parts)))

    def _without_relative_import(self, file: Path, package: Path, base: Path) -> Route:
        """A checkout that is itself the package may be installed under another name than its folder's."""
        steps = package.relative_to(base).parts
        has_its_name = self._loading.is_imported_by_name(package) or not is_distribution(package)
        if has_its_name and all(map(str.isidentifier, steps)):
            return Route(package, Access.FROM_PACKAGE, ".".join(steps))
        return Route(file.parent, Access.EITHER)

    def _top_package(self, base: Path, file: Path) -> Path:
        """Other projects may share a namespace package, so a regular one inside it comes first."""
        folders = between(base, file)
        return next(filter(self._loading.is_package, folders), folders[0])

    def _following(self, file: Path) -> Route | None:
        """The way that one of the file's own imports takes, which works wherever the file does."""
        for line, base, target in self._opening_imports(file):
            if base not in file.parents or (self._ceiling and not base.is_relative_to(self._ceiling)):
                continue
            package = self._top_package(base, target) if target.parent != base else None
            if self._shares_at_top(base) and not (package and self._standing(package)):
                return Route(base, below_line=line) if base != file.parent else None
            if package and package in self._holders:
                return Route(package, Access.FROM_PACKAGE, ".".join(package.relative_to(base).parts), line)
        return None

    def _can_all_follow(self, folder: Path) -> bool:
        """If one file needs a module in this folder, its neighbours use that too."""
        own = [file for file in self._fluid_files[folder] if len(self._loading.bases[file]) == 1]
        is_shared = self._shares_at_top(folder)
        return all(self._following(file) if file.parent == folder else not is_shared for file in own)

    def _opening_imports(self, file: Path) -> Iterator[tuple[int, Path, Path]]:
        """The line, base and innermost file of each absolute import that always leads to the same place."""
        for each in self._loading.imports_of(file).imports:
            found = self._loading.found.get((file, each), ())
            if each.is_opening and not each.level and len(found) == 1:
                yield from ((each.line, base, files[-1]) for base, files in found)

    def _is_shared_at_top(self, base: Path) -> bool:
        loading = self._loading
        if is_distribution(base) or loading.is_package(base):
            return False
        if self._ceiling and not base.is_relative_to(self._ceiling):
            return False
        standing = self._standing(base)
        if not self._has_scripts(base):
            return bool(standing and standing.stem.startswith(RELEASED_STEM))
        files = self._fluid_files[base]
        packages = {self._top_package(base, file) for file in files if file.parent != base}
        if standing or len(packages) != 1 or not all(map(loading.is_package, packages)):
            return True

        def imports_package(file: Path) -> bool:
            return any(top == base and packages & {*target.parents} for _, top, target in self._opening_imports(file))

        return not all(imports_package(file) for file in files if file.parent == base)

    def _has_scripts(self, base: Path) -> bool:
        """Whether scripts that are being migrated, and belong to no package, import from this folder above them."""
        for start, process in self._loading.processes.items():
            if start.is_relative_to(base) and base in process.path and not self._loading.is_package(start):
                for script in process.scripts & self._files:
                    found = (self._loading.found.get((script, each), ()) for each in self._written(script))
                    if any(each.base == base for group in found for each in group):
                        return True
        return False

    def _written(self, file: Path) -> tuple[ImportStatement, ...]:
        return self._loading.imports_of(file).imports

    def _may_run_as_module(self, file: Path) -> bool:
        """It imports from above with no path edit, as a file that is run with `python -m` does."""
        found = {each.base for written in self._written(file) for each in self._loading.found.get((file, written), ())}
        is_upward = not found.isdisjoint(file.parents[1:]) and file.parent not in found
        process = self._loading.processes.get(file.parent)
        is_script = bool(process and file in process.scripts) and file.suffix != ".ipynb"
        return is_script and is_upward and not self._loading.imports_of(file).edits_path

    def _released_above(self, file: Path) -> Path | None:
        for folder in enclosing_folders(file.parent):
            standing = self._standing(folder)
            if standing and standing.stem.startswith(RELEASED_STEM):
                return folder
            if folder == self._ceiling or is_distribution(folder) or not os.access(folder, os.W_OK):
                break
        return None
