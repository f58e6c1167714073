"""A seccomp filter that has the supervisor decide on some system calls of all its descendants.

A process can restrict only itself and its later children. The gate also holds those that were started earlier, such as
the launch script that uploads a model once Python has ended.
"""

import ctypes
import errno
import os
import platform
import struct
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..probe.isolation.network import is_network_socket
from .syscalls import call, forgo_new_privileges


class _MetadataCall(NamedTuple):
    """A call that changes a file without opening it: the positions of its folder or file descriptor, and its path."""

    descriptor: int | None
    path: int | None
    follows_links: bool = True


_BY_PATH, _OF_LINK, _BY_DESCRIPTOR, _AT = (
    _MetadataCall(None, 0),
    _MetadataCall(None, 0, False),
    _MetadataCall(0, None),
    _MetadataCall(0, 1),
)


class _Machine(NamedTuple):
    architecture: int
    seccomp: int
    #: connect, sendto, sendmsg and sendmmsg.
    sending: tuple[int, ...]
    #: The families of chmod, chown, utime, setxattr and truncate, of which Landlock governs at most the last.
    changes: dict[int, _MetadataCall]


def _changes(*groups: tuple[_MetadataCall, Sequence[int]]) -> dict[int, _MetadataCall]:
    return {number: change for change, numbers in groups for number in numbers}


_MACHINES = {
    "x86_64": _Machine(
        0xC000003E,
        317,
        (42, 44, 46, 307),
        _changes(
            (_BY_PATH, (76, 90, 92, 132, 188, 197, 235)),
            (_OF_LINK, (94, 189, 198)),
            (_BY_DESCRIPTOR, (91, 93, 190, 199)),
            (_AT, (260, 261, 268, 280, 452)),
        ),
    ),
    "aarch64": _Machine(
        0xC00000B7,
        277,
        (203, 206, 211, 269),
        _changes(
            (_BY_PATH, (5, 14, 45)), (_OF_LINK, (6, 15)), (_BY_DESCRIPTOR, (7, 16, 52, 55)), (_AT, (53, 54, 88, 452))
        ),
    ),
}
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _ASK = 0x7FFF0000, 0x7FC00000
_SET_FILTER, _WITH_LISTENER = 1, 8
_RECEIVE, _ANSWER, _GO_ON = 0xC0502100, 0xC0182101, 1
_REQUEST = struct.Struct("QIIiIQ6Q")
_HERE = -100
_LONGEST_PATH = 4096
#: Before it, a call cannot be let through once it was asked about.
_LEAST_KERNEL = (5, 5)


class SeccompGate:
    def __init__(self, offline: Path, writable: Sequence[Path] | None) -> None:
        """The network is refused once the file `offline` exists. With `writable`, so is a change of any other file."""
        machine = _MACHINES.get(platform.machine())
        if machine is None or platform.system() != "Linux" or _kernel() < _LEAST_KERNEL:
            raise OSError("this system has no seccomp listener")
        self._machine, self._offline, self._writable = machine, offline, writable or ()
        self._listener = _install(machine, [*machine.sending, *(machine.changes if writable else ())])

    def serve(self) -> None:
        while True:
            with suppress(OSError):  # the caller has died meanwhile
                request = ctypes.create_string_buffer(_REQUEST.size)
                call("ioctl", self._listener, _RECEIVE, request)
                identity, process, _, number, _, _, *arguments = _REQUEST.unpack(request.raw)
                refusal = self._refusal(process, number, arguments)
                answer = struct.pack("QqiI", identity, 0, -refusal, 0 if refusal else _GO_ON)
                call("ioctl", self._listener, _ANSWER, answer)

    def _refusal(self, process: int, number: int, arguments: list[int]) -> int:
        if number in self._machine.sending:
            is_refused = self._offline.exists() and is_network_socket(process, _descriptor(arguments[0]))
            return errno.ENETUNREACH if is_refused else 0
        try:
            changed = _changed_file(process, self._machine.changes[number], arguments)
        except (OSError, ValueError):
            return errno.EACCES
        is_a_users_file = os.path.lexists(changed) and not any(map(changed.is_relative_to, self._writable))
        return errno.EACCES if is_a_users_file else 0


def _kernel() -> tuple[int, ...]:
    return tuple(int(part) for part in platform.release().partition("-")[0].split(".")[:2] if part.isdigit())


def _install(machine: _Machine, numbers: list[int]) -> int:
    count = len(numbers)
    program = [
        (_LOAD, 0, 0, 4),
        (_JUMP_IF_EQUAL, 0, count + 1, machine.architecture),
        (_LOAD, 0, 0, 0),
        *((_JUMP_IF_EQUAL, count - position, 0, number) for position, number in enumerate(numbers)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _ASK),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    forgo_new_privileges()
    described = struct.pack("HP", len(program), ctypes.addressof(code))
    return call("syscall", machine.seccomp, _SET_FILTER, _WITH_LISTENER, described)


def _descriptor(argument: int) -> int:
    return ctypes.c_int(argument).value


def _changed_file(process: int, change: _MetadataCall, arguments: list[int]) -> Path:
    descriptor = _HERE if change.descriptor is None else _descriptor(arguments[change.descriptor])
    name = ""
    if change.path is not None and arguments[change.path]:
        with open(f"/proc/{process}/mem", "rb", buffering=0) as memory:
            memory.seek(arguments[change.path])
            name = os.fsdecode(memory.read(_LONGEST_PATH).partition(b"\0")[0])
    start = "cwd" if descriptor == _HERE else f"fd/{descriptor}"
    path = Path(f"/proc/{process}", start, name.replace("/proc/self/", f"/proc/{process}/"))
    return Path(os.path.realpath(path)) if change.follows_links else Path(os.path.realpath(path.parent), path.name)
