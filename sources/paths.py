"""Spelling paths, and finding the folders around them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

INSTALLATION_FOLDERS = ("site-packages", "dist-packages")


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
        if candidate.name in INSTALLATION_FOLDERS:
            return
        yield candidate
        if os.path.exists(candidate / ".git") or os.path.exists(candidate / ".hg"):
            return
