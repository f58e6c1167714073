"""The files of a project that a module imports, told from its text alone, which need not parse."""

import os
import re
from pathlib import Path

_IMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+import\s+(\([^)]*\)|.+)|import\s+(.+))", re.MULTILINE)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def imported_files(text: str, importer: Path, roots: list[Path]) -> list[Path]:
    """Absolute imports are looked for in each of `roots`."""
    files = []
    for package, members, modules in _IMPORT.findall(text):
        names = [item.split()[0] for item in (members or modules).strip("()").split(",") if item.strip()]
        dotted = [package, *(f"{package}.{name}" for name in names)] if package else names
        level = len(package) - len(package.lstrip("."))
        folders = importer.parents[level - 1 : level] if level else roots
        files += [file for folder in folders for name in dotted for file in _files_of(folder, name)]
    return files


def _files_of(folder: Path, module: str) -> list[Path]:
    base = os.path.join(folder, *filter(None, module.split(".")))
    return [real(Path(file)) for file in (f"{base}.py", f"{base}/__init__.py") if os.path.isfile(file)]
