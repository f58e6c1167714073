"""One version of the user's code: its files as they will run, and the places in them that a person knows."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...sources.errors import SourceError
from ...sources.lines import pair_lines
from ...sources.paths import shortest
from ...sources.source import Source, read_source, source_from_bytes
from ...sources.syntax import parse
from ..verdict import Place
from .entries import Entry
from .imports import imported_files, real

_SUPPORT_MODULE = re.compile(r'(#.*\n)*"""Static-graph support for Paddle 3')
_MAX_FOLLOWED_IMPORTS = 200
#: Statements for which Python may report no line as run.
_NEVER_TRACED = (ast.Global, ast.Nonlocal, ast.Pass, ast.Try)


class Code:
    def __init__(self, entry: Entry, changes: Mapping[Path, bytes] | None = None, base: "Code | None" = None) -> None:
        """`base` is the code that this was rewritten from, against which helpers and new lines are told."""
        self.entry = entry
        self.script = real(entry.path)
        self.changes = {real(path): data for path, data in (changes or {}).items()}
        self._base = base
        self._sources: dict[Path, Source] = {}
        self._helpers: dict[Path, list[range]] = {}

    def source(self, path: Path) -> Source:
        if path not in self._sources:
            changed = self.changes.get(path)
            shown = shortest(path)
            self._sources[path] = read_source(shown) if changed is None else source_from_bytes(shown, changed)
        return self._sources[path]

    def check_entry(self) -> None:
        """Raises if the entry cannot be read or parsed, so that no runtime need be installed to learn it."""
        parse(self.source(self.script).text, self.entry.path)

    def runnable_files(self) -> dict[Path, bytes]:
        """What must replace the files on disk. A notebook becomes a script under its own name."""
        self.check_entry()
        return {path: self.source(path).as_script() for path in {self.script, *self.changes}}

    def project_sources(self) -> dict[Path, Source]:
        """The entry and the modules of the project that it imports, as far as their names show."""
        roots = [self.script.parent, self.script.parent.parent, Path.cwd()]
        found, sources = [self.script], {}
        for path in found:  # which grows meanwhile
            with suppress(SourceError):
                sources[path] = self.source(path)
                imported = imported_files(sources[path].text, path, roots)
                found += [file for file in imported if file not in found and len(found) < _MAX_FOLLOWED_IMPORTS]
        return sources

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(source.text) for source in self.project_sources().values())

    def place(self, path: Path, line: int) -> Place:
        try:
            source = self.source(path)
        except SourceError:
            return Place(shortest(path), line)
        text = source.lines[line - 1].strip() if 0 < line <= len(source.lines) else ""
        cell, own_line = source.locate(line)
        return Place(shortest(path), line, text, None if cell is None else f"cell {cell}:{own_line}")

    def own_frames(self, stack: Iterable[tuple[Path, int]]) -> list[tuple[Path, int]]:
        """The frames outside the helpers and the support module that a migration added."""
        frames = list(stack)
        return [(path, line) for path, line in frames if not self._in_helper(path, line)] or frames

    def unreached(self, reached: Mapping[Path, Sequence[int]]) -> tuple[Place, ...]:
        """The first line of each rewritten statement that never ran."""
        places = []
        for path in sorted(self.rewritten_files()):
            ran, lines = set(reached.get(path, ())), self.source(path).lines
            kept = {new + 1 for _, new in pair_lines(self._lines_before(path), lines)}
            for span in _statement_spans(parse(self.source(path).text, path)):
                if not kept.issuperset(span) and ran.isdisjoint(span) and not self._in_helper(path, span.start):
                    places.append(self.place(path, span.start))
        return tuple(sorted(set(places), key=lambda place: (place.path, place.line)))

    def rewritten_files(self) -> list[Path]:
        """The changed files; for a migration by hand, those that differ from their namesake beside the original."""
        if self.changes or self._base is None:
            return list(self.changes)
        if self._base.script.parent == self.script.parent:
            return [self.script]
        imported = [path for path in self.project_sources() if path.is_relative_to(self.script.parent)]
        return [path for path in imported if self._lines_before(path) != self.source(path).lines]

    def _lines_before(self, path: Path) -> list[str]:
        if self._base is None:
            return []
        if path == self.script:
            path = self._base.script
        elif not self.changes and path.is_relative_to(self.script.parent):
            path = self._base.script.parent / path.relative_to(self.script.parent)
        try:
            return self._base.source(path).lines
        except SourceError:
            return []

    def _in_helper(self, path: Path, line: int) -> bool:
        if path not in self._helpers:
            self._helpers[path] = []
            with suppress(SourceError):
                self._helpers[path] = self._helper_spans(path) if self._base else []
        return any(line in span for span in self._helpers[path])

    def _helper_spans(self, path: Path) -> list[range]:
        """The whole of the support module; elsewhere, the private definitions that the base does not have."""
        source = self.source(path)
        if _SUPPORT_MODULE.match(source.text):
            return [range(len(source.lines) + 1)]
        before = set(re.findall(r"\b(?:def|class)\s+(_\w+)", "\n".join(self._lines_before(path))))
        definitions = [
            node for node in parse(source.text, path).body if isinstance(node, (ast.FunctionDef, ast.ClassDef))
        ]
        added = [node for node in definitions if node.name.startswith("_") and node.name not in before]
        return [range(node.lineno, (node.end_lineno or node.lineno) + 1) for node in added]


def _statement_spans(tree: ast.Module) -> Iterable[range]:
    """The lines of each statement that does something, without the statements nested in it."""
    for node in ast.walk(tree):
        if not isinstance(node, (ast.stmt, ast.ExceptHandler)) or isinstance(node, _NEVER_TRACED):
            continue
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        body = getattr(node, "body", None)
        yield range(start, max(body[0].lineno, start + 1) if body else (node.end_lineno or start) + 1)
