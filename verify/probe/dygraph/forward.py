"""Observes the forward pass: the data that goes in, the calls of layers, and what a program predicts."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from ..batches import Batches
from ..events import AttributesEvent, OutputEvent
from ..frames import called_by_user, user_stack
from ..paddle_names import Layer, Tensor, base, in_dygraph, paddle
from ..patching import Nesting, find, wrap, wrap_everywhere
from ..session import Session
from .replay import DygraphReplay, LayerCall
from .tensors import arrays_of, tensors_in
from .tracing import Tracer

if TYPE_CHECKING:
    from typing import Literal

    from ..journal import Stack

_MAX_OUTPUTS = 1000


class ForwardObserver:
    def __init__(self, session: Session, batches: Batches, tracer: Tracer, replay: DygraphReplay) -> None:
        self._session = session
        self._parameters = session.parameters
        self._batches = batches
        self._tracer = tracer
        self._replay = replay
        self._in_layer = Nesting()
        #: By the identity of a layer: where it was constructed.
        self._constructed: dict[int, Stack] = {}
        #: The layers whose parameters are recorded, by identity. Each is kept, so that no other takes its place.
        self._models: dict[int, Any] = {}
        self._outputs = 0

    def install(self) -> None:
        wrap(Layer, "__call__", self._call_layer)
        wrap(Layer, "__init__", self._construct_layer)
        wrap_everywhere(
            (find(base.dygraph, "base.to_variable"), self._to_tensor), (find(paddle, "to_tensor"), self._to_tensor)
        )
        if self._session.plan.compare:
            wrap(Tensor, "numpy", self._numpy)

    def _to_tensor(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], np.ndarray) and in_dygraph() and called_by_user():
            array = args[0]
            # An input has no name, so it is known by its kind and the shape of one sample.
            sizes = [size for size in array.shape[1:] if size != 1]
            lent = self._batches.exchange(f"{array.dtype.kind}{sizes}", array)
            if lent:
                args = (lent.array, *args[1:])
        return original(*args, **kwargs)

    def _numpy(self, original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        """What a program that only predicts takes out of Paddle is its output."""
        array = original(tensor, *args, **kwargs)
        if self._only_predicts and not self._in_layer and called_by_user() and not self._parameters.of_tensor(tensor):
            self._record_output("value", [tensor])
        return array

    def _construct_layer(self, original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        if self._session.plan.trace_until is not None:
            self._constructed[id(layer)] = user_stack()
        return original(layer, *args, **kwargs)

    def _call_layer(self, original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        session = self._session
        outermost = not self._in_layer and in_dygraph() and session.is_observed and not session.finishing
        self._tracer.layers.append(self._constructed.get(id(layer), []) if _is_paddles(layer) else [])
        try:
            with self._in_layer:
                result = original(layer, *args, **kwargs)
        finally:
            self._tracer.layers.pop()
        if outermost:
            session.pace.work.total += 1
            if session.plan.compare:
                self._record_call(layer, args, kwargs, tensors_in(result))
            if not session.tracing and not getattr(layer, "training", True):
                self._tracer.forget_long_evaluation()
        return result

    @property
    def _only_predicts(self) -> bool:
        session = self._session
        return not (session.called_backward or session.optimizers or session.finishing)

    def _name_of(self, layer: Any) -> str | None:
        """Under which its parameters are recorded; None if it has none."""
        if id(layer) not in self._models:
            known = [(path, self._parameters.of_tensor(tensor)) for path, tensor in layer.state_dict().items()]
            paths = {f"{type(layer).__name__}.{path}": parameter.label for path, parameter in known if parameter}
            if not paths:
                return None
            self._models[id(layer)] = layer
            self._session.write(AttributesEvent(f"{os.getpid()} {id(layer)}", paths))
        return f"{os.getpid()} {id(layer)}"

    def _record_call(self, layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any], outputs: list[Any]) -> None:
        session, arrays, model = self._session, arrays_of(outputs), self._name_of(layer)
        if arrays:
            self._replay.remember(LayerCall(layer, args, kwargs, user_stack(), arrays[0]))
        if self._only_predicts:
            self._record_output("layer", outputs)
            if not _is_paddles(layer):
                session.count_prediction()
        elif session.plan.rehearse and model:
            # Which calls evaluate shows only later, so those of training are kept too.
            is_testing = not getattr(layer, "training", True) or all(each.stop_gradient for each in outputs)
            self._record_output("model", outputs, model=model, name=type(layer).__name__, is_testing=is_testing)

    def _record_output(
        self,
        source: Literal["layer", "value", "model"],
        tensors: list[Any],
        model: str = "",
        name: str = "",
        is_testing: bool = False,
    ) -> None:
        session = self._session
        if session.wants_prediction():
            graph = self._tracer.snapshot(tensors) if session.tracing else None
            outputs: list[str | None] = [session.save_output(array) for array in arrays_of(tensors)]
            session.observe(OutputEvent(user_stack(), outputs, graph, "dygraph", source, model, name, is_testing))
            self._outputs += 1
            if self._outputs >= _MAX_OUTPUTS and not session.plan.rehearse:
                session.stop(None)


def _is_paddles(layer: Any) -> bool:
    return type(layer).__module__.partition(".")[0] == "paddle"
