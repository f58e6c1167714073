"""Observes each backward pass as it is appended, and marks its loss and gradients so that a run can fetch them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable

from ..decay import record_decay
from ..events import GraphEvent, OptimizedEvent
from ..frames import user_stack
from ..paddle_names import OPTIMIZER_BASES, base, in_dygraph, paddle, static
from ..patching import Nesting, argument, find, wrap, wrap_everywhere
from ..session import Session
from ..stops import Stops, key_of
from .programs import listed, view

if TYPE_CHECKING:
    from ..journal import Stack
    from .programs import Program


@dataclass
class StaticBackward:
    number: int
    program: Program
    startup: Any
    stack: Stack
    loss_mark: int
    #: For each parameter that is trained, the mark of its gradient.
    gradient_marks: dict[str, int]
    #: The forward part in evaluation mode, and its loss.
    evaluation: tuple[Program, Any] | None
    #: The scope and feed of its latest run among the first steps.
    latest: tuple[Any, dict[str, Any]] | None = None
    #: The optimizer that applies its gradients, and the value in the graph that is its learning rate.
    optimizer: Any = None
    rate: Any = None

    @property
    def marks(self) -> set[int]:
        return {self.loss_mark, *self.gradient_marks.values()}


class BackwardObserver:
    def __init__(self, session: Session, stops: Stops) -> None:
        self._session, self._stops = session, stops
        self._parameters = session.parameters
        self._appending = Nesting()
        self._marks = 0
        #: Those that have appended an update to a program.
        self.optimizers: list[Any] = []

    def install(self) -> None:
        for optimizer in OPTIMIZER_BASES:
            wrap(optimizer, "backward", self._optimizer_backward)
            for name in ("_create_optimization_pass", "_pir_create_optimization_pass"):
                wrap(optimizer, name, self._append_update)
        wrap_everywhere(
            (base.backward.append_backward, self._append_backward),
            (find(paddle, "autograd.ir_backward.append_backward"), self._append_backward),
            (base.backward.gradients, self._gradients),
        )

    def _append_update(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if in_dygraph():
            return original(optimizer, *args, **kwargs)
        self.optimizers.append(optimizer)
        with self._session.phase("update"):
            result = original(optimizer, *args, **kwargs)
        pairs = argument(args, kwargs, 0, "parameters_and_grads")
        trained = (
            {each.name: each for each, gradient in pairs if gradient is not None} if isinstance(pairs, list) else {}
        )
        record_decay(self._session, optimizer, trained)
        for each in reversed(self._session.passes):
            if each.optimizer is None and not trained.keys().isdisjoint(each.gradient_marks):
                each.optimizer, each.rate = optimizer, optimizer._global_learning_rate()
                break
        return result

    def _optimizer_backward(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        chosen = argument(args, kwargs, 2, "parameter_list", "parameters") or getattr(
            optimizer, "_parameter_list", None
        )
        loss, excluded = argument(args, kwargs, 0, "loss"), argument(args, kwargs, 3, "no_grad_set")
        return self._observe(lambda: original(optimizer, *args, **kwargs), loss, chosen, excluded)

    def _append_backward(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        loss, chosen, excluded = (
            argument(args, kwargs, *each) for each in enumerate(("loss", "parameter_list", "no_grad_set"))
        )
        return self._observe(lambda: original(*args, **kwargs), loss, chosen, excluded)

    def _observe(self, append: Callable[[], Any], loss: Any, chosen: Any, excluded: Any = None) -> Any:
        """`append` adds the backward pass for the `chosen` parameters, and returns each with its gradient."""
        if in_dygraph() or self._appending or not hasattr(loss, "block"):
            return append()
        session, program = self._session, view(loss.block.program)
        with self._appending, session.in_hook:
            self._inspect(program, [loss], excluded, is_of_a_loss=True)
            if session.plan.inspect:
                names = [getattr(each, "name", each) for each in _members(chosen)]
                labels = names or sorted(program.uses() & self._parameters.by_label.keys())
                session.write(OptimizedEvent(user_stack(), labels))
            evaluation = program.for_evaluation(loss) if session.plan.compare else None
            with session.phase("backward"):
                pairs = append()
            for fault in program.latent_faults() if session.plan.inspect else ():
                session.write(fault)
            marks = {p.name: self._mark(program, gradient, p) for p, gradient in pairs if gradient is not None}
            self._register(program, self._mark(program, loss), marks, evaluation)
        return pairs

    def _gradients(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        targets, inputs = listed(argument(args, kwargs, 0, "targets")), listed(argument(args, kwargs, 1, "inputs"))
        if len(targets) == 1 and not self._appending and all(getattr(each, "persistable", False) for each in inputs):
            # The gradients of parameters: a backward pass by another name.
            results: list[Any] = []

            def paired() -> Any:
                results.append(original(*args, **kwargs))
                return list(zip(inputs, listed(results[0])))

            self._observe(paired, targets[0], inputs)
            return results[0]
        if not (self._appending or in_dygraph()):
            self._inspect(view(targets[0].block.program), targets, None, is_of_a_loss=False)
        with self._appending, self._session.phase("backward"):
            return original(*args, **kwargs)

    def _inspect(self, program: Program, roots: list[Any], excluded: Any, is_of_a_loss: bool) -> None:
        if not self._session.plan.inspect:
            return
        stack, keys = user_stack(), set(map(key_of, _members(excluded)))

        def stopped_at(variable: Any) -> Stack:
            return stack if key_of(variable) in keys else self._stops.stopped_at(variable)

        graph, _ = program.graph(roots, self._parameters.by_label, stopped_at)
        self._session.write(GraphEvent(stack, "static", graph, is_of_a_loss))

    def _register(self, program: Program, loss_mark: int, marks: dict[str, int], evaluation: Any) -> None:
        startup = static.default_startup_program()
        number = self._session.new_optimizer()
        self._session.passes.append(
            StaticBackward(number, program, startup, user_stack(), loss_mark, marks, evaluation)
        )

    def _mark(self, program: Program, value: Any, dense_like: Any = None) -> int:
        self._marks += 1
        program.mark(value, self._marks, dense_like)
        return self._marks


def _members(given: Any) -> list[Any]:
    """Of a collection of variables or names, which may hold groups. An iterator is left for Paddle to read."""
    if isinstance(given, dict):
        return _members(given.get("params"))
    if not isinstance(given, (list, tuple, set)):
        return []
    return [member for each in given for member in (_members(each) if isinstance(each, dict) else [each])]
