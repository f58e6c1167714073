"""Gives the user's code a clock that moves with each reading, so that two runs print the same times."""

from __future__ import annotations

import functools
import threading
import time
from typing import Any

from ..frames import called_by_user


class _Elapsed(threading.local):
    seconds = 0.0


def install_clock(start: float, tick: float) -> None:
    elapsed = _Elapsed()

    def read(original: Any, origin: float) -> Any:
        if not called_by_user():
            return original()
        elapsed.seconds += tick
        return origin + elapsed.seconds

    def sleep(original: Any, seconds: float) -> None:
        original(seconds)
        if called_by_user():
            elapsed.seconds += seconds

    hooks = {name: (read, [0.0]) for name in ("perf_counter", "monotonic", "process_time", "clock")}
    for name, (hook, arguments) in {**hooks, "time": (read, [start]), "sleep": (sleep, [])}.items():
        original = getattr(time, name, None)
        if original is not None:
            # A partial, unlike a function, does not become a method when a class stores it.
            setattr(time, name, functools.update_wrapper(functools.partial(hook, original, *arguments), original))
