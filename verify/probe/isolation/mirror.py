"""A private view of the file system: `mirror/a/b` stands for `/a/b`, and is a link to it until it must differ.

Under an overlay the mirror is the empty string, and each path stands for itself.
"""

from __future__ import annotations

import contextlib
import os

# Bound now, because the write guard replaces these in `os`.
from os import listdir, mkdir, readlink, symlink, unlink


def mirrored(mirror: str, path: str) -> str:
    return os.path.join(mirror, os.path.splitdrive(path)[1].lstrip(os.sep)) if mirror else path


def unmirrored(mirror: str, path: str) -> str:
    return path[len(mirror) :] if is_below(path, mirror) else path


def is_below(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def fill_with_links(folder: str, real: str) -> None:
    mkdir(folder)
    with contextlib.suppress(OSError):  # an unreadable folder stays empty
        for name in listdir(real):
            if name != "__pycache__":
                symlink(os.path.join(real, name), os.path.join(folder, name))


def make_private(mirror: str, folder: str) -> None:
    """Makes `folder`, which is in the mirror, and the folders above it real ones that hold links."""
    if folder == mirror or not is_below(folder, mirror):
        return
    make_private(mirror, os.path.dirname(folder))
    if not os.path.lexists(folder) and os.path.isdir(unmirrored(mirror, folder)) and _is_unlisted(mirror, folder):
        fill_with_links(folder, unmirrored(mirror, folder))
    elif os.path.islink(folder) and os.path.isdir(folder):
        real = os.path.join(os.path.dirname(folder), readlink(folder))
        if not is_below(os.path.realpath(real), mirror):
            unlink(folder)
            fill_with_links(folder, real)


def _is_unlisted(mirror: str, folder: str) -> bool:
    """Whether the folder above can be entered but not listed, as home folders often can."""
    return not os.access(os.path.dirname(unmirrored(mirror, folder)), os.R_OK)
