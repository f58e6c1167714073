"""Finds the parameters of a model that its `parameters()` did not give, and that an optimizer therefore lacks."""

from __future__ import annotations

import contextlib
import dis
from typing import TYPE_CHECKING, Any, Iterator

from ..events import OmittedEvent
from ..frames import called_by_user
from ..paddle_names import Layer, Tensor
from ..parameters import TrackedParameter
from ..patching import UNOBSERVED, wrap
from ..session import Session
from .tensors import leaves

if TYPE_CHECKING:
    from ..journal import Stack


class Omissions:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: By identity: each layer that the program asked for its parameters, and what it got the first time.
        self._asked: dict[int, tuple[Any, list[TrackedParameter]]] = {}
        self._reported: set[tuple[int, str]] = set()
        self._optimizers_seen = 0

    def install(self) -> None:
        for name in ("parameters", "named_parameters"):
            wrap(Layer, name, self._ask)
        self._session.after_step.append(self._report)

    def _ask(self, original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        if id(layer) not in self._asked and self._session.inspecting and called_by_user():
            self._asked[id(layer)] = (layer, self._registered(layer))
        return original(layer, *args, **kwargs)

    def _report(self) -> None:
        """After the first update of each optimizer, by when its model has built all its layers."""
        if len(self._session.updates) == self._optimizers_seen:
            return
        self._optimizers_seen = len(self._session.updates)
        for model, given in list(self._asked.values()):
            trainable = [each.label for each in given if _is_trainable(each.tensor)]
            if given and not trainable:
                continue
            known = {each.label for each in given}
            late = [(each, None, each.stack) for each in self._registered(model)]
            for parameter, container, stack in [*late, *self._in_containers(model, set())]:
                if parameter.label not in known and (id(model), parameter.label) not in self._reported:
                    self._reported.add((id(model), parameter.label))
                    self._session.write(OmittedEvent(stack, parameter.label, container, trainable))

    def _registered(self, layer: Any) -> list[TrackedParameter]:
        with UNOBSERVED:
            tensors = [layer] if isinstance(layer, Tensor) else Layer.parameters(layer)
        return [found for found in map(self._session.parameters.of_tensor, tensors) if found]

    def _in_containers(self, layer: Any, seen: set[int]) -> Iterator[tuple[TrackedParameter, str | None, Stack]]:
        """Each with the name of the plain list or dict that holds it, and the holder's line that made it."""
        for holder in (layer, *layer.sublayers()):
            if id(holder) in seen:
                continue
            seen.add(id(holder))
            for name, held in _held_by(holder):
                for parameter in self._registered(held):
                    yield parameter, f"{type(holder).__name__}.{name}", _from_class(parameter.stack, type(holder))
                if isinstance(held, Layer):
                    yield from self._in_containers(held, seen)


def _held_by(holder: Any) -> Iterator[tuple[str, Any]]:
    """A layer that was put in evaluation mode is left out: that is how a teacher is kept from the optimizer."""
    for name, value in list(vars(holder).items()):
        if isinstance(value, (list, tuple, dict)) and name not in ("_parameters", "_sub_layers", "_buffers"):
            with contextlib.suppress(RecursionError):
                for each in leaves(value):
                    if isinstance(each, (Layer, Tensor)) and getattr(each, "training", True):
                        yield name, each


def _is_trainable(tensor: Any) -> bool:
    return getattr(tensor, "trainable", True) and not tensor.stop_gradient


def _from_class(stack: Stack, kind: type) -> Stack:
    """From the innermost frame that lies in a method of the class."""
    methods = [each.__code__ for base in kind.__mro__ for each in vars(base).values() if hasattr(each, "__code__")]
    lines = {(code.co_filename, line) for code in methods for _, line in dis.findlinestarts(code)}
    own = (at for at, (file, line) in enumerate(stack) if any(line == n and file.endswith(f) for f, n in lines))
    return stack[next(own, 0) :]
