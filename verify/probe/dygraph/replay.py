"""Calls the layers of the last of the first steps again, in evaluation mode and with the weights of that time.

It waits until the run ends, where it cannot disturb the program. Later weights may have collapsed, and would hide more.
"""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable

from ..events import EvaluationEvent
from ..graph import sketch
from ..paddle_names import dygraph_mode, storage
from ..session import Session
from .tensors import arrays_of, tensors_in
from .tracing import Tracer

if TYPE_CHECKING:
    from ..journal import Array, Stack

_MAX_CALLS = 33


@dataclass
class LayerCall:
    layer: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    stack: Stack
    #: Its first result, which identifies the same call in another run.
    result: Array


class DygraphReplay:
    def __init__(self, session: Session, tracer: Tracer) -> None:
        self._session = session
        self._tracer = tracer
        self._since_update: deque[LayerCall] = deque(maxlen=_MAX_CALLS)
        #: The calls that led to each optimizer's latest update.
        self._by_optimizer: dict[int, list[LayerCall]] = {}
        self._put_weights_back: Callable[[], None] = lambda: None
        session.after_first_steps.append(self._keep_weights)

    def remember(self, call: LayerCall) -> None:
        self._since_update.append(call)

    def end_step(self, optimizer: int) -> None:
        if not self._session.pace.is_rehearsing:
            self._by_optimizer[optimizer] = list(self._since_update)
        self._since_update.clear()

    def run(self) -> None:
        calls = [call for calls in self._by_optimizer.values() for call in calls]
        if not calls:
            return
        with dygraph_mode():
            self._put_weights_back()
            for call in calls:
                call.layer.eval()
            for call in calls:
                self._evaluate(call)

    def _keep_weights(self) -> None:
        keep = self._session.parameters.keep
        self._put_weights_back = keep(lambda each: None if each.tensor is None else storage(each.tensor))

    def _evaluate(self, call: LayerCall) -> None:
        session = self._session
        event = EvaluationEvent(call.stack, [], None, type(call.layer).__name__, training_sketch=sketch(call.result))
        self._tracer.reset()
        try:
            with session.phase("evaluation"):
                outputs = tensors_in(call.layer(*call.args, **call.kwargs))
        except Exception as error:
            event.error = session.describe(error)
        else:
            event.graph = self._tracer.snapshot(outputs) if session.tracing else None
            event.outputs = [session.journal.save(array) for array in arrays_of(outputs)]
        session.observe(event)
