"""Observes training: backward passes, and the updates that optimizers make."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..decay import record_decay
from ..events import GraphEvent, OptimizedEvent, StepEvent
from ..frames import user_stack
from ..paddle_names import IS_FLUID, OPTIMIZER_BASES, Tensor, base, in_dygraph, paddle, read, second_moments, storage
from ..parameters import TrackedParameter
from ..patching import Nesting, argument, find, wrap, wrap_everywhere
from ..rehearsal.schedules import Schedules
from ..session import Session
from .replay import DygraphReplay
from .tensors import arrays_of, dense_gradient, tensors_in
from .tracing import Tracer

if TYPE_CHECKING:
    from ..journal import Array, Stack

#: So many backward passes without an update show that the optimizer is not at work.
_MAX_PENDING_LOSSES = 64
#: Of the backward passes before an early update, so many are inspected wherever they come from.
_EARLY_PASSES = 4
#: The number of the steps that no optimizer made.
_NO_OPTIMIZER = 0


class _Loss(NamedTuple):
    tensor: Any
    value: Array
    stack: Stack


class TrainingObserver:
    def __init__(self, session: Session, tracer: Tracer, replay: DygraphReplay, schedules: Schedules) -> None:
        self._session = session
        self._parameters = session.parameters
        self._schedules = schedules
        self._tracer = tracer
        self._replay = replay
        self._updating = Nesting()
        #: Each optimizer's number, by identity. The optimizer is kept, so that no other takes its place.
        self._optimizers: dict[int, tuple[int, Any]] = {}
        #: The losses since the last update.
        self._losses: list[_Loss] = []
        #: What the latest call of `grad` returned.
        self._asked_for: list[Array] = []
        #: The circumstances in which a backward pass has been inspected.
        self._inspected: set[str] = set()
        self._hooked: set[type] = set(OPTIMIZER_BASES)
        self._optimized: set[tuple[str, ...] | None] = set()
        #: Whether the program has read a gradient since the last backward pass.
        self._has_read_gradient = False

    def install(self) -> None:
        wrap(Tensor, "backward", self._backward)
        wrap(Tensor, "gradient", self._read_gradient)
        wrap_everywhere((find(base.dygraph, "grad") if IS_FLUID else paddle.grad, self._grad))
        hooks = {"__init__": self._construct, "minimize": self._update, "step": self._update}
        for root in OPTIMIZER_BASES:
            wrap(
                root, "apply_optimize" if hasattr(root, "apply_optimize") else "_create_optimization_pass", self._apply
            )
            for optimizer in _with_subclasses(root):
                for name in hooks.keys() & vars(optimizer).keys():
                    wrap(optimizer, name, hooks[name])
        self._session.finishers += [self._record_unapplied_gradients, self._replay.run]

    def _inspect(self, roots: list[Any], is_of_a_loss: bool) -> None:
        session = self._session
        session.take_the_lead()
        if not session.inspecting:
            return
        stack, earlier = user_stack(), self._losses[-1].stack if self._losses and IS_FLUID else []
        circumstances = repr((stack, earlier, session.optimizers, self._tracer.stops.why_unrecorded()))
        is_early = session.steps <= session.optimizers and len(self._losses) < _EARLY_PASSES
        if is_early or circumstances not in self._inspected:
            self._inspected.add(circumstances)
            event = GraphEvent(stack, "dygraph", self._tracer.snapshot(roots), is_of_a_loss)
            if earlier and is_of_a_loss:
                gradients = {each.label: dense_gradient(each.tensor) for each in self._live()}
                event.held = [label for label, array in gradients.items() if array is not None and array.any()]
                event.earlier_pass, event.was_read = earlier, self._has_read_gradient
            session.write(event)

    def _read_gradient(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        self._has_read_gradient = True
        return original(*args, **kwargs)

    def _record_optimized(self, parameters: list[TrackedParameter] | None) -> None:
        labels = None if parameters is None else tuple(each.label for each in parameters)
        if self._session.plan.inspect and labels not in self._optimized:
            self._optimized.add(labels)
            self._session.write(OptimizedEvent(user_stack(), None if labels is None else list(labels)))

    def _grad(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if not in_dygraph():
            return original(*args, **kwargs)
        outputs, inputs = (tensors_in(argument(args, kwargs, *each)) for each in ((0, "outputs"), (1, "inputs")))
        self._inspect(outputs, is_of_a_loss=False)
        with self._session.phase("backward"), self._tracer.paused:
            gradients = original(*args, **kwargs)
        self._asked_for = arrays_of(tensors_in(gradients))
        keeps_graph = bool(argument(args, kwargs, 4, "create_graph"))
        self._tracer.add_gradients(outputs, inputs, tensors_in(gradients), keeps_graph)
        return gradients

    def _backward(self, original: Any, loss: Any, *args: Any, **kwargs: Any) -> Any:
        session, value = self._session, read(storage(loss))
        session.called_backward = True
        self._inspect([loss], is_of_a_loss=True)
        self._has_read_gradient = False
        with session.phase("backward"), self._tracer.paused:
            result = original(loss, *args, **kwargs)
        if value is not None:
            self._losses.append(_Loss(loss, value, user_stack()))
        if not session.optimizers or len(self._losses) >= _MAX_PENDING_LOSSES:
            self._record_unapplied_gradients()
        return result

    def _construct(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if not in_dygraph() or self._updating:
            return original(optimizer, *args, **kwargs)
        self._number(optimizer)
        self._hook_overrides(type(optimizer))
        result = original(optimizer, *args, **kwargs)
        # Now, since an optimizer that is seldom used may make no update in this run.
        given = map(self._parameters.of_tensor, tensors_in(getattr(optimizer, "_parameter_list", None)))
        known = [each for each in given if each]
        if known:
            self._record_optimized(known)
        return result

    def _hook_overrides(self, kind: type) -> None:
        """What a subclass does around `apply_optimize`, such as a decay, is part of the update on both sides."""
        for each in kind.__mro__:
            if "apply_optimize" in vars(each) and each not in self._hooked:
                self._hooked.add(each)
                wrap(each, "apply_optimize", self._apply)

    def _number(self, optimizer: Any) -> int:
        if id(optimizer) not in self._optimizers:
            self._optimizers[id(optimizer)] = (self._session.new_optimizer(), optimizer)
        return self._optimizers[id(optimizer)][0]

    def _apply(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """An update that bypasses `minimize` and `step`."""
        return self._update(lambda optimizer: original(optimizer, *args, **kwargs), optimizer)

    def _update(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if not in_dygraph() or self._updating:
            return original(optimizer, *args, **kwargs)
        named_in_call = argument(args, kwargs, 2, "parameter_list", "parameters")
        trained = named_in_call or getattr(optimizer, "_parameter_list", None)
        with self._updating, self._tracer.paused:
            parameters = self._live() if trained is None else self._known(trained)
            self._record_optimized(None if trained is None else parameters)
            step = self._pending(parameters)
            step.before = self._values(parameters)
            number = step.optimizer = self._number(optimizer)
            self._schedules.watch(number, optimizer)
            if not self._session.updates[number]:
                record_decay(self._session, optimizer, {each.label: each.tensor for each in parameters})
            with self._session.phase("update"):
                result = original(optimizer, *args, **kwargs)
            step.after = self._values(self._live())
            for label, key in step.after.items():
                parameter = self._parameters.by_label[label]
                self._parameters.follow(parameter, storage(parameter.tensor), key)
            step.moments = self._moments(optimizer, parameters)
        self._record_step(step)
        return result

    def _record_unapplied_gradients(self) -> None:
        """For a program with no optimizer at work, a backward pass is a step."""
        if self._losses and not (self._session.finishing and self._session.steps):
            self._record_step(self._pending(self._live()))
        elif self._asked_for and not self._session.steps and not self._session.plan.compare:
            gradients = {f"input {n}": self._session.save_gradient(array) for n, array in enumerate(self._asked_for, 1)}
            self._record_step(StepEvent([], [], None, "dygraph", _NO_OPTIMIZER, losses=[], gradients=gradients))

    def _record_step(self, step: StepEvent) -> None:
        self._replay.end_step(step.optimizer)
        self._losses = []
        if not self._session.tracing:
            self._tracer.reset()
        step.update_stack = user_stack()
        self._session.record_step(step)
        self._tracer.reset()

    def _pending(self, parameters: list[TrackedParameter]) -> StepEvent:
        """The step before its update: the losses, and the gradients as the optimizer is about to see them."""
        session = self._session
        # fluid computes a gradient for a parameter that is not trainable, and never uses it.
        trained = [each for each in parameters if getattr(each.tensor, "trainable", True)]
        gradients = {each.label: dense_gradient(each.tensor) for each in trained if not each.tensor.stop_gradient}
        return StepEvent(
            mode="dygraph",
            optimizer=_NO_OPTIMIZER,
            losses=[session.journal.save(loss.value) for loss in self._losses],
            gradients={label: session.save_gradient(array) for label, array in gradients.items() if array is not None},
            outputs=[],
            stack=self._losses[-1].stack if self._losses else user_stack(),
            graph=self._tracer.snapshot([loss.tensor for loss in self._losses]) if session.tracing else None,
        )

    def _live(self) -> list[TrackedParameter]:
        return [parameter for parameter in self._parameters.by_label.values() if parameter.tensor is not None]

    def _known(self, trained: Any) -> list[TrackedParameter]:
        """`trained` holds tensors, or groups of them that have settings of their own."""
        groups = [item["params"] if isinstance(item, dict) else [item] for item in trained]
        found = []
        for tensor in tensors_in([list(group) for group in groups]):
            parameter = self._parameters.of_tensor(tensor)
            if parameter is None:  # a deep copy, or a plain tensor that is trained
                parameter = self._parameters.declare_dygraph(tensor)
                self._parameters.initialised(parameter, storage(tensor))
            found.append(parameter)
        return found

    def _values(self, parameters: list[TrackedParameter]) -> dict[str, str]:
        if not self._session.plan.compare:
            return {}
        return self._parameters.save({parameter.label: storage(parameter.tensor) for parameter in parameters})

    def _moments(self, optimizer: Any, parameters: list[TrackedParameter]) -> dict[str, str]:
        wanted = self._session.plan.compare and IS_FLUID
        moments = second_moments(optimizer) if wanted else {}
        found = [(each.label, moments[each.tensor.name]) for each in parameters if each.tensor.name in moments]
        return {label: self._session.journal.save(np.array(storage(moment))) for label, moment in found}


def _with_subclasses(root: type) -> list[type]:
    found = [root]
    for member in found:
        children: list[type] = member.__subclasses__()
        found += [child for child in children if child not in found]
    return found
