"""The user's files, parsed on demand, and the imports between them."""

import ast
import gc
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ...sources.discovery import discover
from ...sources.errors import SourceError
from ...sources.glances import text_of, words_in
from ...sources.paths import absolute
from ...sources.source import Source, read_source
from .import_graph import ImportGraph
from .module import Module
from .nearby_files import files_near
from .observations import SeenOperation

if TYPE_CHECKING:
    from .outline import Outline

T = TypeVar("T")

# A syntax tree, its index and its facts take 100 to 300 bytes for each character of the text.
_CACHED_CHARACTERS = 2_000_000
_COST_OF_PARSING = 2
"""At its peak, as a multiple of what keeping the tree takes."""
_FEW_FILES = 10
"""So few that fill the room are large, and parsing them again costs less than keeping them."""


class Project:
    def __init__(self, roots: Sequence[Path] = (), observed: Sequence[SeenOperation] = ()) -> None:
        self.observed = observed
        self.roots = [absolute(root if root.is_dir() else root.parent) for root in roots]
        self._named_folders = [absolute(root) for root in roots if root.is_dir()]
        self._named_files = {absolute(root) for root in roots}.difference(self._named_folders)
        self._modules: dict[Path, Module] = {}
        self._room, self._taken = _CACHED_CHARACTERS, 0
        self._dropped: set[Path] = set()
        """Those that were dropped last."""
        self.outlines: dict[Path, Outline] = {}
        """Small summaries of files, which outlive their modules."""
        self.helpers_named_in: Callable[[Module], Mapping[ast.expr, str]] = lambda module: {}
        """Where a file names a helper that an earlier run wrote, each as `support.name`. A migration sets it."""
        self.facts_of_modules: dict[object, Any] = {}
        """What rests on several modules, and goes when they do."""
        self._facts: dict[object, Any] = {}
        self._added: dict[Path, Module] = {}
        self._mentions: dict[tuple[Path, tuple[str, ...]], bool] = {}
        self._words: dict[Path, frozenset[str]] = {}
        self._covered: dict[Path, bool] = {}
        self._module_in = cache(_module_in)
        self._search_paths: dict[Path, list[Path]] = {}
        self._found: dict[tuple[str, str, int], Path | None] = {}

    def module(self, path: Path) -> Module:
        """The file to work on next. Modules that were loaded for earlier files may be dropped."""
        with suppress(OSError):  # Loading it reports that.
            self.make_room(path.stat().st_size)
        return self._load(path)

    def make_room(self, characters: int) -> None:
        """Drop the loaded modules if they leave too little memory to parse or compile a text of this length."""
        if self._taken + _COST_OF_PARSING * characters <= self._room:
            return
        if sum(_size(module) for path, module in self._modules.items() if path in self._dropped) > self._room / 2:
            # The files of a large library lead to each other, so that every one would have them all parsed again.
            self._room, self._dropped = 2 * self._room, set()
            return
        self._dropped, self._taken = set(self._modules) if len(self._modules) > _FEW_FILES else set(), 0
        # All at once, because modules hold on to what they resolved in each other.
        self.facts_of_modules.clear()
        while self._modules:
            self._modules.popitem()[1].forget_facts()
        gc.collect()

    def fact(self, key: object, compute: Callable[[], T]) -> T:
        """Compute a small summary once. It outlives the parsed modules, so it must hold none of their nodes."""
        if key not in self._facts:
            self._facts[key] = compute()
        return cast(T, self._facts[key])

    def add(self, source: Source) -> Module:
        """Use this text for its path, whatever is on disk."""
        module = self._added[absolute(source.path)] = Module(source, self)
        return module

    def imported(self, path: Path) -> Module | None:
        """The module at a path that an import led to; None for a plain folder or an unreadable file."""
        try:
            return self._load(path) if path.suffix in (".py", ".ipynb") else None
        except SourceError:
            return None

    def mentions(self, path: Path, *words: str) -> bool:
        """Whether any of these ASCII words is in a file: a glance that spares parsing most of them."""
        if (path, words) not in self._mentions:
            text = text_of(path)
            self._mentions[path, words] = any(word in text for word in words)
        return self._mentions[path, words]

    def may_call(self, path: Path, name: str) -> bool:
        """As `mentions` for `name(`, but with one read of the file for all names."""
        return f"{name}(" in self._words_of(path)

    def has_word(self, path: Path, word: str) -> bool:
        """As `mentions` for a whole word, but with one read of the file for all words."""
        return word in self._words_of(path)

    def covers(self, path: Path) -> bool:
        """Whether the user named this file, or a folder whose search finds it. `.gitignore` may hide it from that."""
        if path not in self._covered:
            self._covered[path] = path in self._named_files or os.path.realpath(path) in self._real_files_in_folders
        return self._covered[path]

    @cached_property
    def _files_in_folders(self) -> list[Path]:
        return discover(self._named_folders).files

    @cached_property
    def _real_files_in_folders(self) -> set[str]:
        return set(map(os.path.realpath, self._files_in_folders))

    @cached_property
    def import_graph(self) -> ImportGraph:
        """Among the files that the user named, and those near enough to import them."""
        files = set(self._files_in_folders)
        for root in set(self.roots).difference(self._named_folders):
            files.update(root.glob("*.py"), root.glob("*.ipynb"))
        nearby = {file for root in set(self.roots) for file in files_near(root)}
        return ImportGraph(sorted(map(absolute, files | nearby)), self.locate, outsiders=nearby - files)

    def locate(self, importer: Path, dotted: str, level: int = 0) -> Path | None:
        """The file, or folder without `__init__.py`, that an import in `importer` means."""
        key = os.path.dirname(importer), dotted, level
        if key not in self._found:
            folder = absolute(absolute(importer).parent)
            bases = [folder, *folder.parents][level - 1 : level] if level else self._search_path(folder)
            # Most imports are of libraries, so the first step alone rules them out.
            bases = [base for base in bases if self._module_in(base, dotted.partition(".")[0])]
            found = [path for base in bases if (path := self._module_in(base, dotted))]
            self._found[key] = min(found, key=lambda path: path.suffix != ".py", default=None)
        return self._found[key]

    def _search_path(self, folder: Path) -> list[Path]:
        """The folders that may be on `sys.path` when a file in this one runs, nearest first."""
        if folder not in self._search_paths:
            folders = [folder]
            # Scripts commonly add their parent to sys.path, so it is searched even outside the roots.
            while folders[-1].parent != folders[-1] and (len(folders) == 1 or self._continues_above(folders[-1])):
                folders.append(absolute(folders[-1].parent))
            self._search_paths[folder] = folders
        return self._search_paths[folder]

    def _continues_above(self, folder: Path) -> bool:
        return (folder / "__init__.py").is_file() or any(root in folder.parents for root in self.roots)

    def _words_of(self, path: Path) -> frozenset[str]:
        if path not in self._words:
            self._words[path] = frozenset(map(sys.intern, words_in(text_of(path))))
        return self._words[path]

    def _load(self, path: Path) -> Module:
        key = absolute(path)
        if key in self._added:
            return self._added[key]
        if key not in self._modules:
            self._modules[key] = Module(read_source(key), self)
            self._taken += _size(self._modules[key])
        return self._modules[key]


def _size(module: Module) -> int:
    return len(module.text) + len(module.source.data) // 100


def _module_in(base: Path, dotted: str) -> Path | None:
    found = module_at(base.joinpath(*dotted.split(".")))
    return found and absolute(found)


def module_at(stem: Path) -> Path | None:
    """The package, module or plain folder that this path without a suffix imports."""
    for candidate in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
        if os.path.isfile(candidate):
            return candidate
    return stem if os.path.isdir(stem) else None
