"""Builds the graph of a dygraph forward pass from the operators as they run."""

from __future__ import annotations

import sys
import threading
import types
from typing import TYPE_CHECKING, Any, Iterator

import numpy as np

from ..events import RepeatedIndexEvent
from ..frames import user_stack
from ..graph import ATTRIBUTES, AUXILIARY_SLOTS, Graph, GraphValue, Node, TakeOut, describe, has_repeats
from ..paddle_names import (
    FLUID_OPS,
    IS_EAGER,
    IS_FLUID,
    Tensor,
    base,
    dtype_name,
    framework,
    has_gradient_operator,
    in_dygraph,
    paddle,
    read,
    split_attributes,
    storage,
)
from ..patching import Nesting, argument, around, find, replace_everywhere, wrap, wrap_everywhere
from ..session import Session
from ..stops import ByTensor, Stops
from .tensors import arrays_of, tensors_in

if TYPE_CHECKING:
    from ..journal import Stack

_MAX_NODES = 100_000
_OPERATORS = "add sub mul div truediv floordiv mod pow matmul neg abs lt le gt ge eq ne and or xor invert getitem"
_METHODS = [f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r")] + ["astype", "detach", "clone"]


class Tracer:
    def __init__(self, session: Session, initialising: Nesting, stops: Stops) -> None:
        self._session, self._parameters = session, session.parameters
        self._initialising = initialising
        self.stops = stops
        self.paused = Nesting()
        #: Where each layer now running was constructed, innermost last.
        self.layers: list[Stack] = []
        self._graph = Graph()
        self._seen: ByTensor[int] = ByTensor()
        self._repeating: list[Stack] = []

    def install(self) -> None:
        if self._session.plan.inspect:
            for name in ("numpy", "item"):
                wrap(Tensor, name, self._take_out)
            wrap_everywhere((find(paddle, "to_tensor"), self._copy))
        if IS_FLUID:
            wrap(base.dygraph.tracer.Tracer, "trace_op", self._trace_op)
        for operators in FLUID_OPS:
            for name, function in list(vars(operators).items()):
                if callable(function) and not name.startswith("_"):
                    wrap(operators, name, self._hook(name, has_slots=True))
        if not IS_EAGER:
            for name in ("__getitem__", "detach"):
                wrap(Tensor, name, self._hook(name))
            return
        natives = {id(function): function for function in _native_functions()}
        for name in dir(Tensor):
            if name in _METHODS or id(vars(Tensor).get(name)) in natives:
                wrap(Tensor, name, self._hook(name))
        replace_everywhere([(native, around(native, self._hook(native.__name__))) for native in natives.values()])

    def snapshot(self, roots: list[Any]) -> Graph:
        indices = [self._index(root) for root in roots]
        return Graph(list(self._graph.nodes), list(self._graph.values), indices, list(self._graph.taken_out))

    def add_gradients(self, outputs: list[Any], inputs: list[Any], gradients: list[Any], keeps_graph: bool) -> None:
        """The results of `grad`, whose own operators run unseen."""
        if self._is_idle or self._session.tracing:
            return
        ops = {node.op for node in self._graph.nodes} if keeps_graph and not IS_EAGER else ()
        lacking = [op for op in ops if has_gradient_operator(f"{op}_grad") is False]
        node = self._add("grad", self._indices({"Outputs": outputs, "Inputs": inputs}), {"Out": gradients}, {})
        if node:
            node.differentiable, node.attributes = keeps_graph, {"without_second_derivative": lacking}

    def reset(self) -> None:
        self._graph, self._seen = Graph(), ByTensor()

    def forget_long_evaluation(self) -> None:
        """A short one is kept, since a loss may yet be computed from it."""
        if len(self._graph.nodes) > _MAX_NODES // 10:
            self.reset()

    @property
    def _is_idle(self) -> bool:
        # A data loader's thread would pause the tracer at any time, and so hide operators of the model.
        if threading.current_thread().daemon:
            return True
        return bool(self.paused or self._initialising or not (self._session.tracing or self._session.inspecting))

    def _take_out(self, original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        if self._is_idle or not (self._seen.get(tensor) is not None or self._parameters.of_tensor(tensor)):
            return original(tensor, *args, **kwargs)
        with self.paused:
            result = original(tensor, *args, **kwargs)
        stack = user_stack()
        # With recording off it is meant, as in a `PyLayer`, which has a backward pass of its own.
        is_meant = not tensor.stop_gradient and in_dygraph() and self.stops.why_unrecorded()
        if is_meant or not stack or np.asarray(result).dtype.kind != "f":
            return result
        self._graph.taken_out.append(TakeOut(self._index(tensor), len(self._graph.nodes), stack))
        if len(self._graph.taken_out) > _MAX_NODES:
            self.reset()
        if [line for _, line in stack] != self._session.plan.poison:
            return result
        return np.full_like(result, np.nan) if isinstance(result, np.ndarray) else float("nan")

    def _copy(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """`to_tensor` of tensors gives their values, without their history."""
        data = None if self._is_idle or self._session.tracing else argument(args, kwargs, 0, "data")
        first = data[0] if isinstance(data, (list, tuple)) and data else data
        if not (isinstance(first, Tensor) and in_dygraph()):
            return original(*args, **kwargs)
        read_values = self._indices({"X": data})
        with self.paused:
            result = original(*args, **kwargs)
        node = None if result is data else self._add("to_tensor", read_values, {"Out": result}, {})
        if node:
            node.differentiable = False
        return result

    def _watch_index(self, op: str, inputs: dict[str, Any]) -> None:
        is_watched = IS_FLUID and op == "gather" and self._session.inspecting and user_stack() not in self._repeating
        if is_watched and any(map(has_repeats, arrays_of(tensors_in(inputs.get("Index"))))):
            self._repeating.append(user_stack())
            self._session.write(RepeatedIndexEvent(user_stack()))

    def _trace_op(
        self, original: Any, tracer: Any, type: str, inputs: Any, outputs: Any, attrs: Any, *rest: Any
    ) -> Any:
        if self._is_idle:
            return original(tracer, type, inputs, outputs, attrs, *rest)
        read_values = self._indices(inputs or {})
        self._watch_index(type, inputs or {})
        with self.paused:
            result = original(tracer, type, inputs, outputs, attrs, *rest)
        self._add(type, read_values, outputs or {}, attrs or {})
        return result

    def _hook(self, name: str, has_slots: bool = False) -> Any:
        # 2.4 gave its new `topk` the name of the old operator, whose values have no gradient.
        op = "topk" if name == "top_k" and not has_slots else name.strip("_")

        def hook(original: Any, *args: Any, **kwargs: Any) -> Any:
            if self._is_idle or not in_dygraph():
                return original(*args, **kwargs)
            given = (*args, *kwargs.values())
            inputs, attrs = _slots(name, given) if has_slots and given else ({"X": given}, {})
            read_values = self._indices(inputs)
            self._watch_index(name, inputs)
            with self.paused:
                # 2.4 fills an empty tensor that it is given for the result, and returns another object.
                filled = (
                    [each for each in tensors_in(args) if not each._is_initialized()] if has_slots and IS_EAGER else []
                )
                result = original(*args, **kwargs)
            node = self._add(op, read_values, result if isinstance(result, dict) else {"Out": [result, filled]}, attrs)
            if node and IS_EAGER and not has_slots:  # what fluid's operator of that name lacks says nothing of it
                node.differentiable = True
            return result

        return hook

    def _indices(self, inputs: dict[str, Any]) -> dict[str, list[int]]:
        return {slot: [self._index(tensor) for tensor in tensors_in(value)] for slot, value in inputs.items()}

    def _index(self, tensor: Any) -> int:
        index = self._seen.get(tensor)
        if index is None:
            index = self._new_value(tensor)
        # The flags that count are those that the tensor has when it is used.
        value = self._graph.values[index]
        value.stopped, value.stopped_at = bool(tensor.stop_gradient), self.stops.stopped_at(tensor)
        value.trainable = bool(value.parameter and getattr(tensor, "trainable", True))
        return index

    def _new_value(self, tensor: Any) -> int:
        parameter = self._parameters.of_tensor(tensor)
        value = GraphValue("", bool(tensor.stop_gradient), parameter.label if parameter else None)
        with self.paused:
            stored = storage(tensor)
            if stored._is_initialized():
                value.dtype = dtype_name(tensor.dtype)
                array = read(stored) if self._session.tracing and not parameter else None
                if array is not None:
                    describe(value, array)
        index = self._graph.add(value)
        self._seen.put(tensor, index)
        return index

    def _add(
        self, op: str, inputs: dict[str, list[int]], outputs: dict[str, Any], attrs: dict[str, Any]
    ) -> Node | None:
        written = {
            slot: [self._new_value(tensor) for tensor in tensors_in(value) if not self._parameters.of_tensor(tensor)]
            for slot, value in outputs.items()
            if slot not in AUXILIARY_SLOTS
        }
        if not any(written.values()):
            return None
        plain = {name: attrs[name] for name in ATTRIBUTES if isinstance(attrs.get(name), (int, float))}
        node = Node(op, user_stack(), inputs, written, plain, self.layers[-1] if self.layers else [])
        node.differentiable = not IS_FLUID or has_gradient_operator(op) is not False
        node.unrecorded = self.stops.why_unrecorded()
        self._graph.nodes.append(node)
        if len(self._graph.nodes) > _MAX_NODES:
            self.reset()
        return node


def _native_functions() -> Iterator[Any]:
    """The C++ operators, which Paddle 3 also offers directly as public functions."""
    for name in ("paddle._C_ops", "paddle._legacy_C_ops", "paddle", "paddle.nn.functional"):
        for function in list(vars(sys.modules.get(name, paddle)).values()):
            if isinstance(function, types.BuiltinFunctionType):
                yield function


def _slots(op: str, args: tuple[Any, ...]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Inputs by slot, and attributes, from the arguments of one of fluid's generated functions."""
    if isinstance(args[0], dict):
        return args[0], args[1] if len(args) > 1 else {}
    inputs, attrs = split_attributes(args)
    proto = framework.OpProtoHolder.instance().op_proto_map.get(op)
    # The inputs that may be left out come last.
    slots = [slot.name for slot in sorted(proto.inputs, key=lambda slot: slot.dispensable)] if proto else ["X"]
    return dict(zip(slots, inputs)), attrs
