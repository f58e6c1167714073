"""Observes each run of an executor: a training step, a prediction, or the run that initialises parameters."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..batches import Batches
from ..events import OutputEvent, RepeatedIndexEvent, StepEvent
from ..frames import is_called_from, user_stack
from ..graph import has_repeats
from ..isolation.files import NativeFiles
from ..paddle_names import IS_FLUID, base, core, read, second_moments, static
from ..patching import Nesting, wrap
from ..rehearsal.schedules import GraphRate, Schedules
from ..session import Session
from .backward import StaticBackward
from .block_programs import BlockProgram
from .devices import DeviceRuns, device_count, joined, record_places, shares_of
from .programs import Tracing, fitting_lod, listed, lod_tensor, stored_in, view

if TYPE_CHECKING:
    from ..journal import Array
    from .programs import Program


_MAX_KNOWN_PROGRAMS = 16


class _ProgramFacts:
    """What is read from a program's operators, which takes longer than a small model's step."""

    def __init__(self, program: Program) -> None:
        self.program, self.size = program, program.size
        self.marks, self.uses, self.readers = program.marks(), program.uses(), program.reader_outputs()
        self.without_readers = program.without_readers()
        #: Those that have not yet been seen to repeat.
        self.gather_indices = program.gather_indices()


@dataclass
class _RunArguments:
    """The arguments of one call of `Executor.run`."""

    executor: Any
    program: Program
    facts: _ProgramFacts
    scope: Any
    feed: dict[str, Any]
    fetches: list[Any]
    #: All of them as they were given, for those that are passed on untouched.
    given: dict[str, Any]
    #: Whether it runs on several devices. `feed` is then the first one's.
    is_spread: bool = False
    further_feeds: list[dict[str, Any]] = field(default_factory=list)
    #: The results of all those devices together.
    joined: list[Any] | None = None


class ExecutorObserver:
    def __init__(
        self, session: Session, batches: Batches, files: NativeFiles, optimizers: list[Any], schedules: Schedules
    ) -> None:
        self._session = session
        self._parameters = session.parameters
        self._batches = batches
        self._files = files
        self._schedules = schedules
        self._facts_by_program: dict[int, _ProgramFacts] = {}
        self._optimizers = optimizers
        self._running = Nesting()
        self._run_plainly = base.Executor.run
        self._devices = DeviceRuns(self._run_plainly)
        self._run_signature = inspect.signature(base.Executor.run)

    def install(self) -> None:
        wrap(base.Executor, "run", self._run)
        wrap(base.Executor, "train_from_dataset", _refuse_dataset)

    def _run(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        given = dict(self._run_signature.bind(*args, **kwargs).arguments)
        program = _plain_program(given.get("program"))
        if self._running or not hasattr(program, "global_block"):
            return original(*args, **kwargs)
        if is_called_from("run_from_dataset"):  # The helper for Paddle 3 must end where the original did.
            _refuse_dataset(original)
        feed, facts = given.get("feed") or {}, self._facts_of(program)
        if facts.marks or not feed:
            self._session.take_the_lead()
        if not self._session.is_observed:
            return original(*args, **kwargs)
        if hasattr(program, "replica_number"):  # the support module runs it for a further device
            with self._running, self._session.in_hook, self._session.phase("run"):
                self._exchange(feed, program.replica_number)
                return original(*args, **kwargs)
        record_places(given.get("program"), given["self"].place)
        devices = device_count(given.get("program")) if self._session.plan.compare else 1
        feeds = shares_of(feed, devices) if devices > 1 or isinstance(feed, (list, tuple)) else [dict(feed)]
        if len(feeds) > 1 and devices == 1 and self._session.plan.compare:
            return original(*args, **kwargs)  # which refuses them
        call = _RunArguments(
            executor=given.pop("self"),
            program=facts.program,
            facts=facts,
            scope=given.get("scope") or base.global_scope(),
            feed=feeds[0],
            fetches=listed(given.get("fetch_list")),
            given=given,
            is_spread=devices > 1,
            further_feeds=feeds[1:],
        )
        with self._running, self._session.in_hook:
            observed = self._observe(call)
            results = observed if call.joined is None else call.joined
            return _as_numpy(results) if given.get("return_numpy", True) else results

    def _facts_of(self, program: Any) -> _ProgramFacts:
        facts = self._facts_by_program.pop(id(program), None)
        if facts is None or facts.size != facts.program.size:
            with self._session.in_hook:
                facts = _ProgramFacts(view(program))
        self._facts_by_program = dict([*self._facts_by_program.items(), (id(program), facts)][-_MAX_KNOWN_PROGRAMS:])
        return facts

    def _observe(self, call: _RunArguments) -> list[Any]:
        marks = call.facts.marks
        if not marks:
            call.program.guard_files(self._files)
        passes = [each for each in self._session.passes if not each.marks.isdisjoint(marks)]
        if passes:
            return self._train(call, passes, marks)
        takes_data = bool(call.feed or call.facts.readers)
        if takes_data and call.fetches:
            return self._predict(call)
        (results,) = self._execute(call, "run", call.fetches)
        if not takes_data:
            self._take_over_initial_values(call)
        return results

    def _train(self, call: _RunArguments, passes: list[StaticBackward], marks: dict[int, Any]) -> list[Any]:
        self._exchange_batch(call)
        before = self._values(call.facts.uses, call.scope)
        roots = [marks[each.loss_mark] for each in passes if each.loss_mark in marks and self._session.tracing]
        tracing = self._tracing(call, [call.program.loss_of(mark) for mark in roots] or call.fetches)
        for each in passes:
            self._schedules.watch(each.number, each.optimizer, GraphRate(each.program, each.rate, call.scope))
        watched = list(call.facts.gather_indices) if self._session.inspecting else []
        added = (list(marks.values()), tracing.fetches if tracing else [], [name for name, _ in watched])
        results, marked, traced, indices = self._execute(call, "training step", call.fetches, *added)
        for (name, stack), index in zip(watched, indices):
            if has_repeats(read(index)):
                call.facts.gather_indices.remove((name, stack))
                self._session.write(RepeatedIndexEvent(stack))
        for each in passes if not self._session.pace.is_rehearsing else ():
            each.latest = (call.scope, call.feed)
        graph = tracing.graph(traced) if tracing else None
        step = StepEvent(
            user_stack(), self._outputs(call, results), graph, "static", passes[0].number, [], {}, before=before
        )
        step.lods = [fitting_lod(result) for result in results]
        self._record_step(step, passes, dict(zip(marks, map(read, marked))), call.scope)
        return results

    def _predict(self, call: _RunArguments) -> list[Any]:
        if self._session.wants_prediction():
            self._exchange_batch(call)
            tracing = self._tracing(call, call.fetches)
            results, traced = self._execute(call, "run", call.fetches, tracing.fetches if tracing else [])
            graph = tracing.graph(traced) if tracing else None
            outputs, lods = self._outputs(call, results), [fitting_lod(result) for result in results]
            self._session.observe(OutputEvent(user_stack(), outputs, graph, "static", "run", lods=lods))
        else:
            (results,) = self._execute(call, "run", call.fetches)
        self._session.pace.work.total += 1
        self._session.count_prediction()
        return results

    def _execute(self, call: _RunArguments, phase: str, own: list[Any], *added: list[Any]) -> list[list[Any]]:
        """Runs the program. Returns the results of its own fetches, then those of each list of added ones."""
        # The program cache would keep an executor that lacks the added fetches.
        options = {name: value for name, value in call.given.items() if name != "use_program_cache"}
        fetches = [fetch for group in (own, *added) for fetch in group]
        options.update(program=call.program.program, feed=call.feed or None, fetch_list=fetches, return_numpy=False)
        with self._session.phase(phase):
            results = (
                self._run_spread(call, fetches) if call.is_spread else list(self._run_plainly(call.executor, **options))
            )
        # Counted from the end, because a program can have fetch operators of its own.
        groups = [[results.pop() for _ in group][::-1] for group in reversed(added)]
        return [results, *reversed(groups)]

    def _run_spread(self, call: _RunArguments, fetches: list[Any]) -> list[Any]:
        """Returns the first device's results."""
        if call.program is call.facts.program:
            self._feed_from_readers(call)
        feeds = [call.feed, *call.further_feeds]
        results = self._devices.run(call.executor, self._twin(call, call.program.program), feeds, fetches, call.scope)
        call.joined = [joined(each) for each in results[: len(call.fetches)]]
        return [each[0] for each in results]

    def _twin(self, call: _RunArguments, program: Any) -> Any:
        return self._devices.twin(call.executor, call.given["program"], program, call.scope)

    def _tracing(self, call: _RunArguments, roots: list[Any]) -> Tracing | None:
        return Tracing(call.program, roots, self._parameters.by_label) if self._session.tracing else None

    def _outputs(self, call: _RunArguments, results: list[Any]) -> list[str | None]:
        if not self._session.plan.compare:
            return []
        return [
            None if call.program.is_state(fetch) else self._save_output(read(result))
            for fetch, result in zip(call.fetches, results)
        ]

    def _exchange_batch(self, call: _RunArguments) -> None:
        """Turns what a reader would supply into a feed, which can be recorded, lent and replayed."""
        if not self._session.plan.compare:
            return
        self._feed_from_readers(call)
        for device, feed in [*enumerate(call.further_feeds, 1), (0, call.feed)]:  # the support module's order
            self._exchange(feed, device)

    def _exchange(self, feed: dict[str, Any], device: int) -> None:
        for name, value in feed.items():
            lod = value.lod() if hasattr(value, "lod") else None
            array = np.array(value)  # a copy, since the program may refill its arrays before the replay
            lent = self._batches.exchange(f"{name} on device {device}" if device else name, array, lod)
            if lent:
                feed[name] = lod_tensor(lent.array, lent.lod)
            elif array.ndim:
                feed[name] = lod_tensor(array, lod)

    def _feed_from_readers(self, call: _RunArguments) -> None:
        readers = call.facts.readers
        if not (readers and isinstance(call.program, BlockProgram)):
            return
        reading = call.program.only_readers()
        batches = self._read_batches(call, reading) if call.is_spread else [self._read_batch(call, reading, readers)]
        call.program = call.facts.without_readers
        for feed, batch in zip([call.feed, *call.further_feeds], batches):
            feed.update(zip(readers, batch))
        del call.further_feeds[len(batches) - 1 :]

    def _read_batches(self, call: _RunArguments, reading: Any) -> list[Any]:
        """One for each device."""
        feeds: list[dict[str, Any]] = [{}] * device_count(call.given["program"])
        with self._session.phase("run"):
            self._twin(call, call.facts.without_readers.program)  # first, since it gives each device the weights
            fields = self._devices.run(call.executor, self._twin(call, reading), feeds, call.facts.readers, call.scope)
        if call.facts.marks and len(fields[0]) < len(feeds):
            raise core.EOFException("There is no next data.")  # training never runs on some of the devices
        return list(zip(*fields))

    def _read_batch(self, call: _RunArguments, reading: Any, readers: list[str]) -> Any:
        try:
            with self._session.phase("run"):
                return self._run_plainly(call.executor, reading, None, readers, scope=call.scope, return_numpy=False)
        except core.EOFException:
            # In 1.x an uncompiled program advances its step counters before it finds its reader empty.
            if IS_FLUID and not isinstance(call.given.get("program"), base.CompiledProgram):
                self._run_plainly(call.executor, call.program.program, call.feed or None, scope=call.scope)
            raise

    def _take_over_initial_values(self, call: _RunArguments) -> None:
        initialised = call.program.initialises()
        for label, parameter in self._parameters.by_label.items():
            if label in initialised:
                self._parameters.initialised(parameter, stored_in(call.scope, label))

    def _values(self, names: set[str], scope: Any) -> dict[str, str]:
        if not self._session.plan.compare:
            return {}
        labels = [label for label in self._parameters.by_label if label in names]
        return self._parameters.save({label: stored_in(scope, label) for label in labels})

    def _save_output(self, array: Array | None) -> str | None:
        return None if array is None else self._session.save_output(array)

    def _record_step(self, step: StepEvent, passes: list[StaticBackward], marked: dict[int, Any], scope: Any) -> None:
        """Completes the step with what the run of these passes left, and records it."""
        session = self._session
        gradients: dict[str, Any] = {}
        for each in passes:
            for label, mark in each.gradient_marks.items():
                if marked.get(mark) is not None:
                    gradients[label] = gradients.get(label, 0) + marked[mark]
        step.after = self._values(set(step.before), scope)
        for label, key in step.after.items():
            self._parameters.follow(self._parameters.by_label[label], stored_in(scope, label), key)
        moments = {
            label: read(stored_in(scope, moment.name))
            for optimizer in (self._optimizers if session.plan.compare and IS_FLUID else ())
            for label, moment in second_moments(optimizer).items()
            if label in gradients
        }
        losses = [marked.get(each.loss_mark) for each in passes]
        step.moments = {label: session.journal.save(moment) for label, moment in moments.items() if moment is not None}
        step.losses = [session.journal.save(loss) for loss in losses if loss is not None]
        step.gradients = {label: session.save_gradient(gradient) for label, gradient in gradients.items()}
        step.other_optimizers, step.update_stack = [each.number for each in passes[1:]], passes[0].stack
        session.record_step(step)


def _refuse_dataset(original: Any, *args: Any, **kwargs: Any) -> None:
    """Ends the program as absent data would, so that its graph gets synthetic batches."""
    raise RuntimeError("train_from_dataset runs a whole data set inside Paddle, where no step can be observed")


def _plain_program(given: Any) -> Any:
    """A CPU computes the same with or without the graph optimisations of a compiled program."""
    if given is None:
        return static.default_main_program()
    return getattr(given, "_program", None) if isinstance(given, base.CompiledProgram) else given


def _as_numpy(results: list[Any]) -> Any:
    convert = base.executor.as_numpy
    return convert(results, copy=True) if "copy" in inspect.signature(convert).parameters else convert(results)
