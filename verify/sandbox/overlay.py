"""A root folder that shows every real file, and keeps every write in a scratch layer."""

import os
import re
import shutil
import struct
from contextlib import suppress
from pathlib import Path

from .syscalls import call

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _HERE, _WHOLE_TREE, _READ_ONLY = 442, -100, 0x8000, 1
_KERNEL_FOLDERS = (Path("/proc"), Path("/sys"), Path("/dev"))
_SHARED_MEMORY = Path("/dev/shm")
_MAX_COPIED_FILE = 1 << 20


def enter_overlay(staged: Path, layers: Path, shared: Path) -> None:
    """Moves this process into the overlay. It shows `staged/a/b` in place of `/a/b`; only `shared` is the real one."""
    is_unprivileged = _enter_namespace()
    layers.mkdir()
    root = _Root(staged, layers, is_unprivileged)
    if not root.can_overlay():  # a container's own files are an overlay, which cannot hold the layer of another
        _mount("tmpfs", layers, "tmpfs")
        if not root.can_overlay():
            raise OSError("an overlay cannot be mounted")
    root.cover(Path("/"))
    if _SHARED_MEMORY.is_dir() and not _SHARED_MEMORY.is_symlink():
        root.cover(_SHARED_MEMORY)
    _mount(shared, root.place_of(shared), flags=_BIND)
    os.chroot(root.place_of(Path("/")))


def _enter_namespace() -> bool:
    """Returns whether it took a user namespace too. Root avoids one, in which other users' files have no owner."""
    user, group, is_unprivileged = os.geteuid(), os.getegid(), False
    try:
        call("unshare", _NEW_MOUNTS)
    except PermissionError:
        is_unprivileged = True
        call("unshare", _NEW_USERS | _NEW_MOUNTS)
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            Path("/proc/self", name).write_text(text)
    _mount("none", Path("/"), flags=_RECURSIVE | _PRIVATE)
    return is_unprivileged


class _Root:
    def __init__(self, staged: Path, layers: Path, is_unprivileged: bool) -> None:
        self._staged, self._layers = staged, layers
        # `volatile`, or unmounting would wait for the whole disk to be synchronised.
        self._options = "volatile,userxattr" if is_unprivileged else "volatile"
        self._mounts = _mount_points()
        self._overlays = 0

    def place_of(self, real: Path) -> Path:
        return self._layers / "root" / real.relative_to("/")

    def can_overlay(self) -> bool:
        trial = self._layers / "trial"
        trial.mkdir()
        return self._overlay(trial, trial)

    def cover(self, real: Path) -> None:
        place = self.place_of(real)
        inner = [point for point in self._mounts if point != real and point.is_relative_to(real)]
        if not os.path.isdir(real):
            self._show_file(real)
            return
        place.mkdir(parents=True, exist_ok=True)
        if real in _KERNEL_FOLDERS:
            _mount(real, place, flags=_BIND | _RECURSIVE)
        elif self._mounts.get(real) != "autofs" and self._overlay(real, place):
            for point in inner:
                if not any(above in inner for above in point.parents):
                    self.cover(point)
        elif inner and self._mounts.get(real) != "autofs":
            # A user namespace refuses to overlay a folder with mounts below it, so it is rebuilt entry by entry.
            for name in self._names_in(real, inner):
                self._cover_entry(real / name)
        else:
            _bind_read_only(real, place)
            self._show_staged_files(real)

    def _names_in(self, real: Path, inner: list[Path]) -> set[str]:
        """A folder that cannot be listed may still be entered, on the way to a mount or to the project."""
        names = {point.relative_to(real).parts[0] for point in inner}
        for folder in (real, self._staged_of(real)):
            with suppress(OSError):
                names.update(os.listdir(folder))
        return names

    def _cover_entry(self, real: Path) -> None:
        try:
            if os.path.islink(real):
                self.place_of(real).symlink_to(os.readlink(real))
            else:
                self.cover(real)
        except OSError:
            # In a busy folder such as /tmp, an entry may be gone since it was listed.
            if os.path.lexists(real) or self._staged_of(real).exists():
                raise

    def _show_file(self, real: Path) -> None:
        """A file cannot be overlaid by itself: a small one is copied, and any other is read-only."""
        place, staged = self.place_of(real), self._staged_of(real)
        if staged.is_file():
            shutil.copyfile(staged, place)
            return
        with suppress(OSError):  # it is out of this user's reach, or gone
            if real.is_file() and real.stat().st_size <= _MAX_COPIED_FILE:
                shutil.copy2(real, place)
            else:
                place.touch()
                _bind_read_only(real, place)

    def _show_staged_files(self, real: Path) -> None:
        """On a file system that takes no overlay. Raises for a file that is new, since the old code must never run."""
        for staged in self._staged_of(real).rglob("*"):
            if staged.is_file():
                _mount(staged, self.place_of("/" / staged.relative_to(self._staged)), flags=_BIND)

    def _staged_of(self, real: Path) -> Path:
        return self._staged / real.relative_to("/")

    def _overlay(self, real: Path, place: Path) -> bool:
        self._overlays += 1
        upper, work = (self._layers / f"{name}{self._overlays}" for name in ("upper", "work"))
        if self._staged_of(real).is_dir():
            shutil.copytree(self._staged_of(real), upper)
        upper.mkdir(exist_ok=True)
        work.mkdir()
        folders = {"lowerdir": real, "upperdir": upper, "workdir": work}
        options = [f"{name}={_escaped(folder)}" for name, folder in folders.items()]
        try:
            _mount("overlay", place, "overlay", options=",".join([*options, self._options]))
        except OSError:
            return False
        return True


def _mount_points() -> dict[Path, str]:
    """With the type of each file system."""
    lines = Path("/proc/self/mounts").read_bytes().splitlines()
    return {Path(_unescaped(line.split()[1])): os.fsdecode(line.split()[2]) for line in lines}


def _unescaped(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda found: bytes([int(found[1], 8)]), field))


def _escaped(folder: Path) -> str:
    return re.sub(r"([\\,:])", r"\\\1", str(folder))


def _mount(source: str | Path, target: Path, kind: str = "", flags: int = 0, options: str = "") -> None:
    call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, os.fsencode(options) or None)


def _bind_read_only(real: Path, place: Path) -> None:
    _mount(real, place, flags=_BIND | _RECURSIVE)
    attributes = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    try:
        call("syscall", _MOUNT_SETATTR, _HERE, os.fsencode(place), _WHOLE_TREE, attributes, len(attributes))
    except OSError as error:  # no `OSError`, which callers pass over: the real files are writable here now
        raise RuntimeError(f"{real} cannot be made read-only") from error
