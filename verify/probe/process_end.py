"""Records how a process of the program ended, be it the first, a forked one or one that a launch script started."""

from __future__ import annotations

import contextlib
import os
import queue
import sys
import threading
import traceback
from multiprocessing import process, util
from typing import Any, Callable

from .events import CaughtError, CrashEvent, EndEvent, SyntheticEvent
from .journal import READER_DIED
from .patching import wrap
from .session import Session
from .termination import Termination

#: Faults of the program or its environment, which synthetic data must not paper over.
_NOT_FOR_LACK_OF_DATA = (ImportError, NameError, SyntaxError, AttributeError, TypeError, MemoryError)


class ProcessEnd:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._thread_errors: queue.Queue[Exception] = queue.Queue()
        self._termination = Termination(self._record_the_rest)

    def install(self) -> None:
        wrap(threading.Thread, "_bootstrap_inner", self._start_thread)
        wrap(process.BaseProcess, "_bootstrap", self._start_process)
        self._session.before_leading.append(self._termination.record_first)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._session.catch_up, after_in_child=self._after_fork)
        self._termination.install()

    def run(self, program: Callable[[], None]) -> None:
        session = self._session
        error = _error_of(program)
        if session.is_first_process or session.is_observed:
            if error is None and not session.pace.work.steps:
                _wait_for_others()
                session.catch_up()
                if session.steps:
                    _end_workers()
            error = self._conclude(error)
        if session.is_first_process or session.pace.work.total:
            if error is not None and not isinstance(error, SystemExit):
                traceback.print_exception(type(error), error, error.__traceback__)
            session.leave(_exit_status(error))
        _pass_on(error)  # any other process ends as Python would end it

    def _after_fork(self) -> None:
        session = self._session
        session.journal.reopen()
        session.is_first_process = session.is_observed = False
        session.pace.work.steps = session.pace.work.total = 0

    def _record_the_rest(self) -> None:
        self._session.catch_up()
        self._session.finish()

    def _start_thread(self, original: Any, thread: threading.Thread) -> None:
        def run(own_run: Any) -> None:
            try:
                own_run()
            except Exception as error:
                self._thread_errors.put(error)
                if self._session.pace.work.steps:
                    self._session.write(CrashEvent(self._session.describe(error)))
                raise

        wrap(thread, "run", run)
        original(thread)

    def _start_process(self, original: Any, child: Any, *args: Any, **kwargs: Any) -> Any:
        def run(own_run: Any) -> None:
            error = _error_of(own_run)
            _pass_on(self._conclude(error) if self._session.is_observed else error)
            self._session.is_observed = False  # a spawned process goes on to the end of its own `main`

        wrap(child, "run", run)
        return original(child, *args, **kwargs)

    def _conclude(self, error: BaseException | None) -> BaseException | None:
        """Returns the error that remains, once a graph that lacked its data has been given synthetic batches."""
        session = self._session
        with self._termination.put_off():
            session.catch_up()
            error = self._error_of_a_reader(error) or error
            described = session.describe(error) if error is not None else None
            lacks_data = not session.steps if described is None else _may_lack_data(error, described)
            if lacks_data and session.waiting_passes() and (error is not None or session.is_first_process):
                session.write(SyntheticEvent(described))
                session.is_unfinished = True
                from .synthetic import train_on_synthetic_data  # needs Paddle

                error = _error_of(lambda: train_on_synthetic_data(session))
                described = session.describe(error) if error is not None else None
            if described is not None:
                session.write(CrashEvent(described))
            session.finish()
            session.write(EndEvent())
        return error

    def _error_of_a_reader(self, error: BaseException | None) -> Exception | None:
        """When a data reader's thread raises, Paddle says only that its queue was killed, or nothing at all."""
        reader_died = error is not None and READER_DIED in str(error)
        if reader_died or (error is None and not self._session.steps and "paddle" in sys.modules):
            with contextlib.suppress(queue.Empty):
                return self._thread_errors.get(timeout=10 if reader_died else 0.2)
        return None


def _error_of(action: Callable[[], None]) -> BaseException | None:
    try:
        action()
    except SystemExit as leaving:
        return leaving if leaving.code else None
    except BaseException as raised:
        return raised
    return None


def _pass_on(error: BaseException | None) -> None:
    if error is not None:
        raise error


def _exit_status(error: BaseException | None) -> int:
    code = getattr(error, "code", None)
    return code if isinstance(code, int) else int(error is not None)


def _wait_for_others() -> None:
    """As Python does at its exit. The training may be in one of them."""
    others: list[Any] = [*threading.enumerate(), *process.active_children()]
    for other in others:
        is_the_programs = not type(other).__module__.startswith("concurrent.") and "ThreadPool" not in other.name
        if not other.daemon and other is not threading.current_thread() and is_the_programs:
            other.join()


def _end_workers() -> None:
    """As Python does next. The worker of a pool that was left open records its end only now."""
    with contextlib.suppress(Exception):  # Paddle's data loader raises when its workers die
        util._exit_function()  # type: ignore[attr-defined]


def _may_lack_data(error: BaseException | None, described: CaughtError) -> bool:
    if READER_DIED in described.text:
        return True
    return described.phase in (None, "run") and not isinstance(error, _NOT_FOR_LACK_OF_DATA)
