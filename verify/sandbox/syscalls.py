"""The system calls of Linux that Python does not offer."""

import ctypes
import os
import sys
from functools import cache

_NO_NEW_PRIVILEGES = 38
_CHILD_SUBREAPER = 36


@cache
def _libc() -> ctypes.CDLL:
    if sys.platform != "linux":
        raise OSError("this needs Linux")
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    """A function of the C library, which raises where it fails."""
    converted = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc(), function)(*converted)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
    return result


def forgo_new_privileges() -> None:
    """The kernel lets a process restrict itself only after this."""
    call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)


def adopt_orphans() -> None:
    """Makes this process the parent of each descendant whose own has ended, so that none gets out of sight."""
    call("prctl", _CHILD_SUBREAPER, 1, 0, 0, 0)
