"""The view of the user's files that a program runs in: the files for an overlay to show, or else a mirror."""

import os
import shutil
import tempfile
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...sources.discovery import belongs_to_a_tool
from ..errors import CannotVerify
from ..probe.isolation.mirror import fill_with_links, is_below, make_private, mirrored, unmirrored

MAX_COPIED_FILE = 1 << 20
MAX_COPIED_BYTES = 32 << 20
MAX_ENTRIES = 3000


def stage_for_overlay(staged: Path, folders: Iterable[Path], contents: Mapping[Path, bytes]) -> None:
    """A user namespace cannot copy up another user's folder, so those that a program may write below are made here."""
    usual = [
        Path(os.path.realpath(each))
        for each in (os.path.expanduser("~"), tempfile.gettempdir(), "/var/tmp", "/dev/shm")
    ]
    for folder in (*usual, *(inner for top in folders for inner in _shared_folders(top))):
        if os.path.isdir(folder):
            Path(mirrored(str(staged), str(folder))).mkdir(parents=True, exist_ok=True)
    _put(staged, contents)


def _shared_folders(top: Path) -> list[Path]:
    """`top`, and the folders below it if it belongs to another user or group, as a team's project does."""
    owner = top.stat()
    if (owner.st_uid, owner.st_gid) == (os.geteuid(), os.getegid()):
        return [top]
    return [top, *(Path(folder) for folder, _, _ in islice(os.walk(top), MAX_ENTRIES // 10))]


def build_mirror(mirror: Path, folders: Iterable[Path], contents: Mapping[Path, bytes]) -> None:
    """Makes `mirror` stand for the root folder. Small files in `folders` are copied, and the rest is linked."""
    root = str(mirror)
    folders = list(folders)
    try:
        os.symlink(root, f"{root}.link")
    except (OSError, NotImplementedError) as error:
        advice = "; on Windows, switch on Developer Mode or use WSL" if os.name == "nt" else ""
        raise CannotVerify(f"verification needs symbolic links in {mirror.parent}: {error}{advice}") from error
    fill_with_links(root, folders[0].anchor)
    for folder in (*folders, *(path.parent for path in contents)):
        make_private(root, mirrored(root, str(folder)))
    _copy_small_files(root, [mirrored(root, str(folder)) for folder in folders])
    _put(mirror, contents)


def _put(root: Path, contents: Mapping[Path, bytes]) -> None:
    for path, data in contents.items():
        copy = Path(mirrored(str(root), str(path)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        copy.write_bytes(data)
        with suppress(OSError):  # a new file has no mode to keep
            copy.chmod(path.stat().st_mode | 0o600)


def _copy_small_files(root: str, tops: list[str]) -> None:
    """Copies, unlike links, are open to writers that the probe cannot redirect, such as shell commands."""
    waiting, seen = deque(tops), set()
    entries = copied = 0
    while waiting and entries < MAX_ENTRIES:
        folder = waiting.popleft()
        holds_the_mirror = is_below(root, unmirrored(root, folder))
        if folder in seen or (holds_the_mirror and folder not in tops):
            continue
        seen.add(folder)
        make_private(root, folder)
        if os.path.islink(folder):  # it has vanished meanwhile
            continue
        for name in sorted(os.listdir(folder), key=lambda name: not name.endswith(".py"))[: MAX_ENTRIES - entries]:
            entries += 1
            link = os.path.join(folder, name)
            real = Path(unmirrored(root, link))
            with suppress(OSError):
                if _is_small_folder(real):
                    waiting.append(link)
                elif os.path.islink(link) and _is_small_file(real, min(MAX_COPIED_FILE, MAX_COPIED_BYTES - copied)):
                    copied += real.stat().st_size
                    os.unlink(link)
                    shutil.copy2(real, link)


def _is_small_file(path: Path, limit: int) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= limit


def _is_small_folder(path: Path) -> bool:
    if not path.is_dir() or path.is_symlink() or belongs_to_a_tool(path):
        return False
    with os.scandir(path) as entries:
        return all(count < MAX_ENTRIES // 3 for count, _ in enumerate(entries))
