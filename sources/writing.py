"""Writing files so that, whatever goes wrong, each is either as it was or wholly new."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .changes import Change
from .errors import SourceError, changed_meanwhile, os_failure


def write_change(change: Change) -> None:
    """Rewrite a file in place, through any symbolic link, unless it has changed since it was read."""
    real = Path(os.path.realpath(change.path))
    try:
        if change.before is not None and real.exists() and not _is_writable(real):
            raise SourceError(change.path, "is read-only, so it was left as it is")
        with _staged(real, change.after) as staged:
            if (real.read_bytes() if real.exists() else None) != change.before:
                raise changed_meanwhile(change.path)
            os.replace(staged, real)
    except OSError as error:
        raise os_failure(change.path, "written", error) from error


def write_file(path: Path, data: bytes) -> None:
    """Create or replace a file that unfluid owns, such as a report."""
    real = Path(os.path.realpath(path))
    try:
        if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
            path.write_bytes(data)
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        with _staged(real, data) as staged:
            os.replace(staged, real)
    except OSError as error:
        raise os_failure(path, "written", error) from error


def _is_writable(path: Path) -> bool:
    # The superuser passes `os.access` for any file, but a file without write bits is still meant to stay.
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))


@contextmanager
def _staged(path: Path, data: bytes) -> Iterator[Path]:
    """A complete temporary file beside `path`, with its owner and mode."""
    staged = path.with_name(f".unfluid-{secrets.token_hex(6)}.tmp")
    try:
        with staged.open("xb") as file:
            if path.exists():
                _copy_permissions(path, staged)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    finally:
        with suppress(OSError):
            staged.unlink()


def _copy_permissions(original: Path, copy: Path) -> None:
    if hasattr(os, "chown"):
        status = original.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # only the superuser may give a file away
                os.chown(copy, owner, group)
    shutil.copymode(original, copy)
