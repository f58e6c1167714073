"""Keeps the program's writes inside the mirror, also those by absolute path or through a link to a large file."""

from __future__ import annotations

import builtins
import contextlib
import enum
import functools
import io
import os
import shutil
import threading
from typing import Any, Iterator

from ..patching import argument, hook_function, when_imported
from .mirror import is_below, make_private, mirrored, unmirrored

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class _Link(enum.Enum):
    """What a write does to a link in the mirror that is in its way."""

    DROP = enum.auto()  # the content is about to be replaced
    COPY = enum.auto()  # the content is about to be changed
    LEAVE = enum.auto()  # only the folder's entry changes


#: Common functions that open a file in C: the module, the name, and what happens to the file, whose path comes first.
_NATIVE_WRITERS = (("sqlite3", "connect", _Link.COPY), ("cv2", "imwrite", _Link.DROP))


class WriteGuard:
    def __init__(self, scratch: str, mirror: str) -> None:
        self._mirror = mirror
        self._scratch = scratch
        self._open_to_writes = [scratch, "/dev", "/proc"]
        #: Paths outside the mirror that the program has changed, and so must read from the mirror.
        self._diverted: set[str] = set()
        self._thread = threading.local()

    def for_reading(self, path: Any) -> Any:
        if not self._diverted or not self._applies(path):
            return path
        absolute = os.path.abspath(os.fsdecode(path))
        if is_below(absolute, self._scratch):
            return path
        changed = any(is_below(absolute, done) or os.path.dirname(done) == absolute for done in list(self._diverted))
        return mirrored(self._mirror, absolute) if changed else path

    def for_writing(self, path: Any, link: _Link = _Link.DROP) -> Any:
        """Where a write to `path` goes."""
        if not self._applies(path):
            return path
        with self._unguarded():
            absolute = os.path.abspath(os.fsdecode(path))
            if not is_below(absolute, self._mirror):
                if any(is_below(absolute, folder) for folder in self._open_to_writes):
                    return path
                self._diverted.add(absolute)
                absolute = mirrored(self._mirror, absolute)
            make_private(self._mirror, os.path.dirname(absolute))
            if link is not _Link.LEAVE and os.path.islink(absolute):
                self._unshare(absolute, keep=link is _Link.COPY)
            return absolute

    def install(self) -> None:
        for name in ("stat", "lstat", "listdir", "access"):
            hook_function(os, name, self._read)
        hook_function(os, "scandir", self._scan)
        for name in ("mkdir", "remove", "unlink"):
            hook_function(os, name, functools.partial(self._write, _Link.LEAVE))
        for name in ("chmod", "utime", "truncate"):
            hook_function(os, name, functools.partial(self._write, _Link.COPY))
        for name in ("rename", "replace"):
            hook_function(os, name, self._move)
        for name in ("symlink", "link"):
            hook_function(os, name, self._link)
        hook_function(os, "chdir", self._enter)
        hook_function(os, "rmdir", self._remove_folder)
        hook_function(shutil, "rmtree", self._remove_folder)
        hook_function(os, "open", self._open_descriptor)
        hook_function(io, "open", self._open)
        builtins.open = io.open
        self._guard_file_objects()
        for module, name, link in _NATIVE_WRITERS:
            when_imported(module, functools.partial(self._guard_writer, name, link))

    @contextlib.contextmanager
    def _unguarded(self) -> Iterator[None]:
        self._thread.busy = True
        try:
            yield
        finally:
            self._thread.busy = False

    def _applies(self, path: Any) -> bool:
        is_path = isinstance(path, (str, bytes, os.PathLike))
        return bool(self._mirror) and is_path and not getattr(self._thread, "busy", False)

    def _unshare(self, link: str, keep: bool) -> None:
        real = os.path.realpath(link)
        if os.path.isdir(real):
            make_private(self._mirror, link)
        elif not any(is_below(real, folder) for folder in self._open_to_writes):
            os.unlink(link)
            if keep and os.path.isfile(real):
                shutil.copy(real, link)

    def _read(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if args and kwargs.get("dir_fd") is None:
            args = (self.for_reading(args[0]), *args[1:])
        return original(*args, **kwargs)

    def _scan(self, original: Any, path: Any = ".") -> Any:
        """A walk does not enter links, so the folders that it is about to find are made real ones."""
        path = self.for_reading(path)
        if self._applies(path) and os.path.isdir(path) and is_below(os.path.abspath(os.fsdecode(path)), self._mirror):
            folder = os.path.abspath(os.fsdecode(path))
            with self._unguarded():
                make_private(self._mirror, folder)
                for entry in list(original(folder)):
                    real = unmirrored(self._mirror, entry.path)
                    if entry.is_symlink() and entry.is_dir() and not os.path.islink(real):
                        make_private(self._mirror, entry.path)
        return original(path)

    def _guard_writer(self, name: str, link: _Link, module: Any) -> None:
        def write(original: Any, *args: Any, **kwargs: Any) -> Any:
            path = args[0] if args else None
            if isinstance(path, (str, os.PathLike)) and not os.fsdecode(path).startswith((":memory:", "file:")):
                args = (self.for_writing(path, link) if path else path, *args[1:])
            return original(*args, **kwargs)

        if hasattr(module, name):
            hook_function(module, name, write)

    def _guard_file_objects(self) -> None:
        """`io.FileIO` is a C type that cannot be hooked, so a subclass takes its name and makes real instances."""
        real, open_guarded = io.FileIO, self._open

        class StandsForFileIO(type):
            def __call__(cls, *args: Any, **kwargs: Any) -> Any:
                return open_guarded(real if cls.__base__ is real else super().__call__, *args, **kwargs)

            def __instancecheck__(cls, instance: Any) -> bool:
                return isinstance(instance, real)

        vars(io)["FileIO"] = StandsForFileIO("FileIO", (real,), {})

    def _write(self, link: _Link, original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        return original(self.for_writing(path, link) if kwargs.get("dir_fd") is None else path, *args, **kwargs)

    def _enter(self, original: Any, path: Any) -> None:
        if self._applies(path) and not is_below(os.path.abspath(os.fsdecode(path)), self._scratch):
            path = mirrored(self._mirror, os.path.abspath(os.fsdecode(path)))
        original(path)

    def _move(self, original: Any, src: Any, dst: Any, **kwargs: Any) -> Any:
        return original(self.for_writing(src, _Link.LEAVE), self.for_writing(dst, _Link.LEAVE), **kwargs)

    def _link(self, original: Any, src: Any, dst: Any, *args: Any, **kwargs: Any) -> Any:
        return original(self.for_reading(src), self.for_writing(dst, _Link.LEAVE), *args, **kwargs)

    def _remove_folder(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("dir_fd") is None:
            path = self.for_writing(path, _Link.LEAVE)
            if os.path.islink(path) and os.path.isdir(unmirrored(self._mirror, os.fsdecode(path))):
                path = self.for_writing(path)
        return original(path, *args, **kwargs)

    def _open(self, original: Any, file: Any, *args: Any, **kwargs: Any) -> Any:
        mode = argument(args, kwargs, 0, "mode") or "r"
        if "w" in mode:
            file = self.for_writing(file)
        elif set(mode) & set("ax+"):
            file = self.for_writing(file, _Link.COPY)
        else:
            file = self.for_reading(file)
        return original(file, *args, **kwargs)

    def _open_descriptor(self, original: Any, path: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("dir_fd") is None:
            link = _Link.DROP if flags & os.O_TRUNC else _Link.COPY
            path = self.for_writing(path, link) if flags & _WRITE_FLAGS else self.for_reading(path)
        return original(path, flags, *args, **kwargs)
