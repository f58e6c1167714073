"""SIGTERM in a worker. A pool sends it as soon as it has a result, when the worker has yet to record the rest."""

from __future__ import annotations

import _thread
import contextlib
import os
import signal
import threading
import time
from typing import Callable, Iterator

_SECONDS_BETWEEN_REPEATS = 0.1


class Termination:
    """Replaces Paddle's handler, which allocates memory and so can hang, but none that the program has set."""

    def __init__(self, record_the_rest: Callable[[], None]) -> None:
        self._record_the_rest = record_the_rest
        self._is_asked_for = self._is_put_off = self._is_repeating = False
        self._forking = threading.local()

    def install(self) -> None:
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._hold, after_in_parent=self._release, after_in_child=self._after_fork)

    def record_first(self) -> None:
        if hasattr(signal, "pthread_kill") and self._may_set_handler():
            signal.signal(signal.SIGTERM, self._handle)
            self._start_repeating()

    @contextlib.contextmanager
    def put_off(self) -> Iterator[None]:
        self._is_put_off = True
        try:
            yield
        finally:
            self._is_put_off = False
            if self._is_asked_for:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                os.kill(os.getpid(), signal.SIGTERM)

    def _may_set_handler(self) -> bool:
        is_ours = signal.getsignal(signal.SIGTERM) in (signal.SIG_DFL, self._handle)
        return is_ours and threading.current_thread() is threading.main_thread()

    def _handle(self, *_: object) -> None:
        self._is_asked_for = True
        if not self._is_put_off:
            with self.put_off():
                self._record_the_rest()

    def _start_repeating(self) -> None:
        """A signal that comes just before a wait, or to another thread, is not handled until the wait is over."""
        reading, writing = os.pipe()
        os.set_blocking(writing, False)
        programs = signal.set_wakeup_fd(writing)
        self._is_repeating = programs == -1
        if self._is_repeating:
            # Not a `Thread`, which the program could list and wait for.
            _thread.start_new_thread(self._repeat, (reading, threading.get_ident()))
        else:
            signal.set_wakeup_fd(programs)

    def _repeat(self, reading: int, main_thread: int) -> None:
        while not self._is_asked_for:
            if signal.SIGTERM in os.read(reading, 512):
                time.sleep(_SECONDS_BETWEEN_REPEATS)
                if not self._is_asked_for and signal.getsignal(signal.SIGTERM) == self._handle:
                    signal.pthread_kill(main_thread, signal.SIGTERM)

    def _hold(self) -> None:
        """A new process would hand an early signal to its parent's handler and pipe."""
        self._forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

    def _release(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._forking.mask)

    def _after_fork(self) -> None:
        if self._is_repeating:
            signal.set_wakeup_fd(-1)
        self._is_asked_for = self._is_put_off = self._is_repeating = False
        if self._may_set_handler():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        self._release()
