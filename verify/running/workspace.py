"""The temporary view of the user's files that a program runs in: small files are copied, the rest is linked."""

import os
import shutil
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ...sources.discovery import belongs_to_a_tool
from ...sources.errors import SourceError
from ...sources.source import source_from_bytes
from ..probe.isolation.mirror import fill_with_links, is_below, make_private, mirrored, unmirrored

MAX_COPIED_FILE = 1 << 20
MAX_COPIED_BYTES = 32 << 20
MAX_ENTRIES = 3000


def build_mirror(mirror: Path, folders: Iterable[Path], contents: Mapping[Path, bytes]) -> None:
    """Makes `mirror` stand for the root folder, with its own copy of `folders` and with `contents` put in place."""
    root = str(mirror)
    folders = list(folders)
    fill_with_links(root, folders[0].anchor)
    for folder in (*folders, *(path.parent for path in contents)):
        make_private(root, mirrored(root, str(folder)))
    _copy_small_files(root, [mirrored(root, str(folder)) for folder in folders])
    for path, data in contents.items():
        copy = Path(mirrored(root, str(path)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        copy.write_bytes(data)


def _copy_small_files(root: str, tops: list[str]) -> None:
    """Copies, unlike links, are safe from writers that the probe cannot guard, such as shell commands."""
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
                    _copy(real, link)


def _is_small_file(path: Path, limit: int) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= limit


def _is_small_folder(path: Path) -> bool:
    if not path.is_dir() or path.is_symlink() or belongs_to_a_tool(path):
        return False
    with os.scandir(path) as entries:
        return all(count < MAX_ENTRIES // 3 for count, _ in enumerate(entries))


def _copy(real: Path, link: str) -> None:
    os.unlink(link)
    shutil.copy2(real, link)
    if real.suffix == ".py" and not (data := real.read_bytes()).isascii():
        # Python refuses a file in an encoding that it does not declare.
        with suppress(SourceError):
            Path(link).write_bytes(source_from_bytes(real, data).as_script())
