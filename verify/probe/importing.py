"""Imports each module of a library as a program would that imports nothing else, and records how that went.

Each import has a process of its own, forked from the one that imported its package. So no module can mend or harm
another, and neither a crash nor a hang stops the rest.
"""

from __future__ import annotations

import importlib
import os
import re
import signal
import sys
from importlib import machinery
from typing import Any

from .events import ImportEvent
from .isolation.files import NativeFiles
from .isolation.mirror import mirrored
from .markers import OFFLINE, put_marker
from .session import Session


class _OwnPackages:
    """Finds the library before an installed copy of it. Its folder cannot lead the path: it may hold another Paddle."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        return machinery.PathFinder.find_spec(name, [self._folders[name]]) if name in self._folders else None


def import_library(session: Session, files: NativeFiles) -> None:
    plan = session.plan
    put_marker(plan.journal, OFFLINE)
    importlib.import_module("paddle")
    from .isolation.native_io import guard_native_files  # needs Paddle

    guard_native_files(files)
    folders = {name: mirrored(plan.mirror, folder) for name, folder in plan.packages.items()}
    sys.meta_path.insert(0, _OwnPackages(folders))
    # Last, for the dependencies that lie beside it.
    sys.path += [folder for folder in dict.fromkeys(folders.values()) if _suits_this_python(folder)]
    sys.argv = ["-c"]
    # An overlay takes these writes too. Without them, each process would compile the library's dependencies anew.
    sys.dont_write_bytecode = bool(plan.mirror)
    _import_each(session, [name.split(".") for name in plan.modules], 1)
    session.leave(0)


def _suits_this_python(folder: str) -> bool:
    installed_for = re.search(r"python(\d+)\.(\d+)/(site|dist)-packages$", folder)
    return installed_for is None or (int(installed_for[1]), int(installed_for[2])) == sys.version_info[:2]


def _import_each(session: Session, modules: list[list[str]], depth: int) -> None:
    """Imports the names of this depth, and then what lies below each."""
    below: dict[str, list[list[str]]] = {}
    for parts in modules:
        if len(parts) >= depth:
            below.setdefault(".".join(parts[:depth]), []).append(parts)
    for name, members in below.items():
        if sys.modules.get(name) is not None:
            session.journal.write(ImportEvent(name), 0)
            _import_each(session, members, depth + 1)
            continue
        child = os.fork()
        if child == 0:
            try:
                if _imports(session, name):
                    _import_each(session, members, depth + 1)
            finally:
                session.leave(0)
        _, status = os.waitpid(child, 0)
        # Only the first event of a module counts, so this one is for an import that never returned.
        signal_number = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
        session.journal.write(ImportEvent(name, ended_by=signal_number), 0)


def _imports(session: Session, name: str) -> bool:
    process = os.getpid()
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, session.plan.seconds_to_import)
    try:
        importlib.import_module(name)
        error = None
    except BaseException as raised:
        error = session.describe(raised)
    signal.setitimer(signal.ITIMER_REAL, 0)
    if os.getpid() != process:  # the module has forked
        session.leave(0)
    session.journal.write(ImportEvent(name, error), 0)
    return error is None
