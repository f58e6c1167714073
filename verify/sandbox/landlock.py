"""Landlock, with which a process gives up the right to write outside some folders, for its children too."""

import os
import struct
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .syscalls import call, forgo_new_privileges

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1
_WRITE_FILE = 1 << 1
#: The rights to change something, by the version of Landlock that added them: entries, moves, and truncation.
_WRITE_RIGHTS = {1: _WRITE_FILE | 0x1FF0, 2: 1 << 13, 3: 1 << 14}
_SIGNALS, _SIGNALS_SINCE = 1 << 1, 6


def write_only_below(folders: Sequence[Path]) -> None:
    version = _version()
    rights = sum(added for since, added in _WRITE_RIGHTS.items() if since <= version)
    # Python keeps its locks and queues in /dev/shm, under names that cannot be known beforehand.
    granted = {**dict.fromkeys([*folders, Path("/dev/shm")], rights), Path("/dev"): _WRITE_FILE}
    _restrict(struct.pack("Q", rights), {folder: allowed for folder, allowed in granted.items() if folder.is_dir()})


def keep_signals_inside() -> None:
    """Where Landlock can: a launch script may begin with `pkill -f train.py`."""
    with suppress(OSError):
        if _version() >= _SIGNALS_SINCE:
            _restrict(struct.pack("3Q", 0, 0, _SIGNALS), {})


def _version() -> int:
    return call("syscall", _CREATE_RULESET, None, 0, 1)


def _restrict(attributes: bytes, granted: dict[Path, int]) -> None:
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for folder, rights in granted.items():
        opened = os.open(folder, os.O_RDONLY)
        call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, opened), 0)
        os.close(opened)
    forgo_new_privileges()
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
