"""Telling the user's code from Paddle's, Python's and the probe's."""

from __future__ import annotations

import os
import re
import sys
from functools import lru_cache
from types import FrameType
from typing import TYPE_CHECKING, Iterable

from .isolation.mirror import is_below

if TYPE_CHECKING:
    from .journal import Stack

_FRAME = re.compile(r'File "(.+?)", line (\d+)')
_PROBE = os.path.dirname(__file__) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")
#: Installed packages count as the user's when they were rewritten.
OWN_FOLDERS: list[str] = []


@lru_cache(maxsize=None)
def is_users(file: str) -> bool:
    if file.startswith(_PROBE):
        return False
    if any(is_below(file, folder) and not _INSTALLED.search(file[len(folder) :]) for folder in OWN_FOLDERS):
        return True
    if file.startswith("<") or _INSTALLED.search(file):
        return False
    return not is_below(file, _STANDARD_LIBRARY)


def ends_in_paddle(frames: list[str]) -> bool:
    """For a formatted traceback. The probe's hooks around Paddle's operators do not count."""
    files = [found[1] for found in map(_FRAME.search, frames) if found and not found[1].startswith(_PROBE)]
    return any(f"{os.sep}paddle{os.sep}" in file for file in files[-1:])


def is_called_from(function: str) -> bool:
    """Whether a function of this name in the user's code is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not (frame.f_code.co_name == function and is_users(frame.f_code.co_filename)):
        frame = frame.f_back
    return frame is not None


def user_stack() -> Stack:
    stack = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if is_users(frame.f_code.co_filename):
            stack.append((os.path.abspath(frame.f_code.co_filename), frame.f_lineno))
        frame = frame.f_back
    return stack


def called_by_user(through: tuple[str, ...] = ()) -> bool:
    """Whether the nearest caller outside the probe, and outside the packages in `through`, is the user's code."""
    frame = _caller(through)
    return frame is not None and is_users(frame.f_code.co_filename)


def caller_package() -> str:
    frame = _caller(())
    return _package_of(frame) if frame else ""


def _caller(through: tuple[str, ...]) -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and (frame.f_code.co_filename.startswith(_PROBE) or _package_of(frame) in through):
        frame = frame.f_back
    return frame


def _package_of(frame: FrameType) -> str:
    is_dispatch = frame.f_code.co_filename.startswith("<__array_function__")  # numpy's, in no module
    return "numpy" if is_dispatch else str(frame.f_globals.get("__name__")).partition(".")[0]


def parse_stack(lines: Iterable[str]) -> Stack:
    """The user's frames in a formatted traceback, such as the one that Paddle keeps with each operator."""
    frames = _FRAME.findall("\n".join(lines))
    if not (frames and frames[-1][0].endswith("launch.py")):  # fluid alone lists the innermost frame first
        frames.reverse()
    return [(os.path.abspath(file), int(line)) for file, line in frames if is_users(file)]
