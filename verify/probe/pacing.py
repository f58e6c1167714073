"""The stages of a run: its first steps, the budget of steps that follow uncut, and when it has to be stopped."""

from __future__ import annotations

import os
import threading
import time
from typing import TYPE_CHECKING

from .events import BudgetSpentEvent, CutEvent, Event, FirstStepsOverEvent, StepEvent
from .isolation.network import shut_connections
from .markers import OFFLINE, put_marker

if TYPE_CHECKING:
    from .session import Session

#: In multiples of the steps asked for: how long to wait for a rarely used optimizer, or for training to begin.
PATIENCE = 8
#: The budget ends with the first of these: so many steps, this share of the time-out, or so many more stored bytes.
_BUDGET_STEPS, _BUDGET_TIME, _BUDGET_BYTES = 300, 0.05, 1 << 30
#: A run stops itself at this share of the time-out, so that what is pending is still recorded.
_LAST_CALL = 0.8


class Work(threading.local):
    """What one thread has computed. A reader's thread computes nothing, so its loops are never cut."""

    steps = 0
    #: Steps and predictions.
    total = 0


class Pace:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.work = Work()
        self.is_rehearsing = False
        #: The number of steps after which training loops are cut short, once it is reached.
        self.budget: int | None = None
        self._is_offline = False
        self._started = self._rehearsal_started = time.monotonic()
        self._bytes_of_first_steps = 0
        self._steps_in_one_loop = 0

    @property
    def seconds(self) -> float:
        return self._session.plan.timeout * _BUDGET_TIME

    @property
    def allowance(self) -> int:
        """The steps that a loop gets when it begins after the budget is spent."""
        return max(1, min(self.budget or 0, _BUDGET_STEPS) // 10)

    def hear_of(self, event: Event) -> None:
        """An event of another process of this run."""
        self.is_rehearsing |= isinstance(event, FirstStepsOverEvent)
        if isinstance(event, BudgetSpentEvent):
            self.budget = event.after_steps

    def after_step(self) -> None:
        session = self._session
        self.work.steps += 1
        self.work.total += 1
        if session.steps >= session.plan.steps:
            self.go_offline()
        if not self.is_rehearsing and self._has_enough_steps():
            self._end_first_steps()
        if not self.is_rehearsing:
            return
        if self.budget is None and self._is_budget_spent():
            self.budget = session.steps
            session.write(BudgetSpentEvent())
        self._steps_in_one_loop += self.budget is not None
        self.keep_to_the_leader()
        if self._steps_in_one_loop > 5 * self.allowance + 10 * max(session.optimizers, 1):
            session.stop("it trains in a loop that cannot be cut short, such as one inside an installed package")
        if not self.follows and time.monotonic() - self._started > _LAST_CALL * session.plan.timeout:
            session.stop("its time was nearly up; --timeout allows more")

    def after_prediction(self, since_last_step: int) -> None:
        """A program that only predicts has no steps to count."""
        session = self._session
        is_enough = since_last_step >= session.plan.steps * PATIENCE
        if is_enough and session.plan.compare and not session.optimizers and not self.is_rehearsing:
            self._end_first_steps()

    def after_training_loop(self) -> None:
        self._steps_in_one_loop = 0
        self.go_offline()

    def keep_to_the_leader(self) -> None:
        """Nothing can be compared beyond the point where the leader ended."""
        session = self._session
        if not (self.is_rehearsing and self.follows):
            return
        leader = session.leader
        assert leader is not None
        steps = len(leader.all(StepEvent))
        is_level = session.steps == steps and session.lines_printed >= leader.lines_printed
        if session.steps > steps:
            session.stop("it went on training after the other program had ended")
        elif is_level and (leader.was_stopped or not leader.end):
            session.stop(None)

    def go_offline(self) -> None:
        if not self._is_offline:
            self._is_offline = True
            put_marker(self._session.plan.journal, OFFLINE)
            shut_connections(os.getpid())

    @property
    def follows(self) -> bool:
        """Whether the leader decides the cuts. The unrepaired code leads a repair, and may not have got anywhere."""
        leader = self._session.leader
        return bool(leader and (leader.last(FirstStepsOverEvent) or leader.last(CutEvent)))

    def _end_first_steps(self) -> None:
        session = self._session
        session.write(FirstStepsOverEvent())
        if not session.plan.rehearse:
            session.stop(None)
        for action in session.after_first_steps if session.plan.compare else ():
            action()
        self.go_offline()
        self.is_rehearsing = True
        self._rehearsal_started, self._bytes_of_first_steps = time.monotonic(), session.journal.stored_bytes

    def _has_enough_steps(self) -> bool:
        session = self._session
        over = session.leader.last(FirstStepsOverEvent) if session.leader else None
        if over and over.after_steps:
            return session.steps >= over.after_steps
        counts = [session.updates[number + 1] for number in range(session.optimizers)] or [session.steps]
        wanted = session.plan.steps
        return min(counts) >= wanted or session.steps >= wanted * PATIENCE * len(session.updates)

    def _is_budget_spent(self) -> bool:
        session = self._session
        if self.follows and session.leader:
            spent = session.leader.last(BudgetSpentEvent)
            return spent is not None and session.steps >= spent.after_steps
        return (
            session.steps >= _BUDGET_STEPS
            or time.monotonic() - self._rehearsal_started > self.seconds
            or session.journal.stored_bytes - self._bytes_of_first_steps > _BUDGET_BYTES
        )
