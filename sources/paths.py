"""Spelling paths, and finding the folders around them."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

INSTALLATION_FOLDERS = ("site-packages", "dist-packages")


def absolute(path: Path) -> Path:
    """Without `..`, but with symbolic links as they are."""
    text = str(path)
    return _normal_path(text if path.is_absolute() else os.path.abspath(text))


@lru_cache(maxsize=1 << 16)
def _normal_path(text: str) -> Path:
    """One object for each path: comparing two equal ones is slow, and the analysis keeps many tables of them."""
    normal = os.path.normpath(text)
    return Path(text) if normal == text else _normal_path(normal)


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
        if candidate.name in INSTALLATION_FOLDERS:
            return
        yield candidate
        if os.path.exists(candidate / ".git") or os.path.exists(candidate / ".hg"):
            return
