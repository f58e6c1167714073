"""Runs unfluid as a user who is not root, and on a system that forbids some isolation, as containers do."""

import ctypes
import errno
import json
import os
import platform
import struct
import subprocess
import sys
from pathlib import Path

from kit.command_line import COMMAND
from unfluid.verify.runtimes import CACHE_VARIABLE, runtimes_folder
from unfluid.verify.sandbox.syscalls import call, forgo_new_privileges

NOBODY = 65534
_NUMBERS = {
    "x86_64": {"unshare": 272, "landlock": 444, "seccomp": 317},
    "aarch64": {"unshare": 97, "landlock": 444, "seccomp": 277},
}
#: The system calls that a system at each level refuses.
FORBIDDEN = {"overlay": (), "landlock": ("unshare",), "none": ("unshare", "landlock")}


def start_unfluid(*arguments, folder, forbidden=(), as_nobody=False, **variables):
    """If the tests are not run as root, their own user stands for `nobody`."""
    as_nobody = as_nobody and os.geteuid() == 0
    environment = os.environ | {CACHE_VARIABLE: str(runtimes_folder().parent)} | variables
    if as_nobody:
        for path in (folder.parent, *folder.parent.rglob("*")):
            os.lchown(path, NOBODY, NOBODY)
        environment["HOME"] = str(folder.parent)

    def confine():
        if as_nobody:
            _become_nobody([folder, runtimes_folder(), Path(sys.executable).resolve(), Path(__file__)])
        if forbidden:
            _forbid([_NUMBERS[platform.machine()][name] for name in forbidden])
        os.chdir(folder)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, preexec_fn=confine, **pipes)


def verdict_of(*arguments, **settings):
    """The verdict as JSON, with what was written to standard error as its `progress`."""
    output, progress = start_unfluid(*arguments, "--format", "json", **settings).communicate()
    assert output, progress
    return json.loads(output)["verdict"] | {"progress": progress}


def _become_nobody(needed):
    """Root's private folders on the way to what is needed are opened, in a mount namespace of this process alone."""
    call("unshare", 0x20000)
    call("mount", b"none", b"/", None, 0x44000, None)
    closed = {folder for path in needed for folder in path.parents if not folder.stat().st_mode & 0o001}
    for folder in sorted(each for each in closed if each.stat().st_uid != NOBODY):
        handle = os.open(folder, os.O_RDONLY)
        call("mount", b"tmpfs", bytes(folder), b"tmpfs", 0, b"mode=755")
        for entry in os.scandir(handle):
            if entry.is_dir():
                (folder / entry.name).mkdir()
                call(
                    "mount",
                    os.fsencode(f"/proc/self/fd/{handle}/{entry.name}"),
                    bytes(folder / entry.name),
                    None,
                    0x5000,
                    None,
                )
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)


def _forbid(numbers):
    checks = [(0x15, len(numbers) - position, 0, number) for position, number in enumerate(numbers)]
    program = [(0x20, 0, 0, 0), *checks, (0x06, 0, 0, 0x7FFF0000), (0x06, 0, 0, 0x50000 | errno.EPERM)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    forgo_new_privileges()
    call("prctl", 22, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)
