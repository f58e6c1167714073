"""Observes dygraph programs: calls of layers, backward passes and updates."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..batches import Batches
from ..frames import called_by_user, user_stack
from ..graph import sketch
from ..parameters import Parameter, Parameters
from ..patching import Nesting, argument, find, wrap, wrap_everywhere
from ..session import PATIENCE, Session
from ..versions import (
    IS_FLUID,
    OPTIMIZER_BASES,
    Layer,
    Tensor,
    base,
    core,
    in_dygraph,
    paddle,
    read,
    second_moments,
    storage,
)
from .tracing import Tracer

if TYPE_CHECKING:
    from ..journal import Array, Event, Stack

_MAX_REPLAYS = 32
_MAX_OUTPUTS = 1000


@dataclass
class LayerCall:
    layer: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    stack: Stack
    #: Identifies the same call in another run.
    sketch: list[float]


class DygraphObserver:
    def __init__(self, session: Session, parameters: Parameters, batches: Batches, initialising: Nesting) -> None:
        self._session = session
        self._parameters = parameters
        self._batches = batches
        self._tracer = Tracer(parameters, session.tracing, initialising)
        self._traces = session.tracing or (session.plan.inspect and IS_FLUID)
        self._in_layer = Nesting()
        self._updating = Nesting()
        self._optimizers: dict[int, tuple[int, Any]] = {}
        self._constructed: dict[int, Stack] = {}
        self._named: set[int] = set()
        #: Since the last update: the losses with their places, and the outermost calls of layers.
        self._losses: list[tuple[Any, Array, Stack]] = []
        self._calls: list[LayerCall] = []
        self._replayable: dict[int, list[LayerCall]] = {}
        self._trains = False
        self._outputs = 0
        #: What the latest call of `grad` returned.
        self._asked_for: list[Array] = []

    def install(self) -> None:
        if self._traces:
            self._tracer.install()
        wrap(Tensor, "backward", self._backward)
        wrap(Layer, "__call__", self._call_layer)
        wrap(Layer, "__init__", self._construct_layer)
        for root in OPTIMIZER_BASES:
            wrap(root, "apply_optimize" if IS_FLUID else "_create_optimization_pass", self._apply)
            for optimizer in _family(root):
                for name, hook in (("__init__", self._construct), ("minimize", self._update), ("step", self._update)):
                    if name in vars(optimizer):
                        wrap(optimizer, name, hook)
        wrap_everywhere(
            (find(base.dygraph, "grad") if IS_FLUID else paddle.grad, self._grad),
            (find(base.dygraph, "base.to_variable"), self._to_tensor),
            (find(paddle, "to_tensor"), self._to_tensor),
        )
        if self._session.plan.compare:
            wrap(Tensor, "numpy", self._numpy)
        self._session.finishers += [self._record_unapplied_gradients, self._replay]

    def _to_tensor(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], np.ndarray) and in_dygraph() and called_by_user():
            array = args[0]
            sizes = [size for size in array.shape[1:] if size != 1]
            lent = self._batches.exchange(f"{array.dtype.kind}{sizes}", array)
            args = (lent[0] if lent else array, *args[1:])
        return original(*args, **kwargs)

    def _numpy(self, original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        """What a program that only predicts takes out of Paddle is its output."""
        array = original(tensor, *args, **kwargs)
        if self._predicts and not self._in_layer and called_by_user() and not self._parameters.of_tensor(tensor):
            self._record_output("value", [tensor])
        return array

    @property
    def _predicts(self) -> bool:
        return not self._trains and not self._session.optimizers and not self._session.finishing

    def _record_output(self, source: str, tensors: list[Any]) -> None:
        session = self._session
        if session.wants_prediction():
            graph = self._tracer.snapshot(tensors) if session.tracing else None
            outputs = [session.journal.save(array) for array in _arrays(tensors)]
            session.observe("output", mode="dygraph", source=source, outputs=outputs, stack=user_stack(), graph=graph)
            self._outputs += 1
            if self._outputs >= _MAX_OUTPUTS:
                session.finish("stopped")

    def _construct_layer(self, original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        if self._session.tracing:
            self._constructed[id(layer)] = user_stack()
        return original(layer, *args, **kwargs)

    def _call_layer(self, original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        outermost = not self._in_layer and in_dygraph() and self._session.plan.compare and not self._session.finishing
        own = type(layer).__module__.partition(".")[0] != "paddle"
        self._tracer.layers.append([] if own else self._constructed.get(id(layer), []))
        try:
            with self._in_layer:
                result = original(layer, *args, **kwargs)
        finally:
            self._tracer.layers.pop()
        if outermost:
            self._record_call(layer, args, kwargs, _tensors(result))
        return result

    def _record_call(self, layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any], outputs: list[Any]) -> None:
        if id(layer) not in self._named:
            self._named.add(id(layer))
            known = [(path, self._parameters.of_tensor(tensor)) for path, tensor in layer.state_dict().items()]
            paths = {f"{type(layer).__name__}.{path}": parameter.label for path, parameter in known if parameter}
            self._session.journal.write("attributes", paths=paths)
        arrays = _arrays(outputs)
        if arrays:
            self._calls = [
                *self._calls[-_MAX_REPLAYS:],
                LayerCall(layer, args, kwargs, user_stack(), sketch(arrays[0])),
            ]
        if self._predicts:
            self._record_output("layer", outputs)
            if type(layer).__module__.partition(".")[0] != "paddle":
                self._session.count_prediction()

    def _inspect(self, roots: list[Any]) -> None:
        if self._session.plan.inspect and self._traces and self._session.steps <= self._session.optimizers:
            self._session.journal.write("graph", mode="dygraph", graph=self._tracer.snapshot(roots))

    def _grad(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if not in_dygraph():
            return original(*args, **kwargs)
        self._inspect(_tensors(argument(args, kwargs, 0, "outputs")))
        with self._session.phase("backward"), self._tracer.paused:
            gradients = original(*args, **kwargs)
        self._asked_for = _arrays(_tensors(gradients))
        return gradients

    def _backward(self, original: Any, loss: Any, *args: Any, **kwargs: Any) -> Any:
        session, value = self._session, read(storage(loss))
        self._trains = True
        self._inspect([loss])
        with session.phase("backward"), self._tracer.paused:
            result = original(loss, *args, **kwargs)
        if value is not None:
            self._losses.append((loss, value, user_stack()))
        if not session.optimizers or len(self._losses) >= 8 * PATIENCE:
            self._record_unapplied_gradients()
        return result

    def _construct(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if in_dygraph() and not self._updating:
            self._number(optimizer)
        return original(optimizer, *args, **kwargs)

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
        trained = argument(args, kwargs, 2, "parameter_list", "parameters") or getattr(
            optimizer, "_parameter_list", None
        )
        with self._updating, self._tracer.paused:
            parameters = self._live() if trained is None else self._known(trained)
            fields = self._pending(parameters)
            before = self._values(parameters)
            with self._session.phase("update"):
                result = original(optimizer, *args, **kwargs)
            after = self._values(self._live())
            for parameter in self._live() if after else ():
                self._parameters.follow(parameter, storage(parameter.tensor))
            moments = self._moments(optimizer, parameters)
        self._record_step(self._number(optimizer), before=before, after=after, moments=moments, **fields)
        return result

    def _record_unapplied_gradients(self) -> None:
        """For a program with no optimizer at work, a backward pass is a step."""
        if self._losses and not (self._session.finishing and self._session.steps):
            self._record_step(0, before={}, after={}, moments={}, **self._pending(self._live()))
        elif self._asked_for and not self._session.steps and not self._session.plan.compare:
            gradients = {f"input {n}": self._session.save_gradient(array) for n, array in enumerate(self._asked_for, 1)}
            self._record_step(0, losses=[], gradients=gradients, stack=[])

    def _record_step(self, optimizer: int, **fields: Any) -> None:
        self._replayable[optimizer] = self._calls
        self._losses, self._calls = [], []
        if not self._session.tracing:
            self._tracer.reset()
        self._session.record_step(optimizer, mode="dygraph", update_stack=user_stack(), **fields)
        self._tracer.reset()

    def _pending(self, parameters: list[Parameter]) -> Event:
        """The losses, and the gradients as the optimizer is about to see them."""
        session = self._session
        gradients = {each.label: _gradient(each.tensor) for each in parameters if not each.tensor.stop_gradient}
        return {
            "losses": [session.journal.save(value) for _, value, _ in self._losses],
            "gradients": {
                label: session.save_gradient(array) for label, array in gradients.items() if array is not None
            },
            "stack": self._losses[-1][2] if self._losses else user_stack(),
            "graph": self._tracer.snapshot([loss for loss, *_ in self._losses]) if session.tracing else None,
        }

    def _live(self) -> list[Parameter]:
        return [parameter for parameter in self._parameters.by_label.values() if parameter.tensor is not None]

    def _known(self, trained: Any) -> list[Parameter]:
        tensors = [t for item in trained for t in (item["params"] if isinstance(item, dict) else [item])]
        found = []
        for tensor in _tensors(tensors):
            parameter = self._parameters.of_tensor(tensor)
            if parameter is None:  # a deep copy, or a plain tensor that is trained
                parameter = self._parameters.declare_dygraph(tensor)
                self._parameters.initialised(parameter, storage(tensor))
            found.append(parameter)
        return found

    def _values(self, parameters: list[Parameter]) -> dict[str, str]:
        if not self._session.plan.compare:
            return {}
        values = {parameter.label: read(storage(parameter.tensor)) for parameter in parameters}
        return {label: self._session.journal.save(value, label) for label, value in values.items() if value is not None}

    def _moments(self, optimizer: Any, parameters: list[Parameter]) -> dict[str, str]:
        wanted = self._session.plan.compare and IS_FLUID
        moments = second_moments(optimizer) if wanted else {}
        found = [(each.label, moments[each.tensor.name]) for each in parameters if each.tensor.name in moments]
        return {label: self._session.journal.save(np.array(storage(moment))) for label, moment in found}

    def _replay(self) -> None:
        session = self._session
        calls = [call for calls in self._replayable.values() for call in calls]
        with contextlib.ExitStack() as stack:
            if calls and not in_dygraph():
                stack.enter_context(base.dygraph.guard(core.CPUPlace()))
            for call in calls:
                call.layer.eval()
            for call in calls:
                fields = {"name": type(call.layer).__name__, "training_sketch": call.sketch, "stack": call.stack}
                self._tracer.reset()
                try:
                    with session.phase("evaluation"):
                        outputs = _tensors(call.layer(*call.args, **call.kwargs))
                except Exception as error:
                    session.observe("evaluation", outputs=[], error=session.describe(error), graph=None, **fields)
                    continue
                graph = self._tracer.snapshot(outputs) if session.tracing else None
                saved = [session.journal.save(array) for array in _arrays(outputs)]
                session.observe("evaluation", outputs=saved, graph=graph, **fields)


def _family(root: type) -> list[type]:
    found = [root]
    for member in found:
        children: list[type] = member.__subclasses__()
        found += [child for child in children if child not in found]
    return found


def _tensors(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple, dict)):
        return [tensor for item in (value.values() if isinstance(value, dict) else value) for tensor in _tensors(item)]
    return [value] if isinstance(value, Tensor) else []


def _arrays(tensors: list[Any]) -> list[Array]:
    return [array for array in (read(storage(tensor)) for tensor in tensors) if array is not None]


def _gradient(tensor: Any) -> Array | None:
    gradient = getattr(tensor, "_ivar", tensor)._grad_ivar()
    if gradient is None:
        return None
    sparse = gradient.type == core.VarDesc.VarType.SELECTED_ROWS if IS_FLUID else gradient.is_selected_rows()
    if not sparse:
        return read(storage(gradient))
    selected = gradient.value().get_selected_rows()
    rows = read(selected.get_tensor())
    if rows is None:
        return None
    dense = np.zeros(tensor.shape, rows.dtype)
    np.add.at(dense, np.array(selected.rows(), "int64"), rows[: len(selected.rows())])
    return dense
