"""Runs the user's program under the hooks, and records how it ended."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import importlib.util
import json
import os
import queue
import signal
import sys
import threading
import time
import tokenize
import types
from typing import Any

from . import frames
from .isolation.guard import WriteGuard
from .isolation.mirror import mirrored
from .journal import READER_DIED, Event
from .patching import wrap
from .plan import Plan
from .seeding import preserving_draws, seed_fresh_generators, seed_globals
from .session import Session

#: Faults of the program or its environment, which synthetic data must not paper over.
_NOT_FOR_LACK_OF_DATA = (ImportError, NameError, SyntaxError, AttributeError, TypeError, MemoryError)
_THREAD_ERRORS: queue.Queue[Exception] = queue.Queue()


class PaddleWatcher:
    """An import hook that waits for Paddle, so that the program can set its flags first."""

    def __init__(self, session: Session, guard: WriteGuard) -> None:
        self._session = session
        self._guard = guard
        self.parameters: Any = None

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "paddle":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        sys.meta_path.insert(0, self)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module
            vars(spec.loader)["exec_module"] = lambda module: self._load(execute, module)
        return spec

    def _load(self, execute: Any, module: types.ModuleType) -> None:
        session = self._session
        session.coverage.stop()
        with preserving_draws():
            execute(module)
            from .hooks import install_hooks  # needs Paddle

            self.parameters = install_hooks(session, self._guard)
        seed_fresh_generators(session.plan.seed)
        session.coverage.start()


def main(plan_file: str) -> None:
    with open(plan_file, encoding="utf-8") as file:
        plan = Plan(**json.load(file))
    faulthandler.enable(all_threads=False)
    threading.Thread(target=_leave_with_parent, args=(os.getppid(),), daemon=True).start()
    session, guard = Session(plan), WriteGuard(plan.scratch, plan.mirror)
    watcher = PaddleWatcher(session, guard)
    frames.OWN_FOLDERS += [os.path.dirname(mirrored(plan.mirror, file)) for file in plan.rewritten]
    sys.meta_path.insert(0, watcher)
    guard.redirect_imports(plan.rewritten)
    guard.install()
    wrap(threading.Thread, "run", _run_thread)
    seed_globals(plan.seed)
    session.coverage.start()
    error: BaseException | None = None
    try:
        _run_program(session, watcher)
    except SystemExit as leaving:
        error = leaving if leaving.code else None
    except BaseException as raised:
        error = raised
    if not session.journal.in_own_process:
        os._exit(0)
    _conclude(session, error)


def _run_thread(original: Any, thread: threading.Thread) -> None:
    try:
        original(thread)
    except Exception as error:
        _THREAD_ERRORS.put(error)
        raise


def _run_program(session: Session, watcher: PaddleWatcher) -> None:
    plan = session.plan
    sys.argv = [plan.script, *plan.arguments]
    sys.path.insert(0, os.path.dirname(plan.script))
    sys.path.append(os.getcwd())
    with tokenize.open(plan.script) as file:
        source = file.read()
    module = types.ModuleType("__main__")
    if plan.callable:
        module.__name__ = _module_name(plan.script)
        module.__package__ = module.__name__.rpartition(".")[0]
    module.__file__ = plan.script
    sys.modules[module.__name__] = module
    exec(compile(source, plan.script, "exec", dont_inherit=True), vars(module))
    if plan.callable:
        importlib.import_module("paddle")
        from .driver import train_callable  # needs Paddle

        train_callable(session, watcher.parameters, vars(module), source)


def _module_name(file: str) -> str:
    """The dotted name of a file in its package, whose root is put on the path so that relative imports work."""
    folder, parts = os.path.dirname(file), [os.path.splitext(os.path.basename(file))[0]]
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    sys.path.append(folder)
    return ".".join(parts)


def _conclude(session: Session, error: BaseException | None) -> None:
    error = _error_of_a_reader(session, error) or error
    described = session.describe(error) if error is not None else None
    lacks_data = not session.steps if described is None else _may_lack_data(error, described)
    if lacks_data and session.waiting_passes():
        session.journal.write("synthetic", cause=described)
        try:
            from .synthetic import train_on_synthetic_data  # needs Paddle

            train_on_synthetic_data(session)
            described = None
        except Exception as raised:
            described = session.describe(raised)
    if described is not None:
        session.journal.write("error", **described)
    session.finish("crashed" if described else "ended")


def _error_of_a_reader(session: Session, error: BaseException | None) -> Exception | None:
    """When a data reader's thread raises, Paddle says only that its queue was killed, or nothing at all."""
    reader_died = error is not None and READER_DIED in str(error)
    if reader_died or (error is None and not session.steps):
        with contextlib.suppress(queue.Empty):
            return _THREAD_ERRORS.get(timeout=10 if reader_died else 0.2)
    return None


def _may_lack_data(error: BaseException | None, described: Event) -> bool:
    if READER_DIED in described["text"]:
        return True
    return described["phase"] in (None, "run") and not isinstance(error, _NOT_FOR_LACK_OF_DATA)


def _leave_with_parent(parent: int) -> None:
    """Ends the run, with its workers, if unfluid itself was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
