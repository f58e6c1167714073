"""The files outside a run that may import those in it."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from ...sources.discovery import belongs_to_a_tool, discover
from ...sources.glances import text_of
from ...sources.paths import enclosing_folders


def files_near(folder: Path) -> Iterator[Path]:
    """The rest of the folder's package, its direct subfolders, and the files above that import it by name."""
    if top := top_package(folder):
        yield from discover([top]).files
    else:
        yield from (file for file in folder.glob("*/*.py") if not belongs_to_a_tool(file.parent))
    yield from importers_above(top or folder)


def top_package(folder: Path) -> Path | None:
    packages = takewhile(lambda each: (each / "__init__.py").is_file(), (folder, *folder.parents))
    return next(reversed(list(packages)), None)


def importers_above(folder: Path) -> Iterator[Path]:
    """The files just outside a folder that import it by its name, and so make it a package, `__init__.py` or not."""
    above = list(enclosing_folders(folder))[1:]
    is_in_repository = bool(above) and any(os.path.exists(above[-1] / mark) for mark in (".git", ".hg"))
    names_folder = re.compile(rf"(?m)^\s*(from|import)\s+[\w.]*\b{re.escape(folder.name)}\b")
    for outer in above if is_in_repository else above[:1]:
        for pattern in ("*.py", "*/*.py") if is_in_repository else ("*.py",):
            outside = (file for file in outer.glob(pattern) if not file.is_relative_to(folder))
            yield from (file for file in outside if names_folder.search(text_of(file)))
