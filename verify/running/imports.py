"""The files of a project that a module imports, told from its text alone, which need not parse."""

import os
import re
from pathlib import Path

_IMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+import\s+(\([^)]*\)|.+)|import\s+(.+))", re.MULTILINE)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def imported_files(text: str, importer: Path, roots: list[Path]) -> list[Path]:
    """An absolute import is taken from the first of `roots` that has it."""
    files = []
    for package, members, modules in _IMPORT.findall(text):
        names = [item.split()[0] for item in (members or modules).strip("()").split(",") if item.strip()]
        dotted = [package, *(f"{package}.{name}" for name in names)] if package else names
        level = len(package) - len(package.lstrip("."))
        folders = importer.parents[level - 1 : level] if level else roots
        for name in dotted:
            files += next(filter(None, (files_of(folder, name) for folder in folders)), [])
    return files


def files_of(folder: Path, module: str) -> list[Path]:
    """The module's file, after those of the packages above it, which importing it runs too."""
    parts = [part for part in module.split(".") if part]
    base = os.path.join(folder, *parts)
    own = [file for file in (f"{base}/__init__.py", f"{base}.py") if os.path.isfile(file)][:1]
    above = [os.path.join(folder, *parts[:depth], "__init__.py") for depth in range(1, len(parts))]
    return [real(Path(file)) for file in (*filter(os.path.isfile, above), *own)] if own else []
