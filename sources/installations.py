"""Python packages on disk, and what an installer keeps about them."""

import base64
import csv
import glob
import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .changes import Change
from .errors import SourceError
from .paths import INSTALLATION_FOLDERS, absolute
from .writing import write_file


def package_holding(file: Path) -> Path | None:
    """The outermost folder with an `__init__.py` that holds a file. Those between need none, as Python has it."""
    top = None
    for folder in absolute(file).parents:
        if folder.name in INSTALLATION_FOLDERS:
            break
        if (folder / "__init__.py").is_file() and folder.name.isidentifier():
            top = folder
        elif top and not (folder.name.isidentifier() and (folder.parent / "__init__.py").is_file()):
            break
    return top


def installation_folder(path: Path) -> Path | None:
    """The `site-packages` that holds a path."""
    return next((folder for folder in absolute(path).parents if folder.name in INSTALLATION_FOLDERS), None)


def forget_bytecode(file: Path) -> None:
    """Python never compares some kinds of cached bytecode with their source, and others only by size and second."""
    for cached in (file.parent / "__pycache__").glob(f"{glob.escape(file.stem)}.*.pyc"):
        with suppress(OSError):
            cached.unlink()


def record_new_file(change: Change) -> None:
    """Lists a new file with its installed package. Left behind by an uninstall, it would keep that importable."""
    folder = installation_folder(change.path)
    if folder is None or change.before is not None:
        return
    name = absolute(change.path).relative_to(folder).as_posix()
    with suppress(OSError, SourceError):  # the package works all the same
        for record, listed in _records_of(folder, name.partition("/")[0]):
            if os.fsencode(f"\n{name},") not in b"\n" + listed:
                write_file(record, listed.rstrip(b"\r\n") + b"\n" + _row(name, change.after))


def _records_of(folder: Path, package: str) -> Iterator[tuple[Path, bytes]]:
    for record in folder.glob("*.dist-info/RECORD"):
        listed = record.read_bytes()
        if os.fsencode(f"\n{package}/__init__.py,") in b"\n" + listed:
            yield record, listed


def _row(name: str, data: bytes) -> bytes:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    row = io.StringIO()
    csv.writer(row, lineterminator="\n").writerow([name, f"sha256={digest}", len(data)])
    return os.fsencode(row.getvalue())
