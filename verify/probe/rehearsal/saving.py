"""Records what a program saves, before the program can overwrite or remove it."""

from __future__ import annotations

import builtins
import contextlib
import functools
import io
import itertools
import os
import shutil
import subprocess
import threading
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..events import SavedEvent
from ..frames import called_by_user, caller_package, user_stack
from ..isolation.mirror import is_below, unmirrored
from ..patching import Nesting, argument, hook_function, when_imported, wrap
from ..session import Session
from .file_formats import arrays_in, is_text

if TYPE_CHECKING:
    from ..journal import Array, Stack

#: Packages that save what their caller gives them. Others write caches and logs of their own.
_SAVERS = ("numpy", "pandas", "zipfile", "pathlib", "codecs", "tempfile")
_PAINTERS = ("imageio", "scipy", "skimage")
_MAX_FILES, _LARGEST_FILE = 10_000, 2 << 30
_MAX_ARRAYS, _LONGEST_TEXT = 20_000, 1 << 20


@dataclass
class _Written:
    after_steps: int
    stack: Stack
    #: Where what the program adds begins.
    start: int
    #: Paddle's text files describe programs, which differ between versions.
    by_paddle: bool
    file: Any = None

    def open_file(self) -> Any:
        file = self.file and self.file()
        return None if file is None or file.closed else file


class Saving:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._pending: dict[str, _Written] = {}
        self._reading = Nesting()
        self._files = 0

    def install(self) -> None:
        hook_function(io, "open", self._open)
        builtins.open = io.open
        for owner, names in ((os, "remove unlink rename replace system"), (shutil, "rmtree")):
            for name in names.split():
                hook_function(owner, name, self._before_files_change)
        hook_function(subprocess, "_cleanup", self._before_files_change)  # with which each `Popen` begins
        when_imported("cv2", lambda cv2: wrap(cv2, "imwrite", functools.partial(self._save_image, 0, 1)))
        when_imported("PIL.Image", lambda pil: wrap(pil.Image, "save", functools.partial(self._save_image, 1, 0)))
        self._session.after_step.append(self._collect)
        self._session.finishers.append(lambda: self._collect(open_ones_too=True))

    def expect(self, path: Any, appends: bool = False, by_paddle: bool = True) -> _Written | None:
        """The program is about to write this file."""
        session = self._session
        is_main = threading.current_thread() is threading.main_thread() or session.pace.work.total
        if not (session.is_observed and is_main and session.plan.compare and session.plan.rehearse):
            return None
        if self._reading or session.finishing or not isinstance(path, (str, os.PathLike)):
            return None
        file = os.path.abspath(os.fsdecode(path))
        if is_below(file, "/dev") and not is_below(file, "/dev/shm"):
            return None
        if file in self._pending:
            self._record(file)
        start = os.path.getsize(file) if appends and os.path.isfile(file) else 0
        self._pending[file] = _Written(session.steps, user_stack(), start, by_paddle)
        return self._pending[file]

    def _open(self, original: Any, file: Any, *args: Any, **kwargs: Any) -> Any:
        mode, written = argument(args, kwargs, 0, "mode") or "r", None
        if set(mode) & set("wax"):
            by_paddle = caller_package() == "paddle"
            if by_paddle or called_by_user(through=_SAVERS):
                written = self.expect(file, "a" in mode, by_paddle)
        opened = original(file, *args, **kwargs)
        if written:
            written.file = weakref.ref(opened)
        return opened

    def _save_image(self, path_at: int, image_at: int, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Its pixels, which each version of a library compresses differently."""
        path = argument(args, kwargs, path_at, "filename", "fp")
        written = self.expect(path) if len(args) > image_at and called_by_user(through=_PAINTERS) else None
        if written:
            file = os.path.abspath(os.fsdecode(path))
            del self._pending[file]
            self._write(file, written, {"pixels": np.asarray(args[image_at])}, None)
        return original(*args, **kwargs)

    def _before_files_change(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if self._session.is_observed:
            self._collect()
        return original(*args, **kwargs)

    def _collect(self, open_ones_too: bool = False) -> None:
        for file, written in list(self._pending.items()):
            if open_ones_too or not written.open_file():
                self._record(file)

    def _record(self, file: str) -> None:
        session, written = self._session, self._pending.pop(file, None)
        if written is None:
            return
        self._files += 1
        with self._reading, contextlib.suppress(OSError):
            if written.open_file():
                written.open_file().flush()
            if self._files > _MAX_FILES or os.path.getsize(file) - written.start > _LARGEST_FILE:
                text = "some of the saved files were not compared, for their number or their size."
                session.reach_limit("files", text, written.stack)
                return
            with open(file, "rb") as opened:
                opened.seek(written.start)
                data = opened.read()
            self._write(file, written, *self._content(os.path.basename(file), written, data))

    def _content(self, name: str, written: _Written, data: bytes) -> tuple[dict[str, Array], str | None]:
        """Its arrays or its text, as far as they are recorded."""
        found, reach_limit = arrays_in(data), self._session.reach_limit
        arrays = dict(itertools.islice(found, _MAX_ARRAYS))
        if next(found, None):
            reach_limit("arrays", f"only the first {_MAX_ARRAYS:,} arrays of {name} were compared.", written.stack)
        if arrays or written.by_paddle or not is_text(data):
            return arrays, None
        if len(data) > _LONGEST_TEXT:
            reach_limit("text", f"only the first {_LONGEST_TEXT >> 20} MiB of {name} was compared.", written.stack)
        return {}, data[:_LONGEST_TEXT].decode(errors="replace")

    def _write(self, file: str, written: _Written, arrays: dict[str, Array], text: str | None) -> None:
        journal, path = self._session.journal, unmirrored(self._session.plan.mirror, file)
        keys = {name: journal.save(array) for name, array in arrays.items()}
        journal.write(SavedEvent(written.stack, path, keys, text, written.by_paddle), written.after_steps)
