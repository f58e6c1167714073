"""The state that the hooks of one process share, and how the process ends."""

from __future__ import annotations

import contextlib
import os
import sys
import time
import traceback
from collections import Counter
from typing import TYPE_CHECKING, Callable, Iterator, NoReturn

import numpy as np

from .coverage import CoverageLog
from .events import (
    CaughtError,
    EndEvent,
    Event,
    Gradient,
    LimitEvent,
    NoteEvent,
    ObservationEvent,
    OptimizerEvent,
    ParameterEvent,
    PhaseEvent,
    PrintedEvent,
    RaisedEvent,
    ReplayFailedEvent,
    StepEvent,
)
from .frames import ends_in_paddle, parse_stack, user_stack
from .journal import Journal, Recording
from .markers import CLOSED, ENOUGH, put_marker
from .pacing import PATIENCE, Pace
from .patching import Nesting
from .plan import Plan

if TYPE_CHECKING:
    from .journal import Array, Stack
    from .parameters import Parameters
    from .static.backward import StaticBackward

_MAX_PREDICTIONS = 5000
#: Of a later prediction, evenly spaced elements are kept.
_MAX_ELEMENTS = 1 << 16


class Session:
    #: There once Paddle is imported.
    parameters: Parameters

    def __init__(self, plan: Plan, is_first_process: bool) -> None:
        self.plan = plan
        self.journal = Journal(plan.journal)
        self.coverage = CoverageLog(plan.journal)
        self.pace = Pace(self)
        self.is_first_process = is_first_process
        #: False in a forked process until it builds or trains a model: most are workers that only read data.
        self.is_observed = True
        #: The backward passes that static programs have been given.
        self.passes: list[StaticBackward] = []
        # These count over all processes of the run.
        #: Updates so far for each optimizer, or each static backward pass, by its number.
        self.updates: Counter[int] = Counter()
        self.optimizers = 0
        self.steps = 0
        self.lines_printed = 0
        #: The leader's parameters that other processes of this run have taken.
        self.claimed_elsewhere: set[int] = set()
        #: Whether a dygraph tensor's `backward` has been called.
        self.called_backward = False
        #: Called when a worker begins to build or train, after each step, when the rehearsal begins, and at the end.
        self.before_leading: list[Callable[[], None]] = []
        self.after_step: list[Callable[[], None]] = []
        self.after_first_steps: list[Callable[[], None]] = []
        self.finishers: list[Callable[[], object]] = []
        self.finishing = False
        #: Whether the program was stopped, or never got to train on its own data.
        self.is_unfinished = False
        #: Entered while the probe itself clones or extends a static program.
        self.in_hook = Nesting()
        self._observations = 0
        self._predictions = 0
        self._notes: set[str] = set()
        self._limits: set[str] = set()
        self._leader: Recording | None = None
        self._failure: tuple[BaseException, str] | None = None

    @property
    def tracing(self) -> bool:
        return self.plan.trace_until is not None and self.steps >= self.plan.trace_after_steps

    @property
    def inspecting(self) -> bool:
        return self.plan.inspect and (self.plan.inspect_later or not self.pace.is_rehearsing)

    @property
    def leader(self) -> Recording | None:
        """The run to follow. The first use waits for it to end."""
        if self._leader is None and self.plan.leader:
            while not os.path.exists(os.path.join(self.plan.leader, CLOSED)):
                time.sleep(0.02)
            self._leader = Recording(self.plan.leader)
        return self._leader

    def leader_step(self) -> StepEvent | None:
        steps = self.leader.all(StepEvent) if self.leader else []
        return steps[self.steps] if self.steps < len(steps) else None

    def take_the_lead(self) -> None:
        """This process is about to build or train. It goes on from where the other processes of the run have got."""
        for action in () if self.is_observed else self.before_leading:
            action()
        self.is_observed = True
        self.catch_up()

    def catch_up(self) -> None:
        for event in self.journal.news():
            self._observations += isinstance(event, ObservationEvent)
            self.optimizers += isinstance(event, OptimizerEvent)
            self.lines_printed += isinstance(event, PrintedEvent) and not event.in_background
            if isinstance(event, StepEvent):
                self.updates.update(event.optimizers)
                self.steps += 1
            elif isinstance(event, ParameterEvent) and event.partner_position is not None:
                self.claimed_elsewhere.add(event.partner_position)
            self.pace.hear_of(event)

    def write(self, event: Event) -> None:
        if self.is_observed:
            self.journal.write(event, self.steps)

    def waiting_passes(self) -> list[StaticBackward]:
        """The static backward passes that were built and have never run."""
        return [each for each in self.passes if not self.updates[each.number]]

    def new_optimizer(self) -> int:
        self.take_the_lead()
        self.optimizers += 1
        self.write(OptimizerEvent(self.optimizers))
        return self.optimizers

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            self.write(NoteEvent(text))

    def reach_limit(self, kind: str, text: str, stack: Stack | None = None) -> None:
        """Only the first of a kind is recorded. A worker's counts too, since what it prints is recorded."""
        if kind not in self._limits:
            self._limits.add(kind)
            self.journal.write(LimitEvent(user_stack() if stack is None else stack, kind, text), self.steps)

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Marks a step that can kill the process, and remembers in which one an exception arose."""
        self.write(PhaseEvent(user_stack(), name))
        try:
            yield
        except Exception as error:
            if type(error).__name__ != "EOFException" and (self._failure is None or self._failure[0] is not error):
                self._failure = (error, name)
                # Logged now: the program may swallow it, and some versions hang while they unwind.
                self.write(RaisedEvent(self.describe(error)))
            raise
        finally:
            self.write(PhaseEvent([], None))

    def describe(self, error: BaseException) -> CaughtError:
        frames = traceback.format_tb(error.__traceback__)
        return CaughtError(
            type=type(error).__name__,
            text=str(error),
            phase=self._failure[1] if self._failure and self._failure[0] is error else None,
            stack=parse_stack(frames) + user_stack(),
            operator_stack=parse_stack([str(error)]),
            in_paddle=ends_in_paddle(frames),
            missing_module=(error.name or "") if isinstance(error, ModuleNotFoundError) else None,
        )

    def observe(self, event: ObservationEvent) -> None:
        self.write(event)
        self._observations += 1
        if self.plan.trace_until is not None and self._observations > self.plan.trace_until:
            self.stop(None, at_once=True)

    def record_step(self, step: StepEvent) -> None:
        self.updates.update(step.optimizers)
        step.number = self.updates[step.optimizer]
        self.observe(step)
        self.steps += 1
        self._predictions = 0
        if not self.finishing:
            for action in self.after_step:
                action()
            self.pace.after_step()

    def save_gradient(self, gradient: Array) -> Gradient:
        key = self.journal.save(gradient) if self.plan.compare else ""
        return Gradient(key, zero=not gradient.any(), finite=bool(np.isfinite(gradient).all()))

    def save_output(self, array: Array) -> str:
        if not self.pace.is_rehearsing or array.size <= _MAX_ELEMENTS:
            return self.journal.save(array)
        stride = array.size // _MAX_ELEMENTS | 1
        if stride > 1:
            self.note(f"After the first steps, outputs of over {_MAX_ELEMENTS:,} elements were compared on a sample.")
        return self.journal.save(array.ravel()[::stride])

    def wants_prediction(self) -> bool:
        if not (self.plan.compare and self.is_observed):
            return False
        if not self.plan.rehearse:
            return self._predictions < self.plan.steps * (1 if self.optimizers else PATIENCE)
        if self._observations < _MAX_PREDICTIONS:
            return True
        after = f", after step {self.steps:,}" if self.steps else ""
        cause = f"only {_MAX_PREDICTIONS:,} steps and predictions are recorded"
        self.reach_limit("evaluation", f"evaluation was not compared from here on{after}: {cause}.")
        return False

    def count_prediction(self) -> None:
        self._predictions += 1
        self.pace.after_prediction(self._predictions)

    def stop(self, reason: str | None, at_once: bool = False) -> None:
        """Ends the whole run. `reason` says why a rehearsal does not get to the program's end."""
        self.is_unfinished = True
        if not (at_once or self.finish()):
            return
        self.write(EndEvent(was_stopped=True, reason=reason))
        put_marker(self.plan.journal, ENOUGH)
        while not self.is_first_process:  # until the supervisor has ended its parent too, which would go on
            time.sleep(1)
        self.leave(0)

    def finish(self) -> bool:
        """Records what is pending. Returns False if that is under way already."""
        if self.finishing:
            return False
        self.finishing = True
        self.coverage.is_on = False
        try:
            with self.in_hook:
                for finisher in self.finishers:
                    finisher()
        except Exception as error:
            self.write(ReplayFailedEvent(self.describe(error)))
        return True

    def leave(self, status: int) -> NoReturn:
        """At once: an exception could be caught by the program, and its reader threads may never end."""
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        os._exit(status)
