"""One version of the user's code: its files as they will run, and the places in them that a person knows."""

import ast
import os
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

_SUPPORT_MODULE = re.compile(r'(#.*\n)*"""Static-graph support for Paddle 3')
_IMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+import\s+(\([^)]*\)|.+)|import\s+(.+))", re.MULTILINE)
_MAX_FOLLOWED_IMPORTS = 200


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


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

    def runnable_files(self) -> dict[Path, bytes]:
        """What must replace the files on disk. A notebook becomes a script under its own name."""
        parse(self.source(self.script).text, self.entry.path)
        return {path: self.source(path).as_script() for path in {self.script, *self.changes}}

    def texts(self) -> list[str]:
        """The entry and the modules of the project that it imports, as far as their names show."""
        found, texts = [self.script], []
        for path in found:
            with suppress(SourceError):
                texts.append(self.source(path).text)
                imported = _imported_files(texts[-1], path, [self.script.parent, self.script.parent.parent, Path.cwd()])
                found += [file for file in imported if file not in found and len(found) < _MAX_FOLLOWED_IMPORTS]
        return texts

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
        imported = [path for path in self._project_files() if path.is_relative_to(self.script.parent)]
        return [path for path in imported if self._lines_before(path) != self.source(path).lines]

    def _project_files(self) -> list[Path]:
        self.texts()
        return list(self._sources)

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
        if not isinstance(node, (ast.stmt, ast.ExceptHandler)) or isinstance(
            node, (ast.Global, ast.Nonlocal, ast.Pass, ast.Try)
        ):
            continue
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        body = getattr(node, "body", None)
        yield range(start, max(body[0].lineno, start + 1) if body else (node.end_lineno or start) + 1)


def _imported_files(text: str, importer: Path, roots: list[Path]) -> list[Path]:
    files = []
    for package, members, modules in _IMPORT.findall(text):
        names = [item.split()[0] for item in (members or modules).strip("()").split(",") if item.strip()]
        dotted = [package, *(f"{package}.{name}" for name in names)] if package else names
        level = len(package) - len(package.lstrip("."))
        for root in importer.parents[level - 1 : level] if level else roots:
            for name in dotted:
                base = os.path.join(root, *filter(None, name.split(".")))
                files += [real(Path(file)) for file in (f"{base}.py", f"{base}/__init__.py") if os.path.isfile(file)]
    return files
