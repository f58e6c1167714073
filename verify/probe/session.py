"""The state that the hooks of one run share, and the rule for when the run has shown enough."""

from __future__ import annotations

import contextlib
import os
import sys
import time
import traceback
from collections import Counter
from typing import TYPE_CHECKING, Any, Callable, Iterator, NoReturn

import numpy as np

from .coverage import Coverage
from .frames import parse_stack, user_stack
from .isolation.mirror import mirrored
from .journal import CLOSED, Journal, Recording
from .patching import Nesting
from .plan import Plan

if TYPE_CHECKING:
    from .journal import Array, Event
    from .static.backward import BackwardPass

#: In multiples of the steps asked for: how long to wait for a rarely used optimizer, or for training to begin.
_PATIENCE = 8


class Session:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.journal = Journal(plan.journal)
        self.coverage = Coverage([mirrored(plan.mirror, file) for file in plan.rewritten])
        #: The backward passes that static programs have been given.
        self.passes: list[BackwardPass] = []
        #: Updates so far for each optimizer, or each static backward pass, by its number.
        self.updates: Counter[int] = Counter()
        self.optimizers = 0
        self.steps = 0
        #: Whether a dygraph tensor's `backward` has been called.
        self.called_backward = False
        #: Called before the process ends, to record what is pending and to replay the last batch.
        self.finishers: list[Callable[[], None]] = []
        self.finishing = False
        #: Entered while the probe itself clones or extends a static program.
        self.in_hook = Nesting()
        self._observations = 0
        self._predictions = 0
        self._notes: set[str] = set()
        self._leader: Recording | None = None
        self._failure: tuple[BaseException, str] | None = None

    @property
    def tracing(self) -> bool:
        return self.plan.trace_until is not None

    @property
    def leader(self) -> Recording | None:
        """The run to follow. The first use waits for it to end."""
        if self._leader is None and self.plan.leader:
            while not os.path.exists(os.path.join(self.plan.leader, CLOSED)):
                time.sleep(0.02)
            self._leader = Recording(self.plan.leader)
        return self._leader

    def leader_step(self) -> Event | None:
        steps = self.leader.all("step") if self.leader else []
        return steps[self.steps] if self.steps < len(steps) else None

    def waiting_passes(self) -> list[BackwardPass]:
        """The static backward passes that were built and have never run."""
        return [each for each in self.passes if not self.updates[each.number]]

    def new_optimizer(self) -> int:
        self.optimizers += 1
        return self.optimizers

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            self.journal.write("note", text=text)

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Marks a step that can kill the process, and remembers in which one an exception arose."""
        self.journal.write("phase", name=name, stack=user_stack())
        try:
            yield
        except Exception as error:
            if type(error).__name__ != "EOFException" and (self._failure is None or self._failure[0] is not error):
                self._failure = (error, name)
                # Logged now: the program may swallow it, and some versions hang while they unwind.
                self.journal.write("raised", **self.describe(error))
            raise
        finally:
            self.journal.write("phase", name=None)

    def describe(self, error: BaseException) -> Event:
        frames = traceback.format_tb(error.__traceback__)
        return {
            "type": type(error).__name__,
            "text": str(error),
            "phase": self._failure[1] if self._failure and self._failure[0] is error else None,
            "stack": parse_stack(frames) + user_stack(),
            "operator_stack": parse_stack([str(error)]),
            "in_paddle": any(os.sep + "paddle" + os.sep in frame.partition("\n")[0] for frame in frames[-1:]),
            "missing_module": (error.name or "") if isinstance(error, ModuleNotFoundError) else None,
        }

    def observe(self, kind: str, **fields: Any) -> None:
        self.journal.write(kind, after_steps=self.steps, **fields)
        self._observations += 1
        if self.plan.trace_until is not None and self._observations > self.plan.trace_until:
            self.exit("stopped")

    def record_step(self, optimizer: int, **fields: Any) -> None:
        self.updates[optimizer] += 1
        self.observe("step", optimizer=optimizer, number=self.updates[optimizer], **fields)
        self.steps += 1
        self._predictions = 0
        if self._has_enough_steps():
            self.finish("stopped")

    def save_gradient(self, gradient: Array) -> Event:
        saved = self.journal.save(gradient) if self.plan.compare else None
        return {"array": saved, "zero": not gradient.any(), "finite": bool(np.isfinite(gradient).all())}

    def wants_prediction(self) -> bool:
        return self.plan.compare and self._predictions < self.plan.steps * (1 if self.optimizers else _PATIENCE)

    def count_prediction(self) -> None:
        """Ends a program that only predicts, once it has done so for long enough."""
        self._predictions += 1
        if self.plan.compare and not self.optimizers and self._predictions >= self.plan.steps * _PATIENCE:
            self.finish("stopped")

    def finish(self, ending: str) -> None:
        if self.finishing:
            return
        self.finishing = True
        self.coverage.stop()
        try:
            with self.in_hook:
                for finisher in self.finishers:
                    finisher()
        except Exception as error:
            self.journal.write("replay failed", **self.describe(error))
        self.exit(ending)

    def exit(self, ending: str) -> NoReturn:
        """Leaves at once: an exception could be caught by the program, and its reader threads may never end."""
        self.journal.write(
            "end",
            ending=ending,
            reached=self.coverage.reached(),
            optimizers=self.optimizers,
            updated=[number for number, count in self.updates.items() if number and count],
        )
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        os._exit(0)

    def _has_enough_steps(self) -> bool:
        if self.leader and self.leader.was_stopped and self.leader.all("step"):
            return self.steps >= len(self.leader.all("step"))
        counts = [self.updates[number + 1] for number in range(self.optimizers)] or [self.steps]
        return min(counts) >= self.plan.steps or self.steps >= self.plan.steps * _PATIENCE * len(self.updates)
