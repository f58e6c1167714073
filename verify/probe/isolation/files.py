"""Files that Paddle's C++ opens itself, and moves that the isolation alone would refuse."""

from __future__ import annotations

import errno
import os
import shutil
from typing import Any

from ..patching import hook_function
from ..rehearsal.saving import Saving
from .guard import WriteGuard


class NativeFiles:
    """Paths for Paddle's C++, which opens them out of the sight of Python's hooks."""

    def __init__(self, guard: WriteGuard, saving: Saving) -> None:
        self._guard, self._saving = guard, saving

    def for_reading(self, path: str) -> Any:
        return self._guard.for_reading(path)

    def for_writing(self, path: str) -> Any:
        self._saving.expect(path)
        return self._guard.for_writing(path)


def allow_moves_between_mounts() -> None:
    """An overlay cannot rename a real folder, and splits one file system into several."""

    def move(original: Any, src: Any, dst: Any, **folders: Any) -> None:
        try:
            original(src, dst, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV or folders:
                raise
            if os.path.isdir(src) and not os.path.islink(src):
                if os.path.isdir(dst):
                    os.rmdir(dst)
                shutil.copytree(src, dst, symlinks=True)
                shutil.rmtree(src)
            else:
                shutil.copy2(src, dst, follow_symlinks=False)
                os.unlink(src)

    for name in ("rename", "replace"):
        hook_function(os, name, move)
