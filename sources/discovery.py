"""Which files a run covers."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from .encoding import decode_loosely
from .errors import SourceError, os_failure

SUFFIXES = (".py", ".pyw", ".ipynb")
_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".venv", ".tox", ".nox", ".eggs", ".ipynb_checkpoints", "__pycache__", "__MACOSX"}
    | {
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
        "node_modules",
        "site-packages",
        "dist-packages",
        "__pypackages__",
    }
)


class Patterns:
    """Patterns in the syntax of `.gitignore`. Those with a slash count from `base`."""

    def __init__(self, base: Path, lines: Iterable[str]) -> None:
        self._base = absolute(base)
        self._spec = GitIgnoreSpec.from_lines(lines)

    def verdict(self, path: Path, is_folder: bool) -> bool | None:
        """Whether the absolute `path` is matched; None if no pattern speaks of it."""
        if path == self._base or not path.is_relative_to(self._base):
            return None
        return self._spec.check_file(path.relative_to(self._base).as_posix() + "/" * is_folder).include


@dataclass(frozen=True)
class Exclusion:
    """Patterns that the user gave, and the folder that they were written for."""

    base: Path
    patterns: Sequence[str]

    def for_folder(self, folder: Path) -> Patterns:
        base = absolute(self.base)
        if not folder.is_relative_to(base):
            base = folder
        # Shell completion gives ./vendor or an absolute path, where .gitignore would have /vendor.
        prefix = re.compile(rf"^(\.|{re.escape(base.as_posix())})/")
        return Patterns(base, [prefix.sub("/", pattern) for pattern in self.patterns])


@dataclass
class Discovery:
    files: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    errors: list[SourceError] = field(default_factory=list)


def discover(paths: Sequence[Path], exclusions: Sequence[Exclusion] = (), *, force_exclude: bool = False) -> Discovery:
    """The Python files and notebooks under `paths`, in path order, each once.

    What is named in `paths` is taken even if it is ignored or, unless `force_exclude`, excluded.
    """
    found = Discovery()
    for path in paths:
        is_folder = os.path.isdir(path)
        folder = absolute(path if is_folder else path.parent)
        excluded = [exclusion.for_folder(folder) for exclusion in exclusions]
        if _is_matched(absolute(path), is_folder, excluded):
            if force_exclude:
                continue
            excluded = [Patterns(folder, exclusion.patterns) for exclusion in exclusions]
        if is_folder:
            _walk(path, excluded, _inherited_ignores(absolute(path)), found)
        else:
            found.files.append(path)
    by_real_path: dict[str, Path] = {}
    for file in sorted(found.files, key=os.path.islink):
        by_real_path.setdefault(os.path.realpath(file), file)
    found.files = sorted(by_real_path.values())
    return found


def absolute(path: Path) -> Path:
    """Without `..`, but with symbolic links as they are."""
    text = os.path.abspath(path)
    return path if text == str(path) else Path(text)


def shortest(path: Path) -> Path:
    """`path` as it is shown: relative if it is below the current folder."""
    path, here = absolute(path), Path.cwd()
    return path.relative_to(here) if path.is_relative_to(here) else path


def common_folder(paths: Sequence[Path]) -> Path:
    folders = [absolute(path) if os.path.isdir(path) else absolute(path).parent for path in paths]
    return Path(os.path.commonpath(folders or [Path.cwd()]))


def enclosing_folders(folder: Path) -> Iterator[Path]:
    """`folder` and those above it, up to the top of its repository or of its installed package."""
    folder = absolute(folder)
    for candidate in (folder, *folder.parents):
        if candidate.name in ("site-packages", "dist-packages"):
            return
        yield candidate
        if os.path.exists(candidate / ".git") or os.path.exists(candidate / ".hg"):
            return


def belongs_to_a_tool(folder: Path) -> bool:
    """A cache, a version-control store, or a virtual or conda environment under any name."""
    return folder.name in _TOOL_FOLDERS or any(os.path.exists(folder / sign) for sign in ("pyvenv.cfg", "conda-meta"))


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
            # `._x.py` holds macOS's metadata for x.py, and `.#x.py` is Emacs's lock on it.
            if not is_folder and (not name.lower().endswith(SUFFIXES) or name.startswith(("._", ".#"))):
                continue
            path = folder / name
            if any(_is_matched(absolute(path), is_folder, patterns) for patterns in (excluded, ignores)):
                continue
            if not is_folder:
                found.files.append(path)
            elif not belongs_to_a_tool(path):
                pending.append((path, ignores))


def _inherited_ignores(folder: Path) -> list[Patterns]:
    """The ignore files above `folder` in its repository; none if they ignore the folder, which was asked for."""
    *below, top = list(enclosing_folders(folder)) or [folder]
    if not os.path.exists(top / ".git"):
        return []
    ignores = _ignore_file(top, ".git/info/exclude")
    for step in reversed(below):
        ignores += _ignore_file(step.parent, ".gitignore")
        if _is_matched(step, True, ignores):
            return []
    return ignores


def _is_matched(path: Path, is_folder: bool, layers: list[Patterns]) -> bool:
    verdicts = (patterns.verdict(path, is_folder) for patterns in reversed(layers))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _ignore_file(folder: Path, name: str) -> list[Patterns]:
    with suppress(OSError):
        if (folder / name).is_file():
            lines = decode_loosely((folder / name).read_bytes()).splitlines()
            # A virtual environment ignores all of itself; it is only walked when it was asked for.
            return [] if belongs_to_a_tool(folder) else [Patterns(folder, filter(is_pattern, lines))]
    return []


def is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except Exception:  # pathspec's errors, and those of `re`, differ between its releases
        return False
    return True
