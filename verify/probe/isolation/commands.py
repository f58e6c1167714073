"""Refuses to start other programs, where the system cannot keep them from the user's files."""

from __future__ import annotations

import os
import subprocess
import sys
from types import FrameType
from typing import Any

from ..events import RefusedEvent
from ..frames import is_users, user_stack
from ..patching import argument, hook_function, wrap
from ..session import Session

_STARTERS = "system execv execve spawnv spawnve posix_spawn posix_spawnp startfile".split()
#: Modules that start commands only to learn about the machine.
_CURIOUS = ("platform", "ctypes.util", "uuid", "importlib._bootstrap", "paddle.fluid.core", "paddle.base.core")


def refuse_commands(session: Session) -> None:
    def check(command: Any) -> None:
        words = [os.fsdecode(word) for word in command] if isinstance(command, (list, tuple)) else [str(command)]
        if words[:1] == [session.plan.interpreter] or not _is_on_behalf_of_the_user():
            return
        session.journal.write(RefusedEvent(user_stack(), " ".join(words)), session.steps)
        session.take_the_lead()
        session.stop(None)

    def start(original: Any, *args: Any, **kwargs: Any) -> Any:
        check(next((each for each in reversed(args) if isinstance(each, (str, list, tuple))), ""))
        return original(*args, **kwargs)

    def popen(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
        check(argument(args, kwargs, 0, "args"))
        return original(self, *args, **kwargs)

    for name in filter(vars(os).__contains__, _STARTERS):
        hook_function(os, name, start)
    wrap(subprocess.Popen, "__init__", popen)


def _is_on_behalf_of_the_user() -> bool:
    """False for what a package does while it is imported: Paddle asks the shell for the processor's features."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not is_users(frame.f_code.co_filename):
        if frame.f_globals.get("__name__") in _CURIOUS:
            return False
        frame = frame.f_back
    return True
