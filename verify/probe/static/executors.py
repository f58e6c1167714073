"""Observes static graphs: each backward pass as it is appended, and each run of an executor."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..batches import Batches
from ..frames import user_stack
from ..graph import describe
from ..isolation.guard import WriteGuard
from ..parameters import Parameters
from ..patching import Nesting, argument, find, wrap, wrap_everywhere
from ..session import Session
from ..versions import IS_FLUID, OPTIMIZER_BASES, base, core, in_dygraph, is_pir, paddle, read, second_moments
from .block_programs import BlockProgram
from .pir_programs import PirProgram

if TYPE_CHECKING:
    from ..journal import Array, Event, Stack

    Program = BlockProgram | PirProgram


@dataclass
class BackwardPass:
    number: int
    program: Program
    startup: Any
    stack: Stack
    loss_mark: int
    #: For each parameter that is trained, the mark of its gradient.
    gradient_marks: dict[str, int]
    #: The forward part in evaluation mode, and its loss.
    evaluation: tuple[Program, Any] | None
    #: The scope and feed of its latest run.
    latest: tuple[Any, dict[str, Any]] | None = None


def view(program: Any) -> Program:
    return PirProgram(program) if is_pir(program) else BlockProgram(program)


def lod_tensor(array: Array, lod: Any) -> Any:
    if not lod:
        return array
    tensor = (find(core, "LoDTensor") or core.DenseTensor)()
    tensor.set(array, core.CPUPlace())
    tensor.set_lod(lod)
    return tensor


class StaticObserver:
    def __init__(self, session: Session, parameters: Parameters, batches: Batches, guard: WriteGuard) -> None:
        self._session = session
        self._parameters = parameters
        self._batches = batches
        self._guard = guard
        self._appending = Nesting()
        self._running = Nesting()
        self._marks = 0
        self._optimizers: list[Any] = []
        self._run_plainly = base.Executor.run
        self._run_signature = inspect.signature(base.Executor.run)

    def install(self) -> None:
        wrap(base.Executor, "run", self._run)
        wrap(base.Executor, "train_from_dataset", _refuse_dataset)
        for optimizer in OPTIMIZER_BASES:
            wrap(optimizer, "backward", self._optimizer_backward)
            wrap(optimizer, "_create_optimization_pass", self._append_update)
        wrap_everywhere(
            (base.backward.append_backward, self._append_backward),
            (find(paddle, "autograd.ir_backward.append_backward"), self._append_backward),
            (base.backward.gradients, self._gradients),
        )

    def _append_update(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if in_dygraph():
            return original(optimizer, *args, **kwargs)
        self._optimizers.append(optimizer)
        with self._session.phase("update"):
            return original(optimizer, *args, **kwargs)

    def _optimizer_backward(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        return self._append_backward(lambda *args, **kwargs: original(optimizer, *args, **kwargs), *args, **kwargs)

    def _append_backward(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        loss = argument(args, kwargs, 0, "loss")
        if in_dygraph() or self._appending or not hasattr(loss, "block"):
            return original(*args, **kwargs)
        session, program = self._session, view(loss.block.program)
        with self._appending, session.in_hook:
            self._inspect(program, [loss])
            evaluation = program.for_evaluation(loss) if session.plan.compare else None
            with session.phase("backward"):
                pairs = original(*args, **kwargs)
            if session.plan.inspect:
                session.journal.write("gradient operators", found=program.gradient_operators())
            marks = {p.name: self._mark(program, gradient, p) for p, gradient in pairs if gradient is not None}
            self._register(program, self._mark(program, loss), marks, evaluation)
        return pairs

    def _gradients(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        targets, inputs = _listed(argument(args, kwargs, 0, "targets")), _listed(argument(args, kwargs, 1, "inputs"))
        if len(targets) == 1 and not self._appending and all(getattr(each, "persistable", False) for each in inputs):
            # The gradients of parameters: a backward pass by another name.
            results: list[Any] = []

            def paired(loss: Any) -> Any:
                results.append(original(*args, **kwargs))
                return list(zip(inputs, _listed(results[0])))

            self._append_backward(paired, targets[0])
            return results[0]
        if not self._appending:
            self._inspect(view(targets[0].block.program), targets)
        with self._appending, self._session.phase("backward"):
            return original(*args, **kwargs)

    def _inspect(self, program: Program, roots: list[Any]) -> None:
        if self._session.plan.inspect:
            graph, _ = program.graph(roots, self._parameters.by_label, inner_blocks=True)
            self._session.journal.write("graph", mode="static", graph=graph.to_json())

    def _register(self, program: Program, loss_mark: int, marks: dict[str, int], evaluation: Any) -> None:
        startup = base.default_startup_program() if IS_FLUID else paddle.static.default_startup_program()
        number = self._session.new_optimizer()
        self._session.passes.append(BackwardPass(number, program, startup, user_stack(), loss_mark, marks, evaluation))

    def _mark(self, program: Program, value: Any, dense_like: Any = None) -> int:
        self._marks += 1
        program.mark(value, self._marks, dense_like)
        return self._marks

    def _run(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        call = self._run_signature.bind(*args, **kwargs).arguments
        given = call.get("program")
        if given is None:
            given = base.default_main_program() if IS_FLUID else paddle.static.default_main_program()
        # One CPU computes the same with or without the graph optimisations of a compiled program.
        plain = getattr(given, "_program", None) if isinstance(given, base.CompiledProgram) else given
        if self._running or not hasattr(plain, "global_block") or not self._session.journal.in_own_process:
            return original(*args, **kwargs)
        with self._running, self._session.in_hook:
            return self._observe(view(plain), dict(call))

    def _observe(self, program: Program, call: dict[str, Any]) -> Any:
        session = self._session
        scope = call.get("scope") or base.global_scope()
        fetches = _listed(call.get("fetch_list"))
        feed = call.get("feed") or {}
        feed = dict(feed[0] if isinstance(feed, (list, tuple)) else feed)
        readers, marks = program.reader_outputs(), program.marks()
        passes = [each for each in session.passes if {each.loss_mark, *each.gradient_marks.values()} & set(marks)]
        predicts = not passes and bool(fetches) and bool(feed or readers)
        observed = bool(passes) or (predicts and session.wants_prediction())
        program.guard_files(self._guard)
        if observed:
            try:
                program, feed = self._with_batch(program, feed, readers, call["self"], scope)
            except core.EOFException:
                # In 1.x an uncompiled program advances its step counters before it finds its reader empty.
                if IS_FLUID and not isinstance(call.get("program"), base.CompiledProgram):
                    self._run_plainly(call["self"], program.program, feed or None, scope=scope)
                raise
        before = self._values(program.uses(), scope) if passes else {}
        roots = [program.loss_of(marks[each.loss_mark]) for each in passes if each.loss_mark in marks] or fetches
        graph, traced = program.graph(roots, self._parameters.by_label) if observed and session.tracing else (None, {})
        extra = [*(marks.values() if passes else ()), *traced.values()]

        # The program cache would keep an executor that lacks the fetches added here.
        options = {name: value for name, value in call.items() if name not in ("self", "use_program_cache")}
        options.update(program=program.program, feed=feed or None, fetch_list=fetches + extra, return_numpy=False)
        with session.phase("training step" if passes else "run"):
            results = list(self._run_plainly(call["self"], **options))
        own, added = results[: len(results) - len(extra)], results[len(results) - len(extra) :]

        for index, tensor in zip(traced, added[len(added) - len(traced) :]):
            array = read(tensor)
            if graph is not None and array is not None:
                describe(graph.values[index], array)
        fields: Event = {"mode": "static", "stack": user_stack(), "graph": graph and graph.to_json()}
        if observed and session.plan.compare:
            fields["outputs"] = [None if program.is_state(f) else self._save(read(t)) for f, t in zip(fetches, own)]
        if passes:
            for each in passes:
                each.latest = (scope, feed)
            self._record_step(passes, dict(zip(marks, map(read, added))), before, scope, fields)
        elif predicts:
            if observed:
                session.observe("output", **fields)
            session.count_prediction()
        elif not feed and not readers:
            self._take_over_initial_values(program, scope)
        return _as_numpy(own) if call.get("return_numpy", True) else own

    def _with_batch(
        self, program: Program, feed: dict[str, Any], readers: list[str], executor: Any, scope: Any
    ) -> tuple[Program, dict[str, Any]]:
        """Turns what a reader would supply into a feed, which can be recorded, lent and replayed."""
        if not self._session.plan.compare:
            return program, feed
        if readers and isinstance(program, BlockProgram):
            with self._session.phase("run"):
                batch = self._run_plainly(
                    executor, program.only_readers(), None, readers, scope=scope, return_numpy=False
                )
            program, feed = program.without_readers(), {**feed, **dict(zip(readers, batch))}
        for name, value in feed.items():
            lod = value.lod() if hasattr(value, "lod") else None
            array = np.array(value)
            lent = self._batches.exchange(name, array, lod)
            # A copy, since the program may refill its arrays before the replay.
            feed[name] = lod_tensor(*lent) if lent else lod_tensor(array, lod) if array.ndim else value
        return program, feed

    def _take_over_initial_values(self, program: Program, scope: Any) -> None:
        initialised = program.initialises()
        for label, parameter in self._parameters.by_label.items():
            if label in initialised:
                self._parameters.initialised(parameter, _stored(scope, label))

    def _values(self, names: set[str], scope: Any) -> dict[str, str]:
        if not self._session.plan.compare:
            return {}
        values = {label: read(_stored(scope, label)) for label in self._parameters.by_label if label in names}
        return {label: self._session.journal.save(value, label) for label, value in values.items() if value is not None}

    def _save(self, array: Array | None) -> str | None:
        return None if array is None else self._session.journal.save(array)

    def _record_step(
        self, passes: list[BackwardPass], marked: dict[int, Any], before: dict[str, str], scope: Any, fields: Event
    ) -> None:
        session = self._session
        gradients: dict[str, Any] = {}
        for each in passes:
            for label, mark in each.gradient_marks.items():
                if marked.get(mark) is not None:
                    gradients[label] = gradients.get(label, 0) + marked[mark]
        after = self._values(set(before), scope)
        for label in after:
            self._parameters.follow(self._parameters.by_label[label], _stored(scope, label))
        moments = {
            label: self._save(read(_stored(scope, moment.name)))
            for optimizer in (self._optimizers if session.plan.compare and IS_FLUID else ())
            for label, moment in second_moments(optimizer).items()
            if label in gradients
        }
        for each in passes[1:]:
            session.updates[each.number] += 1
        session.record_step(
            passes[0].number,
            losses=[self._save(marked[each.loss_mark]) for each in passes if marked.get(each.loss_mark) is not None],
            gradients={label: session.save_gradient(gradient) for label, gradient in gradients.items()},
            before=before,
            after=after,
            moments=moments,
            update_stack=passes[0].stack,
            **fields,
        )


def _refuse_dataset(original: Any, *args: Any, **kwargs: Any) -> None:
    """Ends the program as absent data would, so that its graph gets synthetic batches."""
    raise RuntimeError("train_from_dataset runs a whole data set inside Paddle, where no step can be observed")


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, (list, tuple)) else [value]


def _stored(scope: Any, name: str) -> Any:
    variable = scope.find_var(name)
    return None if variable is None else variable.get_tensor()


def _as_numpy(results: list[Any]) -> Any:
    convert = base.executor.as_numpy
    return convert(results) if IS_FLUID else convert(results, copy=True)
