"""A copy of a tree with the rewritten files in it, for `--output`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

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


class Copy(NamedTuple):
    #: The paths of the changes that reached the copy.
    written: list[Path]
    #: What could not be copied.
    errors: list[SourceError]


def write_copy(paths: Sequence[Path], changes: Sequence[Change], destination: Path) -> Copy:
    """Copy all that is under `paths`, but for environments and caches."""
    check_destination(destination)
    outcome = Copy(written=[], errors=[])
    named = [absolute(path) for path in paths if os.path.exists(path)]
    rewritten = {absolute(change.path): change for change in changes}
    top = common_folder([*named, *rewritten])
    entries = {entry for path in named for entry in _entries(path, destination, outcome.errors)}
    by_real_path = {os.path.realpath(entry): entry for entry in entries if entry in rewritten or not entry.is_symlink()}
    for entry in sorted(entries | set(rewritten)):
        copy = destination / entry.relative_to(top)
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            if entry in rewritten:
                write_file(copy, rewritten[entry].after)
                outcome.written.append(rewritten[entry].path)
                if entry.exists():
                    shutil.copymode(entry, copy)
            elif entry.is_symlink() and entry not in named:
                copy.symlink_to(_link_target(entry, by_real_path))
            elif entry.is_dir():
                copy.mkdir(exist_ok=True)
            elif entry.is_file():
                _copy_whole(entry, copy)
        except OSError as error:
            outcome.errors.append(os_failure(copy, "written", error))
        except SourceError as error:
            outcome.errors.append(error)
    return outcome


def _link_target(link: Path, copied_by_real_path: dict[str, Path]) -> str:
    """A link to something that is copied leads to its copy, so that no edit of the copy reaches the original."""
    target = os.path.realpath(link)
    return os.path.relpath(copied_by_real_path[target], link.parent) if target in copied_by_real_path else target


def _entries(path: Path, destination: Path, errors: list[SourceError]) -> Iterator[Path]:
    def unlisted(error: OSError) -> None:
        errors.append(os_failure(Path(error.filename), "listed", error))

    def is_copied(folder: Path) -> bool:
        return not belongs_to_a_tool(folder) and os.path.realpath(folder) != os.path.realpath(destination)

    yield path
    if path.is_dir():
        for parent, folders, files in os.walk(path, onerror=unlisted):
            folders[:] = [name for name in folders if is_copied(Path(parent, name))]
            yield from (Path(parent, name) for name in folders + files)


def _copy_whole(original: Path, copy: Path) -> None:
    try:
        shutil.copy2(original, copy)
    except BaseException:
        copy.unlink(missing_ok=True)
        raise
