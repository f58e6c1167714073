"""A trial is one run under the probe. Its journal may name files in the mirror; the trial gives the user's own."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import CannotVerify
from ..probe.events import RaisedEvent, SyntheticEvent
from ..probe.isolation.mirror import unmirrored
from ..probe.journal import EVENTS, Recording
from ..probe.plan import Plan
from ..runtimes import Runtime
from ..sandbox.orders import OUTPUT, Report, Supervised
from ..verdict import Place
from .code import UserCode
from .statements import Coverage, Statement, coverage, watched_statements

#: Paddle 1.7 can hang for good while an error of its backward pass unwinds.
_SECONDS_TO_UNWIND = 60
_OUTPUT_KEPT = 1 << 16


@dataclass(frozen=True)
class Side:
    """One version of the code on one runtime."""

    label: str
    code: UserCode
    runtime: Runtime

    @cached_property
    def watched(self) -> list[Statement]:
        return watched_statements(self.code)


class Trial:
    def __init__(self, side: Side, plan: Plan, process: Supervised) -> None:
        self.side, self.plan, self.timeout = side, plan, plan.timeout
        self._process = process
        self._report: Report | None = None
        self._started = time.time()
        self.timed_out = False
        #: The sides of the verification, this one included.
        self.sides = [side]

    @property
    def paddle(self) -> str:
        return self.side.runtime.version

    @property
    def exit_status(self) -> int:
        return self.stop().exit_status

    @cached_property
    def recording(self) -> Recording:
        return Recording(self.plan.journal)

    @cached_property
    def output(self) -> str:
        """The end of what the program printed."""
        with open(os.path.join(self.plan.scratch, OUTPUT), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_KEPT))
            return self.in_users_terms(file.read().decode(errors="replace"))

    @property
    def last_line(self) -> str:
        return (self.output.strip().splitlines() or ["no output"])[-1]

    @property
    def has_synthetic_data(self) -> bool:
        return bool(self.recording.last(SyntheticEvent) or self.plan.callable)

    def in_users_terms(self, text: str) -> str:
        return text.replace(self.plan.mirror, "")

    def path(self, file: str) -> Path:
        return Path(unmirrored(self.plan.mirror, file))

    def frames(self, stack: Sequence[Sequence[Any]]) -> list[tuple[Path, int]]:
        return self.side.code.own_frames((self.path(file), line) for file, line in stack)

    def place(self, stack: Sequence[Sequence[Any]]) -> Place | None:
        frames = self.frames(stack)
        return self.side.code.place(*frames[0]) if frames else None

    def coverage(self) -> Coverage:
        reached = {(Path(file), position) for file, position in self.recording.reached()}
        return coverage(self.side.code, self.side.watched, reached)

    @property
    def seconds_to_last_event(self) -> float:
        """From its start."""
        events = Path(self.plan.journal, EVENTS)
        return events.stat().st_mtime - self._started if events.exists() else 0

    def wait(self) -> "Trial":
        deadline = time.monotonic() + self.timeout
        while not self.timed_out:
            if self._process.has_ended(within=max(0, min(_SECONDS_TO_UNWIND, deadline - time.monotonic()))):
                break
            self.timed_out = time.monotonic() >= deadline or self._is_stuck()
        if trouble := self.stop().trouble:
            raise CannotVerify(f"{self.side.code.entry.path} could not be run: {trouble}")
        return self

    def stop(self) -> Report:
        self._report = self._report or self._process.stop()
        return self._report

    def _is_stuck(self) -> bool:
        """Whether nothing has happened since an error left the backward pass, but the end of that phase."""
        latest = Recording(self.plan.journal).events[-2:]
        return len(latest) == 2 and isinstance(latest[0], RaisedEvent) and latest[0].error.phase == "backward"


class Pair(NamedTuple):
    """Two trials that are compared: before and after a repair, or the two sides of a migration."""

    original: Trial
    new: Trial
