"""When the run ends, runs the last of the first steps again in evaluation mode, with the weights of that time."""

from __future__ import annotations

import contextlib
import functools
from typing import TYPE_CHECKING, Any, Callable

from ..events import EvaluationEvent
from ..frames import called_by_user
from ..paddle_names import base, core, paddle, read
from ..parameters import TrackedParameter
from ..patching import argument, find, wrap, wrap_everywhere
from ..session import Session
from .programs import Tracing, stored_in, view

if TYPE_CHECKING:
    from .programs import Program


def _stored(scope: Any, parameter: TrackedParameter) -> Any:
    return stored_in(scope, parameter.label)


class StaticReplay:
    """Install it before the executor observer, whose hook it must not pass through."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._parameters = session.parameters
        self._run_plainly = base.Executor.run
        #: The programs that the user's code built or cloned, among which are those that it will evaluate with.
        self._built: list[Any] = []
        self._put_weights_back: list[Callable[[], None]] = []

    def install(self) -> None:
        for program in filter(None, (base.framework.Program, find(paddle, "pir.Program"))):
            wrap(program, "clone", self._clone)
        guards = {base.program_guard, find(paddle, "static.program_guard")}
        wrap_everywhere(*((guard, self._program_guard) for guard in guards))
        self._session.after_first_steps.append(self._keep_weights)
        self._session.finishers += [self._replay_training_programs, self._run_own_programs]

    def _keep_weights(self) -> None:
        for scope in {id(each.latest[0]): each.latest[0] for each in self._session.passes if each.latest}.values():
            self._put_weights_back.append(self._parameters.keep(functools.partial(_stored, scope)))

    def _clone(self, original: Any, program: Any, *args: Any, **kwargs: Any) -> Any:
        clone = original(program, *args, **kwargs)
        if called_by_user() and not self._session.in_hook:
            # The clone is what will be run; what it was made from may still be in training mode.
            self._built = [each for each in self._built if each is not program] + [clone]
        return clone

    def _program_guard(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        program = argument(args, kwargs, 0, "main_program")
        if called_by_user() and not self._session.in_hook and all(each is not program for each in self._built):
            self._built.append(program)
        return original(*args, **kwargs)

    def _replay_training_programs(self) -> None:
        for put_back in self._put_weights_back:
            put_back()
        for each in self._session.passes:
            if each.evaluation is not None and each.latest is not None:
                program, loss = each.evaluation
                event = EvaluationEvent(each.stack, [], None, "loss")
                self._evaluate(program.without_readers(), [loss], *each.latest, event)

    def _run_own_programs(self) -> None:
        """Its own evaluation may lie beyond the run. This shows whether that would use the trained weights."""
        ran = [each.latest for each in self._session.passes if each.latest is not None]
        if not ran:
            return
        scope, _ = ran[-1]
        feed = {name: value for _, batch in ran for name, value in batch.items()}
        for built in [view(each) for each in self._built]:
            program = built.without_readers()
            needed = {each.name for each in program.inputs()}
            if built.marks() or not needed or not needed.issubset(feed):
                continue
            results = program.results()
            if results and not program.uses().isdisjoint(self._parameters.by_label):
                with contextlib.suppress(Exception):  # it was not made for this batch
                    event = EvaluationEvent([], [], None, "the evaluation program", is_own=True)
                    self._evaluate(program, results, scope, feed, event)

    def _evaluate(
        self, program: Program, results: list[Any], scope: Any, feed: dict[str, Any], event: EvaluationEvent
    ) -> None:
        """Fills in the event, and records it."""
        session = self._session
        tracing = Tracing(program, results, self._parameters.by_label) if session.tracing else None
        feed = {each.name: feed[each.name] for each in program.inputs() if each.name in feed}
        with base.framework._dygraph_guard(None), session.phase("evaluation"):
            executor, fetches = base.Executor(core.CPUPlace()), results + (tracing.fetches if tracing else [])
            fetched = self._run_plainly(executor, program.program, feed, fetches, scope=scope, return_numpy=False)
        fetched = list(fetched)
        event.graph = tracing.graph(fetched[len(results) :]) if tracing else None
        arrays = map(read, fetched[: len(results)])
        event.outputs = [session.journal.save(array) for array in arrays if array is not None]
        session.observe(event)
