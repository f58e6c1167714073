"""A copy of a tree with the rewritten files in it, for `--output`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from .changes import Change
from .discovery import belongs_to_a_tool
from .errors import SourceError, os_failure
from .paths import absolute, common_folder
from .writing import write_file


def check_destination(destination: Path) -> None:
    """Raises unless a copy at `destination` would replace nothing."""
    try:
        if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
            raise SourceError(destination, "already exists; the output must be a new or empty folder")
    except OSError as error:
        raise os_failure(destination, "listed", error) from error


def write_copy(
    paths: Sequence[Path], changes: Sequence[Change], destination: Path
) -> tuple[list[Path], list[SourceError]]:
    """Copy all that is under `paths`, but for environments and caches.

    Returns the paths of the changes that reached the copy, and what could not be copied.
    """
    check_destination(destination)
    written: list[Path] = []
    paths = [path for path in paths if os.path.exists(path)]
    top = common_folder([*paths, *(change.path for change in changes)])
    errors: list[SourceError] = []
    rewritten = {absolute(change.path): change for change in changes}
    entries = {entry for path in paths for entry in _entries(path, destination, errors)}
    # Links are mapped by what they resolve to, so that none in the copy leads back to a file that was copied.
    copies = {os.path.realpath(entry): entry for entry in entries if entry in rewritten or not entry.is_symlink()}
    for entry in sorted(entries | set(rewritten)):
        copy = destination / entry.relative_to(top)
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            if entry in rewritten:
                write_file(copy, rewritten[entry].after)
                written.append(rewritten[entry].path)
                if entry.exists():
                    shutil.copymode(entry, copy)
            elif entry.is_symlink() and entry not in map(absolute, paths):
                target = os.path.realpath(entry)
                copy.symlink_to(os.path.relpath(copies[target], entry.parent) if target in copies else target)
            elif entry.is_dir():
                copy.mkdir(exist_ok=True)
            elif entry.is_file():
                _copy_whole(entry, copy)
        except OSError as error:
            errors.append(os_failure(copy, "written", error))
        except SourceError as error:
            errors.append(error)
    return written, errors


def _entries(path: Path, destination: Path, errors: list[SourceError]) -> Iterator[Path]:
    def unlisted(error: OSError) -> None:
        errors.append(os_failure(Path(error.filename), "listed", error))

    yield absolute(path)
    if path.is_dir():
        for name, folders, files in os.walk(absolute(path), onerror=unlisted):
            folder = Path(name)
            folders[:] = [
                child
                for child in folders
                if not belongs_to_a_tool(folder / child)
                and os.path.realpath(folder / child) != os.path.realpath(destination)
            ]
            yield from (folder / child for child in folders + files)


def _copy_whole(original: Path, copy: Path) -> None:
    try:
        shutil.copy2(original, copy)
    except BaseException:
        copy.unlink(missing_ok=True)
        raise
