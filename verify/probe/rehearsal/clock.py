"""Gives the user's code a clock that moves with each reading, so that two runs print the same times."""

from __future__ import annotations

import functools
import sys
import threading
import time
from typing import Any

from ..frames import is_users


class _Elapsed(threading.local):
    seconds = 0.0


def _is_the_users_call() -> bool:
    """The very caller counts, since the probe reads the real clock below the user's lines."""
    return is_users(sys._getframe(2).f_code.co_filename)


def install_clock(start: float, tick: float) -> None:
    elapsed = _Elapsed()

    def read(original: Any, origin: float) -> Any:
        if not _is_the_users_call():
            return original()
        elapsed.seconds += tick
        return origin + elapsed.seconds

    def sleep(original: Any, seconds: float) -> None:
        original(seconds)
        if _is_the_users_call():
            elapsed.seconds += seconds

    hooks = {name: (read, [0.0]) for name in ("perf_counter", "monotonic", "process_time", "clock")}
    for name, (hook, arguments) in {**hooks, "time": (read, [start]), "sleep": (sleep, [])}.items():
        original = getattr(time, name, None)
        if original is not None:
            # A partial, unlike a function, does not become a method when a class stores it.
            setattr(time, name, functools.update_wrapper(functools.partial(hook, original, *arguments), original))
