"""Which files a run covers."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .data_tables import is_large_data_table
from .encoding import decode_loosely, read_loosely
from .errors import SourceError, os_failure
from .paths import INSTALLATION_FOLDERS, absolute, enclosing_folders
from .patterns import Exclusion, Patterns, is_matched, is_pattern
from .syntax import check_compiles

_SUFFIXES = (".py", ".pyw", ".ipynb")
_CONFIG_SUFFIXES = (".yml", ".yaml", ".json", ".toml", ".ini", ".cfg", ".conf")
_RUN_BY_PYTHON = re.compile(r"#![^\r\n]*[/ ]python[\d.]*\b")
_IMPORTS_PADDLE = re.compile(r"(?m)^(?:import|from) paddle\b")
#: A larger file without a suffix or a `#!` line is data.
_LARGEST_SCRIPT = 256 * 1024
_ENVIRONMENT_FOLDERS = "__pypackages__ node_modules .venv .tox .nox .eggs".split()
_CACHE_FOLDERS = "__pycache__ __MACOSX .ipynb_checkpoints .mypy_cache .pytest_cache .ruff_cache".split()
_TOOL_FOLDERS = frozenset({".git", ".hg", ".svn", *INSTALLATION_FOLDERS, *_ENVIRONMENT_FOLDERS, *_CACHE_FOLDERS})


@dataclass
class Discovery:
    files: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    #: The files in those folders that may be configurations.
    configs: list[Path] = field(default_factory=list)
    errors: list[SourceError] = field(default_factory=list)


def discover(paths: Sequence[Path], exclusions: Sequence[Exclusion] = (), *, force_exclude: bool = False) -> Discovery:
    """The Python files, scripts without a suffix and notebooks under `paths`, in path order, each once.

    What is named in `paths` is taken even if it is ignored or, unless `force_exclude`, excluded. A data table that is
    too large to analyse never is.
    """
    found = Discovery()
    for path in paths:
        is_folder = os.path.isdir(path)
        folder = absolute(path if is_folder else path.parent)
        excluded = [exclusion.for_folder(folder) for exclusion in exclusions]
        if is_matched(absolute(path), excluded, is_folder=is_folder):
            if force_exclude:
                continue
            # Counted from the folder itself, the patterns no longer exclude all that is in it.
            excluded = [Patterns(folder, exclusion.patterns) for exclusion in exclusions]
        if is_folder:
            _walk(path, excluded, _inherited_ignores(absolute(path)), found)
        else:
            found.files.append(path)
    found.files = [file for file in _each_once(found.files) if not is_large_data_table(file)]
    return found


def belongs_to_a_tool(folder: Path) -> bool:
    """A cache, a version-control store, or a virtual or conda environment under any name."""
    return folder.name in _TOOL_FOLDERS or any(os.path.exists(folder / sign) for sign in ("pyvenv.cfg", "conda-meta"))


def _each_once(files: list[Path]) -> list[Path]:
    """A file that is also reached through a link keeps its own name."""
    by_real_path: dict[str, Path] = {}
    for file in sorted(files, key=os.path.islink):
        by_real_path.setdefault(os.path.realpath(file), file)
    return sorted(by_real_path.values())


def _is_source_name(name: str) -> bool:
    # `._x.py` holds macOS's metadata for x.py, and `.#x.py` is Emacs's lock on it.
    return name.lower().endswith(_SUFFIXES) and not name.startswith(("._", ".#"))


def _is_python_script(path: Path) -> bool:
    """By its `#!` line. Without one it must import Paddle and compile, which a README with an example does not."""
    with suppress(OSError, SourceError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(200)
            if (first := decode_loosely(start)).startswith("#!") or b"\0" in start:
                return bool(_RUN_BY_PYTHON.match(first))
            text = read_loosely(path, _LARGEST_SCRIPT)
            if _IMPORTS_PADDLE.search(text):
                check_compiles(text, path)
                return True
    return False


def _walk(top: Path, excluded: list[Patterns], inherited: list[Patterns], found: Discovery) -> None:
    pending = [(top, inherited)]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in scan]
        except OSError as error:
            found.errors.append(os_failure(folder, "listed", error))
            continue
        found.folders.append(folder)
        ignores = ignores + _ignore_file(folder, ".gitignore")
        for name, is_folder in entries:
            is_config = not is_folder and name.lower().endswith(_CONFIG_SUFFIXES)
            if not (is_folder or is_config or _is_source_name(name) or "." not in name):
                continue
            path = folder / name
            own_ignores = _ignores_of_package(path, ignores) if is_folder else ignores
            if any(is_matched(absolute(path), layers, is_folder=is_folder) for layers in (excluded, own_ignores)):
                continue
            if is_config:
                found.configs.append(path)
            elif not is_folder:
                found.files += [path] if "." in name or _is_python_script(path) else []
            elif not belongs_to_a_tool(path):
                pending.append((path, own_ignores))


def _ignores_of_package(folder: Path, ignores: list[Patterns]) -> list[Patterns]:
    """A pattern such as `dist/` or `data/` is not meant for a Python package that has this name."""
    if not ignores or not os.path.isfile(folder / "__init__.py"):
        return ignores
    return [patterns for patterns in ignores if not patterns.matches(absolute(folder), is_folder=True)]


def _inherited_ignores(folder: Path) -> list[Patterns]:
    """The ignore files above `folder` in its repository; none if they ignore the folder, which was asked for."""
    *below, top = list(enclosing_folders(folder)) or [folder]
    if not os.path.exists(top / ".git"):
        return []
    ignores = _ignore_file(top, ".git/info/exclude")
    for step in reversed(below):
        ignores += _ignore_file(step.parent, ".gitignore")
        if is_matched(step, ignores, is_folder=True):
            return []
    return ignores


def _ignore_file(folder: Path, name: str) -> list[Patterns]:
    with suppress(OSError):
        if (folder / name).is_file():
            lines = decode_loosely((folder / name).read_bytes()).splitlines()
            # A virtual environment ignores all of itself; it is only walked when it was asked for.
            return [] if belongs_to_a_tool(folder) else [Patterns(folder, filter(is_pattern, lines))]
    return []
