"""The support modules of one run: a home for each file, under names that no two of them share."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from .....analysis.dialects.context import Target
from .....analysis.program.distributions import packaging_text
from .....analysis.program.import_graph import LIBRARIES
from .....analysis.program.nearby_files import importers_above
from .....analysis.program.project import Project
from .....sources.glances import text_of
from .....sources.paths import absolute, enclosing_folders
from .....sources.support_marks import STEM
from ....editing.fresh_names import numbered
from .file_imports import may_load_unseen
from .homes import Access, SupportHome
from .loading import Loading
from .module_text import SupportNeeds, standing_module, wrapper_renames
from .routes import Routes


class SupportPlan:
    """Files are migrated in parallel, each with its `home`. `settled` then names those that must be migrated again."""

    def __init__(
        self, project: Project, files: Sequence[Path], target: Target, *, pastes: bool | None, ceiling: Path | None
    ) -> None:
        """`pastes` is None for a file that stands alone: it pastes unless its project already has a support module."""
        self._files = [absolute(file) for file in files]
        self._standing = cache(partial(standing_module, target=target))
        self._path_in = cache(lambda folder: self._standing(folder) or _free_path(folder))
        self._homes: dict[Path, SupportHome] = {}
        above = (folder for file in self._files for folder in enclosing_folders(file.parent))
        if target == "2.6" and (pastes or (pastes is None and not any(map(self._standing, above)))):
            return
        graph = project.import_graph
        sources = [file for file in graph.dependencies(self._files) if project.mentions(file, "paddle", "fluid")]
        related = set(graph.dependents(sources))
        loaders = graph.dependents(filter(may_load_unseen, self._files)) if related else ()
        outside = (file for root in set(project.roots) for file in importers_above(root))
        self._loading = Loading({*related, *loaders, *outside}, project.roots)
        own = [file for file in self._files if file in related]
        routes = Routes(self._loading, own, self._standing, ceiling)
        for file in own:
            folder, access, package, below_line = routes.of(file)
            standing = self._standing(folder)
            is_cut_off = file in self._loading.by_path or self._loading.is_linked(file)
            is_pasted = is_cut_off or (not standing if pastes is None else pastes)
            self._homes[file] = SupportHome(self._path_in(folder), access, package, below_line, is_pasted)

    def home(self, file: Path) -> SupportHome:
        """A file that shows no sign of Paddle, or is not on disk, stands alone."""
        folder = absolute(file).parent
        return self._homes.get(absolute(file)) or SupportHome(self._path_in(folder), pastes=True)

    def settled(self, needs: Mapping[Path, SupportNeeds]) -> dict[Path, SupportHome]:
        """New homes for the files whose module or wrappers would have another's name."""
        planned = {absolute(file) for file in needs}.intersection(self._homes)
        moved = self._renamed_modules(planned) if planned else {}
        by_module: dict[Path, list[SupportNeeds]] = defaultdict(list)
        for each in needs.values():
            by_module[each.path].append(each)
        renames = {path: wrapper_renames(path, group) for path, group in by_module.items()}
        homes = {}
        for file, each in needs.items():
            if each.path in moved or renames[each.path].keys() & set(each.wrappers):
                home = self.home(file)
                homes[file] = replace(home, path=moved.get(home.path, home.path), wrapper_names=renames[each.path])
        return homes

    def _renamed_modules(self, users: Collection[Path]) -> dict[Path, Path]:
        """Of two modules that could be taken for each other, the later one is named after its folder."""
        rivals = self._rivals(users)
        new = {self._homes[file].path for file in users if not os.path.lexists(self._homes[file].path)}
        migrated = {file.parent for file in self._files}
        given: dict[Path, str] = {}
        moved = {}

        def is_taken(stem: str, folder: Path) -> bool:
            if folder in given:
                return given[folder] == stem
            # Fluid code that this run leaves alone may get its module later.
            is_pending = stem == STEM and folder not in migrated and _holds_fluid(folder)
            return is_pending or _exists(folder, stem)

        for path in sorted(new, key=lambda path: (len(path.parts), len(rivals[path.parent]), path)):
            folder, others = path.parent, rivals[path.parent]
            known = [other for other in others if other]
            if None in others or is_listed_by_module(folder) or any(is_taken(path.stem, other) for other in known):
                stem = f"{STEM}_{re.sub(r'[^a-z0-9]+', '_', folder.name.lower()).strip('_')}".rstrip("_")
                stems = (each for each in numbered(stem) if each != path.stem and not _exists(folder, each))
                free = next(each for each in stems if not any(is_taken(each, other) for other in known))
                moved[path] = folder / f"{free}.py"
            given[folder] = moved.get(path, path).stem
        return moved

    def _rivals(self, users: Collection[Path]) -> dict[Path, set[Path | None]]:
        """For each home, the folders whose module of the same name could be found instead. None is one out of sight."""
        rivals: dict[Path, set[Path | None]] = defaultdict(set)
        pairs: set[tuple[Path, Path]] = set()
        for process in self._loading.processes.values():
            for file, base in process.loads:
                home = self._homes[file] if file in users else None
                if not home or home.access is Access.FROM_PACKAGE:
                    continue
                if home.access is not Access.EITHER or base == file.parent:  # It is imported by its bare name.
                    pairs.update((home.path.parent, other) for other in process.path)
        for file in users:
            folder = self._homes[file].path.parent
            starting = [file, *filter(os.path.isfile, [folder / "__init__.py"])]
            for source in self._star_sources(starting):
                if source is None:
                    rivals[folder].add(None)
                elif source in users:
                    pairs.add((folder, self._homes[source].path.parent))
                elif not source.is_relative_to(folder) and _names_support(source, is_pending=source not in self._homes):
                    rivals[folder].add(None)
        for one, other in pairs:
            if one != other:
                rivals[one].add(other)
                rivals[other].add(one)
        return rivals

    def _star_sources(self, files: list[Path]) -> Iterator[Path | None]:
        """`from x import *` also brings the name of x's support module. None is a library that is not in sight."""
        seen = set(files)
        for file in files:  # It grows meanwhile.
            for each in self._loading.imports_of(file).imports:
                if each.names != ("*",):
                    continue
                found = {each.files[-1] for each in self._loading.found.get((file, each), ()) if each.files}
                top = each.module.partition(".")[0]
                if not (found or each.level or top in LIBRARIES or top in sys.stdlib_module_names):
                    yield None
                for source in sorted(found - seen):
                    if "\n__all__" not in text_of(source):
                        seen.add(source)
                        files.append(source)
                        yield source


def is_listed_by_module(folder: Path) -> bool:
    """Whether the folder's loose modules are installed one by one, beside those of every other distribution."""
    return bool(re.search(r"\bpy[_-]modules\s*=\s*(?!\[\])", packaging_text(folder)))


def _names_support(file: Path, *, is_pending: bool) -> bool:
    text = text_of(file)
    return STEM in text or (is_pending and "fluid" in text)


def _holds_fluid(folder: Path) -> bool:
    return any("fluid" in text_of(file) for file in folder.glob("*.py"))


def _exists(folder: Path, stem: str) -> bool:
    return os.path.lexists(folder / stem) or os.path.lexists(folder / f"{stem}.py")


def _free_path(folder: Path) -> Path:
    return folder / f"{next(each for each in numbered(STEM) if not _exists(folder, each))}.py"
