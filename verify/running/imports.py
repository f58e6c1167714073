"""The files of a project that a module imports, or that a launch script starts."""

import os
import re
from pathlib import Path

from ...analysis.program.import_scanner import scan_imports

#: What a launch script runs: a module, or a file.
_STARTED = re.compile(r"-m\s+([\w.]+)|([\w./-]+\.(?:py|sh))\b")


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def imported_files(text: str, importer: Path, roots: list[Path]) -> list[Path]:
    """An absolute import is taken from the first of `roots` that has it."""
    files = []
    for each in (each for each in scan_imports(text) if each.begins_line):
        folders = importer.parents[each.level - 1 : each.level] if each.level else roots
        for name in reversed(each.candidates):
            files += next(filter(None, (files_of(folder, name) for folder in folders)), [])
    return files


def started_files(text: str, folders: list[Path]) -> list[Path]:
    """A script may change its folder, so each name is looked for in all of `folders`."""
    files = []
    for module, name in _STARTED.findall(text):
        for folder in folders:
            if module:
                files += files_of(folder, f"{module}.__main__") + files_of(folder, module)
            else:
                files.append(real(folder / name.lstrip("/")))
    return list(dict.fromkeys(filter(os.path.isfile, files)))


def files_of(folder: Path, module: str) -> list[Path]:
    """The module's file, after those of the packages above it, which importing it runs too."""
    parts = [part for part in module.split(".") if part]
    base = os.path.join(folder, *parts)
    own = [file for file in (f"{base}/__init__.py", f"{base}.py") if os.path.isfile(file)][:1]
    above = [os.path.join(folder, *parts[:depth], "__init__.py") for depth in range(1, len(parts))]
    return [real(Path(file)) for file in (*filter(os.path.isfile, above), *own)] if own else []
