"""Finds and shuts the network sockets that a process has open. On a system other than Linux it finds none."""

from __future__ import annotations

import contextlib
import ctypes
import os
import socket
import sys

_PIDFD_OPEN, _PIDFD_GETFD = 434, 438
_LOCAL_PROTOCOLS = (b"UNIX", b"NETLINK")


def is_network_socket(process: int, descriptor: int) -> bool:
    if sys.platform != "linux":
        return False
    try:
        protocol = os.getxattr(f"/proc/{process}/fd/{descriptor}", "system.sockprotoname")
    except PermissionError:  # the process hides its descriptors, as ssh does
        return True
    except OSError:
        return False
    return not protocol.startswith(_LOCAL_PROTOCOLS)


def shut_connections(process: int) -> None:
    """A container may forbid this for any process but the caller's own."""
    with contextlib.suppress(OSError):
        for descriptor in map(int, os.listdir(f"/proc/{process}/fd")):
            if is_network_socket(process, descriptor):
                with contextlib.suppress(OSError, ValueError), socket.socket(fileno=_copy(process, descriptor)) as copy:
                    copy.shutdown(socket.SHUT_RDWR)


def _copy(process: int, descriptor: int) -> int:
    if process == os.getpid():
        return os.dup(descriptor)
    syscall = ctypes.CDLL(None).syscall
    handle = syscall(_PIDFD_OPEN, process, 0)
    copy: int = syscall(_PIDFD_GETFD, handle, descriptor, 0)
    os.close(handle)
    return copy
