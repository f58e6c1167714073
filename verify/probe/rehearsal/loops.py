"""Cuts long loops short, by rules that count steps and predictions, so that two programs are cut alike.

A training loop that is cut makes two more passes: its next, in which `counters` makes periodic work come due, and its
last. A loop that only predicts just ends.
"""

from __future__ import annotations

import contextlib
import enum
import math
import threading
import time
from collections import Counter
from typing import Any, Iterator

import numpy as np

from ..events import CutEvent, CutLoopOverEvent
from ..frames import user_stack
from ..seeding import reseed_when_quiet
from ..session import Session

_MAX_PREDICTING_PASSES = 200
_MANY_STEPS = 1_000_000
#: A list this short names phases or settings rather than batches, so each of its items gets its turn.
_SHORT_LIST = 6


class Stage(enum.IntEnum):
    RUNNING = 0
    NEXT_PASS = 1
    LAST_PASS = 2
    #: The pass in which a loop that ends by an exception gets it.
    RUNNING_DRY = 3
    OVER = 4


class Loop:
    def __init__(self, sequence: Any, can_run_dry: bool, steps: int, work: int, projected: float) -> None:
        #: What a `for` loop goes through, if its length and last item are known.
        self.sequence = sequence
        self.can_run_dry = can_run_dry and sequence is None
        self.stage = Stage.RUNNING
        self.first_step, self.seen, self.projected = steps, work, projected
        #: The passes that have begun, and those in which something was computed.
        self.passes = self.worked = 0
        self.item: Any = None
        #: For a `while` loop with a limit: its counter at the start, and the passes that remain.
        self.first_count: int | None = None
        self.left: float = math.inf
        self.started = time.monotonic()

    @property
    def remaining(self) -> float:
        return self.left if self.sequence is None else len(self.sequence) - self.passes

    @property
    def is_in_last_pass(self) -> bool:
        return self.stage >= Stage.LAST_PASS or self.remaining <= 0


class _Running(threading.local):
    def __init__(self) -> None:
        self.loops: list[Loop] = []


class Loops:
    def __init__(self, session: Session) -> None:
        self._session, self._work = session, session.pace.work
        self._running = _Running()
        #: The steps that the cuts have saved, and the passes of the outermost loop; infinite if nothing tells.
        self.skipped_steps = self.skipped_passes = 0.0
        #: How many predicting loops have got to each number of passes, after each number of steps.
        self._arrivals: Counter[tuple[int, int]] = Counter()

    @property
    def running(self) -> list[Loop]:
        """Those of this thread, outermost first."""
        return self._running.loops

    def trains(self, loop: Loop) -> bool:
        return self._work.steps > loop.first_step

    def items(self, iterable: Any, can_run_dry: bool) -> Iterator[Any]:
        work, loop = self._work, self._begin(_sequence_of(iterable), can_run_dry)
        try:
            for item in iterable:
                if (loop.stage or work.total != loop.seen) and not self._enters_another_pass(loop):
                    return
                loop.passes += 1
                if loop.stage is Stage.LAST_PASS and isinstance(loop.sequence, (range, np.ndarray)):
                    item = loop.sequence[-1]
                loop.item = item
                yield item
        finally:
            self._end(loop)

    @contextlib.contextmanager
    def looping(self, can_run_dry: bool) -> Iterator[None]:
        loop = self._begin(None, can_run_dry)
        try:
            yield
        finally:
            self._end(loop)

    def goes_on(self) -> bool:
        loop = self.running[-1]
        if (loop.stage or self._work.total != loop.seen) and not self._enters_another_pass(loop):
            return False
        loop.passes += 1
        return True

    def end_of_data(self, exception: str) -> None:
        if self.running[-1].stage is Stage.RUNNING_DRY:
            from ..paddle_names import core  # needs Paddle

            raise StopIteration if exception == "StopIteration" else core.EOFException("the loop was cut short")

    def _begin(self, sequence: Any, can_run_dry: bool) -> Loop:
        loop = Loop(sequence, can_run_dry, self._work.steps, self._work.total, self._projected_steps)
        self.running.append(loop)
        return loop

    def _end(self, loop: Loop) -> None:
        with contextlib.suppress(ValueError):  # the collector may close a loop from another thread
            self.running.remove(loop)
        if loop.stage and self._session.plan.compare:
            reseed_when_quiet(self._session.plan.seed * _MANY_STEPS + self._session.steps)
        if self.trains(loop):
            if loop.stage:
                self._session.write(CutLoopOverEvent(user_stack(), by_itself=loop.stage < Stage.RUNNING_DRY))
            self._session.pace.after_training_loop()

    @property
    def _projected_steps(self) -> float:
        return self._work.steps + self.skipped_steps

    def _enters_another_pass(self, loop: Loop) -> bool:
        loop.seen = self._work.total
        loop.worked += 1
        if loop.stage:
            loop.stage = Stage(loop.stage + 1)
        elif self._session.finishing:
            return True
        elif self.trains(loop):
            if self._has_trained_enough(loop):
                self._cut_training(loop)
        else:
            arrival = self._has_predicted_enough(loop)
            if arrival:
                self._record_cut(loop, trains=False, arrival=list(arrival))
                loop.stage = Stage.RUNNING_DRY
        return loop.stage < Stage.RUNNING_DRY or (loop.stage is Stage.RUNNING_DRY and loop.can_run_dry)

    def _has_trained_enough(self, loop: Loop) -> bool:
        pace = self._session.pace
        if pace.budget is None or loop.remaining <= 2:
            return False
        is_short_list = isinstance(loop.sequence, (list, tuple)) and len(loop.sequence) <= _SHORT_LIST
        return not is_short_list and self._work.steps - loop.first_step >= pace.allowance

    def _cut_training(self, loop: Loop) -> None:
        self._record_cut(loop, trains=True, arrival=None)
        loop.stage = Stage.NEXT_PASS
        steps = self._projected_steps - loop.projected if math.isfinite(loop.projected) else math.inf
        self.skipped_steps += steps / loop.passes * loop.remaining
        self.skipped_passes = loop.remaining  # outer loops are cut later

    def _has_predicted_enough(self, loop: Loop) -> tuple[int, int] | None:
        """If so, the passes that it has made and how many loops had made as many, by which a follower knows it."""
        session = self._session
        self._arrivals[session.steps, loop.worked] += 1
        arrival = (loop.worked, self._arrivals[session.steps, loop.worked])
        if session.pace.is_rehearsing and loop.worked >= _MAX_PREDICTING_PASSES:
            return arrival
        if session.pace.follows and session.leader:
            cuts = session.leader.all(CutEvent)
            is_cut = any((cut.after_steps, cut.arrival) == (session.steps, list(arrival)) for cut in cuts)
            return arrival if is_cut else None
        # Until the first steps are over a slow loop may be filling a replay memory, so it gets longer.
        seconds = session.pace.seconds * (0.3 if session.pace.is_rehearsing else 4)
        return arrival if time.monotonic() - loop.started > seconds else None

    def _record_cut(self, loop: Loop, trains: bool, arrival: list[int] | None) -> None:
        remaining = loop.remaining if math.isfinite(loop.remaining) else None
        self._session.write(CutEvent(user_stack(), loop.passes, remaining, trains, arrival))


def _sequence_of(iterable: Any) -> Any:
    if type(iterable).__module__.startswith("tqdm"):
        iterable = getattr(iterable, "iterable", None)
    return iterable if type(iterable) in (range, list, tuple, np.ndarray) else None
