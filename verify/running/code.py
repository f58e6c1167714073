"""One version of the user's code: its files as they will run, and the places in them that a person knows."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from ...sources.changes import Change
from ...sources.discovery import belongs_to_a_tool
from ...sources.errors import SourceError
from ...sources.paths import shortest
from ...sources.source import Source, read_source, source_from_bytes
from ...sources.source_map import LineKind, SourceMap
from ...sources.syntax import parse
from ..verdict import Place
from .by_hand import helpers_by_content
from .entries import Entry
from .imports import files_of, imported_files, real, started_files

_MAX_FOLLOWED_IMPORTS = 2000
_MAX_FOLDERS = 5000


class UserCode:
    def __init__(self, entry: Entry, changes: Iterable[Change] = (), base: "UserCode | None" = None) -> None:
        """`base` is the code that this was rewritten from: by unfluid's `changes`, or else by hand.

        Changes without a `base` are never written, so places are given in the files on disk.
        """
        self.entry = entry
        self.script = real(entry.path)
        self.changes = {real(change.path): change for change in changes}
        self.base = base
        #: Where it is started.
        self.folder = self._usual_folder()
        #: The top of its tree. For a migration by hand: what is left of its path without the end that both share.
        self.root = self.script.parent
        if base and not self.changes:
            self._place_beside(base)
        self._sources: dict[Path, Source] = {}
        self._helpers: dict[Path, list[range]] = {}

    def _usual_folder(self) -> Path:
        """Programs name their data relative to where they are started, as the user would start them from here."""
        if self.entry.module_root:
            return self.entry.module_root
        here = real(Path.cwd())
        return here if self.script.is_relative_to(here) and self.script.suffix != ".ipynb" else self.script.parent

    def _place_beside(self, base: "UserCode") -> None:
        while self.root.name == base.root.name and self.root != base.root:
            self.root, base.root = self.root.parent, base.root.parent
        if self.entry.shell and self.root != base.root:  # from one folder, both would start the same Python files
            inner = base.folder.relative_to(base.root) if base.folder.is_relative_to(base.root) else Path()
            self.folder, base.folder = self.root / inner, base.root / inner

    def source(self, path: Path) -> Source:
        if path not in self._sources:
            changed = self.changes.get(path)
            shown = shortest(path)
            self._sources[path] = read_source(shown) if changed is None else source_from_bytes(shown, changed.after)
        return self._sources[path]

    def check_entry(self) -> None:
        """Raises if the entry cannot be read or parsed, so that no runtime need be installed to learn it."""
        source = self.source(self.script)
        if not self.entry.shell:
            source.check_cells()
            parse(source.text, self.entry.path)

    def runnable_files(self) -> dict[Path, bytes]:
        """What must replace the files on disk: the changes, a notebook as a script, and what Python cannot decode."""
        self.check_entry()
        sources = {**self.project_sources, **{path: self.source(path) for path in self.changes}}
        scripts = {path: source.as_script() for path, source in sources.items()}
        return {path: data for path, data in scripts.items() if path in self.changes or data != sources[path].data}

    @cached_property
    def project_sources(self) -> dict[Path, Source]:
        """The Python files that the entry starts and the modules of the project that they import, as names show."""
        if self.entry.library:  # whose imports may lead to all that is installed beside it
            return self._readable(self.entry.library.modules.values())
        found = self._started_by(self.script) if self.entry.shell else [self.script]
        if self.entry.module:
            found += files_of(self.folder, self.entry.module)
        above = [folder for script in found for folder in script.parents[:2]]
        roots, sources = list(dict.fromkeys([*above, self.root, self.folder])), {}
        known = set(found)
        for path in found:  # which grows meanwhile
            with suppress(SourceError):
                sources[path] = self.source(path)
                imported = dict.fromkeys(imported_files(sources[path].text, path, roots))
                found += [file for file in imported if file not in known and len(found) < _MAX_FOLLOWED_IMPORTS]
                known.update(imported)
        return sources

    def _readable(self, paths: Iterable[Path]) -> dict[Path, Source]:
        sources = {}
        for path in paths:
            with suppress(SourceError):
                sources[path] = self.source(path)
        return sources

    def _started_by(self, launch_script: Path) -> list[Path]:
        """The Python files, also through the scripts that it starts."""
        found = [launch_script]
        for file in found:  # which grows meanwhile
            if file == launch_script or file.suffix == ".sh":
                with suppress(SourceError):
                    started = started_files(self.source(file).text, [self.folder, file.parent, file.parent.parent])
                    found += [each for each in started if each not in found]
        return [file for file in found[1:] if file.suffix != ".sh"]

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(source.text) for source in self.project_sources.values())

    def place(self, path: Path, line: int) -> Place:
        if self.base is None and path in self.changes:
            stretch = self.source_map(path).stretch_at(line)
            return self._on_disk.place(path, max(stretch.old_part(line).start, 1) if stretch else line)
        try:
            source = self.source(path)
        except SourceError:
            return Place(shortest(path), line)
        text = source.lines[line - 1].strip() if 0 < line <= len(source.lines) else ""
        cell, own_line = source.locate(line)
        return Place(shortest(path), line, text, None if cell is None else f"cell {cell}:{own_line}")

    @cached_property
    def _on_disk(self) -> "UserCode":
        return UserCode(self.entry)

    def own_frames(self, stack: Iterable[tuple[Path, int]]) -> list[tuple[Path, int]]:
        """The frames outside the helpers and the support module that unfluid added."""
        frames = list(stack)
        return [(path, line) for path, line in frames if not self.in_helper(path, line)] or frames

    @cached_property
    def rewritten_files(self) -> list[Path]:
        """The changed files; for a migration by hand, those of its tree that differ from the original's namesake."""
        if self.changes or self.base is None:
            return list(self.changes)
        if self.base.root == self.root:
            return [] if self.entry.shell else [self.script]
        imported = [path for path in self.project_sources if path.is_relative_to(self.root)]
        paired = [path for path in self._python_files() if self.lines_before(path)]
        rewritten = []
        for path in dict.fromkeys([*imported, *paired]):
            with suppress(SourceError):
                rewritten += [path] if self.lines_before(path) != self.source(path).lines else []
        return rewritten

    def _python_files(self) -> Iterable[Path]:
        """Of the folders that both trees have."""
        assert self.base is not None
        for folder, folders, files in islice(os.walk(self.root), _MAX_FOLDERS):
            twin = self.base.root / Path(folder).relative_to(self.root)
            folders[:] = [name for name in folders if (twin / name).is_dir() and not belongs_to_a_tool(twin / name)]
            yield from (real(Path(folder, name)) for name in files if name.endswith(".py"))

    def lines_before(self, path: Path) -> list[str]:
        if self.base is None:
            return self._on_disk.source(path).lines if path in self.changes else []
        if path == self.script:
            path = self.base.script
        elif not self.changes and path.is_relative_to(self.root):
            path = self.base.root / path.relative_to(self.root)
        try:
            return self.base.source(path).lines
        except SourceError:
            return []

    def source_map(self, path: Path) -> SourceMap:
        """Of one of the `rewritten_files`."""
        change = self.changes.get(path)
        if change and change.source_map:
            return change.source_map
        return SourceMap.by_comparing(self.lines_before(path), self.source(path).lines)

    def in_helper(self, path: Path, line: int) -> bool:
        change = self.changes.get(path)
        kind = change.source_map.kind(line) if change and change.source_map else None
        if kind not in (None, LineKind.KEPT):
            return kind is LineKind.HELPER
        # This run did not write the line, but an earlier one may have.
        if path not in self._helpers:
            self._helpers[path] = []
            with suppress(SourceError):
                self._helpers[path] = helpers_by_content(self.source(path))
        return any(line in span for span in self._helpers[path])
