"""Records the lines that the user's code prints or logs. Paddle's own messages and progress bars are left out."""

from __future__ import annotations

import argparse
import builtins
import logging
import sys
import threading
from typing import Any

from ..events import PrintedEvent
from ..frames import called_by_user, is_users, user_stack
from ..patching import wrap
from ..session import Session

_MAX_LINES, _LONGEST_LINE = 50_000, 20_000
#: Modules that write what their caller gives them.
_WRITERS = ("pprint", "json")


class _Writing(threading.local):
    is_nested = False
    unfinished = ""
    record: Any = None


class Printing:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._thread = _Writing()

    def install(self) -> None:
        wrap(builtins, "print", self._print)
        for stream in (sys.stdout, sys.stderr):
            wrap(stream, "write", self._write)
        # Python sorted the arguments in a printed `Namespace` until 3.9.
        wrap(argparse.Namespace, "_get_kwargs", lambda original, namespace: sorted(original(namespace)))
        wrap(logging.Handler, "handle", self._log)
        self._session.finishers.append(lambda: self._record(self._thread.unfinished))

    def _print(self, original: Any, *values: Any, **options: Any) -> None:
        if options.get("file") not in (None, sys.stdout, sys.stderr) or self._thread.is_nested or not called_by_user():
            original(*values, **options)
            return
        separator, end = options.pop("sep", None), options.pop("end", None)
        text = (" " if separator is None else separator).join(map(str, values)) + ("\n" if end is None else end)
        self._pass_on(text, lambda: original(text, end="", **options))

    def _write(self, original: Any, text: str) -> Any:
        if self._thread.is_nested or not called_by_user(through=_WRITERS):
            return original(text)
        return self._pass_on(text, lambda: original(text))

    def _log(self, original: Any, handler: logging.Handler, record: logging.LogRecord) -> Any:
        """Only a record that reaches a handler is seen."""
        if record is self._thread.record or not is_users(record.pathname):
            return original(handler, record)
        self._thread.record = record
        try:
            text = record.getMessage() + "\n"
        except (TypeError, ValueError):  # logging reports that, and goes on
            text = ""
        return self._pass_on(text, lambda: original(handler, record))

    def _pass_on(self, text: str, write: Any) -> Any:
        thread = self._thread
        thread.is_nested = True
        try:
            result = write()
        finally:
            thread.is_nested = False
        whole, _, thread.unfinished = (thread.unfinished + text.replace("\r", "\n")).rpartition("\n")
        if not self._session.finishing and self._record(whole):
            self._session.pace.keep_to_the_leader()
        return result

    def _record(self, text: str) -> bool:
        """Returns whether the line is one of the program's main course."""
        session = self._session
        if not text.strip() or session.lines_printed >= _MAX_LINES:
            return False
        is_main = session.is_observed and threading.current_thread() is threading.main_thread()
        in_background = not (is_main or session.pace.work.total)
        if not in_background:
            session.catch_up()
            session.lines_printed += 1
        session.journal.write(PrintedEvent(user_stack()[:3], text[:_LONGEST_LINE], in_background), session.steps)
        if len(text) > _LONGEST_LINE:
            session.reach_limit("line", f"only the first {_LONGEST_LINE:,} characters of this print were compared.")
        if session.lines_printed == _MAX_LINES:
            session.reach_limit("lines", f"only the first {_MAX_LINES:,} printed lines were compared.")
        return not in_background
