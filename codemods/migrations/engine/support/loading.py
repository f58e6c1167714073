"""The ways in which each file of a project is loaded.

A file's *base* is the entry of `sys.path` that it is found from: its own folder for a script or a loose module, and
the folder above its top package otherwise. A file may have several, and a new import in it must work from each.
Where the code leaves a doubt, this errs towards more bases.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from .....analysis.program.distributions import is_distribution
from .....analysis.program.import_graph import LIBRARIES
from .....analysis.program.project import module_at
from .....sources.paths import enclosing_folders
from .file_imports import ImportStatement, folders_named_in, read_imports

_STEPS_TO_A_NAMESAKE = 3


class ImportTarget(NamedTuple):
    """Where an import leads: the files that it runs, outermost first."""

    base: Path
    files: tuple[Path, ...]


class LoadingProcess:
    """All that is loaded by the programs that start in one folder."""

    def __init__(self, start: Path) -> None:
        #: The folders on `sys.path`: those that the code puts there, and all that its imports lead to.
        self.given_path = {start: None}
        self.path = {start}
        self.loads: set[tuple[Path, Path]] = set()
        self.scripts: set[Path] = set()


class Loading:
    def __init__(self, files: Collection[Path], roots: Collection[Path]) -> None:
        """`roots` are the folders that the user named, or that hold the files which they named."""
        self.imports_of = cache(read_imports)
        self.bases: dict[Path, set[Path]] = defaultdict(set)
        self.found: dict[tuple[Path, ImportStatement], set[ImportTarget]] = defaultdict(set)
        self.processes: dict[Path, LoadingProcess] = {}
        self.imported: set[Path] = set()
        #: Those that may be loaded by their path, with no help from `sys.path`.
        self.by_path: set[Path] = set()
        self._importing_bases: dict[Path, set[Path]] = defaultdict(set)
        self._files, self._roots = sorted(files), roots
        self._module_at = cache(module_at)
        self._holds = cache(lambda folder, name: bool(module_at(folder / name)))
        self._search = cache(self._search_afresh)
        self._enclosing = cache(lambda folder: list(enclosing_folders(folder)))
        self._script_folders: set[Path] = set()
        self._namesakes: dict[str, list[Path]] = defaultdict(list)
        for file in self._files:
            self._namesakes[file.parent.name if file.stem == "__init__" else file.stem].append(file)
        self._load_scripts()
        self._script_folders = self._find_script_folders()
        self._load_packages()
        self._load_the_rest()
        self._load_unseen()

    def is_package(self, folder: Path) -> bool:
        """Many folders of scripts have an `__init__.py` that nothing needs. Those are no packages."""
        return self._module_at(folder) == folder / "__init__.py" and folder not in self._script_folders

    def is_linked(self, path: Path) -> bool:
        """Whether a symbolic link leads to this file or folder, which has other neighbours there."""
        return os.path.realpath(path) in self._link_targets

    def may_load_loosely(self, package: Path, file: Path) -> bool:
        """Whether a library that loads files by their paths may so load this one of its own, outside its package."""
        is_plain_module = not self.imports_of(file).package_depth and file.stem != "__init__"
        return is_plain_module and package in self._folders_with_loader

    def is_imported_by_name(self, package: Path) -> bool:
        return bool(self._importing_bases[package])

    @cached_property
    def _folders_with_loader(self) -> set[Path]:
        facts = ((file, self.imports_of(file)) for file in self._files)
        loaders = (file for file, each in facts if each.loads_by_path or each.imports_from_anywhere)
        return {folder for file in loaders for folder in file.parents}

    @cached_property
    def _link_targets(self) -> set[str]:
        folders = {folder for file in self._files for folder in self._folders_above(file.parent)}
        return {os.path.realpath(entry) for folder in folders for entry in folder.glob("*") if os.path.islink(entry)}

    def _load_scripts(self) -> None:
        for file in self._files:
            for each in self.imports_of(file).imports:
                found = self._find(file, each, Path(file.anchor), self.imports_of(file).path_entries)
                self.imported.update(other for other in (found.files if found else ()) if other != file)
                if found and not each.level:
                    for folder in between(found.base, found.files[-1]):
                        self._importing_bases[folder].add(found.base)
        for file in self._files:
            facts = self.imports_of(file)
            is_run = facts.is_entry or file.stem == "__main__" or (facts.acts and file not in self.imported)
            if is_run and not facts.package_depth and file.stem != "__init__":
                self._load(file, file.parent).scripts.add(file)

    def _find_script_folders(self) -> set[Path]:
        searched = {each.base for (_, written), found in self.found.items() if not written.level for each in found}
        packages: set[Path] = set()
        for file in {*self._files, *self.bases}:
            packages.update(file.parents[: self.imports_of(file).package_depth])
            packages.update(folder for base in self.bases.get(file, ()) for folder in between(base, file))
        unused = (folder for folder in searched - packages if not self.imports_of(folder / "__init__.py").imports)
        return {folder for folder in unused if not is_distribution(folder.parent)}

    def _load_packages(self) -> None:
        """Users may import any module of a package, also one that the project only runs."""
        for file in self._files:
            depth = self.imports_of(file).package_depth
            base = file.parents[min(depth, len(file.parents) - 1)]
            while self.is_package(base) and base != base.parent:
                base = base.parent
            if base != file.parent and self.bases[file] <= {file.parent} and file.suffix != ".ipynb":
                # A package may stand in a namespace package, which only the imports of it show.
                for each in sorted(self._importing_bases[between(base, file)[0]] or {base}):
                    self._load(file, each)

    def _load_the_rest(self) -> None:
        """They are loaded like their neighbours, through `importlib` or by files that are not in sight."""
        neighbours: dict[Path, set[Path]] = defaultdict(set)
        for file, bases in self.bases.items():
            neighbours[file.parent] |= bases
        for file in sorted(self._files, key=lambda file: file in self.imported):
            if not self.bases[file]:
                folder = file.parent
                for base in sorted(neighbours[folder] or {folder, folder if folder in self._roots else folder.parent}):
                    self._load(file, base)

    def _load_unseen(self) -> None:
        """A program that picks modules as it runs may pick any that nothing imports, or any in a folder it names."""
        for start, process in list(self.processes.items()):
            files = {file for file, _ in process.loads}
            by_path = any(self.imports_of(file).loads_by_path for file in files)
            if not (by_path or any(self.imports_of(file).imports_from_anywhere for file in files)):
                continue
            if not process.scripts or self.is_package(start):  # See `may_load_loosely`.
                continue
            reach = process.path.difference(start.parents)  # What is above may hold many other projects.
            named = {folder for file in files for folder in folders_named_in(file, start)}
            for file in self._files:
                facts = self.imports_of(file)
                is_unused = not (file in self.imported or facts.is_entry or reach.isdisjoint(file.parents))
                if (is_unused or file.parent in named) and not facts.package_depth and file.stem != "__init__":
                    if not by_path:
                        self._load(file, file.parent, process)
                    elif is_unused and file.parent != start:
                        self.by_path.add(file)

    def _load(self, start: Path, base: Path, within: LoadingProcess | None = None) -> LoadingProcess:
        process = within or self.processes.setdefault(base, LoadingProcess(base))
        process.path.add(base)
        pending = [(start, base)]
        while pending:
            file, base = load = pending.pop()
            if load in process.loads:
                continue
            process.loads.add(load)
            self.bases[file].add(base)
            facts = self.imports_of(file)
            process.given_path.update(dict.fromkeys(facts.path_entries))
            process.path.update(facts.path_entries)
            for each in facts.imports:
                if found := self._find(file, each, base, [*process.given_path, base]):
                    self.found[file, each].add(found)
                    process.path.add(found.base)
                    pending += [(other, found.base) for other in found.files]
        return process

    def _find(self, file: Path, written: ImportStatement, base: Path, path: Collection[Path]) -> ImportTarget | None:
        """Programs in many folders may import one library, which is searched once for all of them."""
        top = written.module.partition(".")[0]
        holders = () if written.level else tuple(folder for folder in path if self._holds(folder, top))
        return self._search(file, written, base, holders)

    def _search_afresh(
        self, file: Path, written: ImportStatement, base: Path, path: tuple[Path, ...]
    ) -> ImportTarget | None:
        if written.level:
            if written.level > len(between(base, file)):
                return None
            return ImportTarget(base, self._run_by(file.parents[written.level - 1], written))
        top = written.module.partition(".")[0]
        if top in LIBRARIES or top in sys.stdlib_module_names:
            return None
        for folder in self._search_order(file, written, path):
            if self._holds(folder, top) and self._module_at(folder.joinpath(*written.module.split("."))):
                files = self._run_by(folder, written)
                if files and files != (file,):
                    return ImportTarget(folder, files)
        return None

    def _search_order(self, file: Path, written: ImportStatement, path: Collection[Path]) -> Iterator[Path]:
        """What is not on the known path must still be found somehow: from above, or else as the nearest namesake."""
        yield from path
        yield from self._folders_above(file.parent)
        steps = written.module.split(".")
        namesakes = self._namesakes.get(steps[-1], [])
        for other in sorted(namesakes, key=lambda other: -len(os.path.commonprefix([other.parts, file.parts]))):
            depth = len(steps) - (other.stem != "__init__")
            if depth < len(other.parents):
                folder = other.parents[depth]
                is_near = len(set(file.parents) ^ {folder, *folder.parents}) <= _STEPS_TO_A_NAMESAKE
                # To a library, a module deep inside itself is less likely than another library of that name.
                if self.imports_of(file).edits_path or (is_near and not self.is_package(folder)):
                    yield folder

    def _folders_above(self, folder: Path) -> Iterator[Path]:
        for each in self._enclosing(folder):
            yield each
            if not (self.is_package(each) or any(each.is_relative_to(root) for root in self._roots)):
                break

    def _run_by(self, folder: Path, written: ImportStatement) -> tuple[Path, ...]:
        modules = []
        for step in filter(None, written.module.split(".")):
            folder /= step
            modules.append(self._module_at(folder))
        if not modules or (modules[-1] and modules[-1].name in ("__init__.py", folder.name)):
            modules += [self._module_at(folder / name) for name in written.names]
        return tuple(module for module in modules if module and module.suffix == ".py")


def between(base: Path, file: Path) -> list[Path]:
    """The folders below the base that hold the file, outermost first."""
    return list(reversed(file.parents[: max(len(file.parts) - len(base.parts) - 1, 0)]))
