"""Which of the project's files import which, read from their import lines so that none has to be parsed."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from ...sources.glances import text_of
from ...sources.installations import package_holding
from .distributions import is_distributed
from .import_scanner import WrittenImport, scan_imports

Locate = Callable[[Path, str, int], Path | None]

LIBRARIES = frozenset({"paddle", "numpy"})
"""Never taken for a file or folder of the project that has the same name."""
WELL_KNOWN = sys.stdlib_module_names | set(
    """paddle numpy PIL cv2 matplotlib six yaml tqdm scipy sklearn pandas visualdl h5py easydict gym pycocotools skimage
    nltk sentencepiece lmdb requests wget tensorboardX cPickle cStringIO Queue ConfigParser""".split()
)
"""A namesake of these counts only where the import is seen to find it."""


class ImportGraph:
    """Errs towards too many edges: an import in a comment or a string counts too."""

    def __init__(self, files: Iterable[Path], locate: Locate, outsiders: Collection[Path] = ()) -> None:
        """`outsiders` may belong to another project, so no import is guessed to lead to one or from one."""
        self._locate, self._outsiders = locate, outsiders
        self._written = {file: list(scan_imports(text_of(file))) for file in files}
        self._files_named: dict[str, list[Path]] = defaultdict(list)
        self._files_naming: dict[str, set[Path]] = defaultdict(set)
        for file, imports in self._written.items():
            self._files_named[_import_path(file).name].append(file)
            for each in imports:
                for dotted in each.candidates:
                    for name in (*dotted.split(".")[:-1], _last_name(file, dotted, each.level)):
                        self._files_naming[name].add(file)
        self._library_of = cache(_library_of)
        self._imports: dict[Path, set[Path]] = {}
        self._importers: dict[Path, list[Path]] = {}

    def files_below(self, folder: Path) -> list[Path]:
        return [file for file in self._written if file.parts[: len(folder.parts)] == folder.parts]

    def importers(self, path: Path) -> list[Path]:
        """The files that import this one themselves."""
        if path not in self._importers:
            naming = self._files_naming.get(_import_path(path).name, ())
            self._importers[path] = sorted(file for file in naming if path in self._imports_of(file) and file != path)
        return self._importers[path]

    def dependents(self, paths: Iterable[Path]) -> list[Path]:
        """These files and all that import one of them, directly or not; the nearest first."""
        return _closure(paths, self.importers)

    def dependencies(self, paths: Iterable[Path]) -> list[Path]:
        """These files and all that one of them imports, directly or not."""
        return _closure(paths, self._imports_of)

    def _imports_of(self, file: Path) -> set[Path]:
        if file not in self._imports:
            self._imports[file] = {path for each in self._written.get(file, ()) for path in self._targets(file, each)}
        return self._imports[file]

    def _targets(self, importer: Path, written: WrittenImport) -> list[Path]:
        for dotted in written.candidates:
            if not written.level and dotted.partition(".")[0] in LIBRARIES:
                break
            # Most imports are of libraries, and asking the disk about each would cost more than all the rest.
            namesakes = self._files_named.get(_last_name(importer, dotted, written.level))
            if not namesakes:
                continue
            found = self._locate(importer, dotted, written.level)
            if found and found.suffix == ".py":
                return [found, *packages_entered(importer, dotted, found)]
            is_prose = written.follows_word and importer.suffix == ".py"
            if written.level or is_prose or importer in self._outsiders:
                continue
            guessed = _through_sys_path(dotted, [file for file in namesakes if file not in self._outsiders])
            guessed = [file for file in guessed if not self._is_inside_other_library(file, dotted, importer)]
            if len(guessed) > 1:
                guessed = [file for file in guessed if not self._is_anothers(file, dotted, importer)]
            if guessed:
                return [*guessed, *(each for file in guessed for each in packages_entered(importer, dotted, file))]
        return []

    def _is_inside_other_library(self, file: Path, dotted: str, importer: Path) -> bool:
        """Only a library's own files put one of its inner folders on `sys.path`."""
        package = self._library_of(file)
        if not package or importer.is_relative_to(package.parent):
            return False
        return _import_path(file).parents[dotted.count(".")].is_relative_to(package)

    def _is_anothers(self, file: Path, dotted: str, importer: Path) -> bool:
        """Whether a script beside this namesake imports it, and the importer never names its folder."""
        folder = _import_path(file).parents[dotted.count(".")]
        neighbours = (each for each in self._files_naming[_import_path(file).name] if each.parent == folder)
        return any("__main__" in text_of(each) for each in neighbours) and folder.name not in text_of(importer)


def packages_entered(importer: Path, dotted: str, found: Path) -> list[Path]:
    """The `__init__.py` files that run on the way to a module. Those around the importer have run before it."""
    folders = _import_path(found).parents[: dotted.count(".")]
    files = (folder / "__init__.py" for folder in folders if not importer.is_relative_to(folder))
    return [file for file in files if file.is_file()]


def _through_sys_path(dotted: str, namesakes: list[Path]) -> list[Path]:
    """Scripts add any folder to `sys.path`, so an import that is not found nearby may mean any file of that name."""
    parts = tuple(dotted.split("."))
    if parts[0] in WELL_KNOWN:
        return []
    return [file for file in namesakes if _import_path(file).parts[-len(parts) :] == parts and file.suffix == ".py"]


def _library_of(file: Path) -> Path | None:
    package = package_holding(file)
    return package if package and is_distributed(file) else None


def _last_name(importer: Path, dotted: str, level: int) -> str:
    """The module's own name, which in `from . import x` is that of a folder above the importer."""
    if dotted or not 0 < level < len(importer.parts):
        return dotted.rpartition(".")[2]
    return importer.parts[-1 - level]


def _import_path(file: Path) -> Path:
    """The path as an import spells it: without `.py` or `__init__.py`."""
    return file.parent if file.name == "__init__.py" else file.with_suffix("")


def _closure(start: Iterable[Path], neighbours: Callable[[Path], Iterable[Path]]) -> list[Path]:
    found = list(start)
    seen = set(found)
    for path in found:  # It grows meanwhile.
        for neighbour in neighbours(path):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return found
