"""Builds the graph of a dygraph forward pass from the operators as they run."""

from __future__ import annotations

import sys
import types
from typing import TYPE_CHECKING, Any, Iterator

from ..frames import user_stack
from ..graph import ATTRIBUTES, AUXILIARY_SLOTS, Graph, GraphValue, Node, describe
from ..paddle_names import (
    IS_FLUID,
    Tensor,
    base,
    core,
    dtype_name,
    framework,
    in_dygraph,
    paddle,
    read,
    split_attributes,
    storage,
)
from ..patching import Nesting, around, find, replace_everywhere, wrap
from ..session import Session
from .tensors import tensors_in

if TYPE_CHECKING:
    from ..journal import Stack

_MAX_NODES = 100_000
_OPERATORS = "add sub mul div truediv floordiv mod pow matmul neg abs lt le gt ge eq ne and or xor invert getitem"
_METHODS = [f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r")] + ["astype", "detach", "clone"]


class Tracer:
    def __init__(self, session: Session, initialising: Nesting) -> None:
        self._session, self._parameters = session, session.parameters
        self._initialising = initialising
        self.paused = Nesting()
        #: Where each layer now running was constructed, innermost last.
        self.layers: list[Stack] = []
        self._graph = Graph()
        #: By identity. The tensor is kept, so that no other takes its place.
        self._seen: dict[int, tuple[int, Any]] = {}

    def install(self) -> None:
        if IS_FLUID:
            wrap(base.dygraph.tracer.Tracer, "trace_op", self._trace_op)
            for name in dir(find(core, "ops")):
                if not name.startswith("_"):
                    wrap(core.ops, name, self._hook(name))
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
        return Graph(list(self._graph.nodes), list(self._graph.values), indices)

    def reset(self) -> None:
        self._graph, self._seen = Graph(), {}

    @property
    def _is_idle(self) -> bool:
        return bool(self.paused or self._initialising or not (self._session.tracing or self._session.plan.inspect))

    def _trace_op(
        self, original: Any, tracer: Any, type: str, inputs: Any, outputs: Any, attrs: Any, *rest: Any
    ) -> Any:
        if self._is_idle:
            return original(tracer, type, inputs, outputs, attrs, *rest)
        read_values = self._indices(inputs or {})
        with self.paused:
            result = original(tracer, type, inputs, outputs, attrs, *rest)
        self._add(type, read_values, outputs or {}, attrs or {})
        return result

    def _hook(self, name: str) -> Any:
        def hook(original: Any, *args: Any, **kwargs: Any) -> Any:
            if self._is_idle or not in_dygraph():
                return original(*args, **kwargs)
            inputs, attrs = _slots(name, (*args, *kwargs.values()))
            read_values = self._indices(inputs)
            with self.paused:
                result = original(*args, **kwargs)
            self._add(name.strip("_"), read_values, result if isinstance(result, dict) else {"Out": result}, attrs)
            return result

        return hook

    def _indices(self, inputs: dict[str, Any]) -> dict[str, list[int]]:
        return {slot: [self._index(tensor) for tensor in tensors_in(value)] for slot, value in inputs.items()}

    def _index(self, tensor: Any) -> int:
        index = self._seen[id(tensor)][0] if id(tensor) in self._seen else self._new_value(tensor)
        # The flag that counts is the one that the tensor has when it is used.
        self._graph.values[index].stopped = bool(tensor.stop_gradient)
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
        self._seen[id(tensor)] = (self._graph.add(value), tensor)
        return self._seen[id(tensor)][0]

    def _add(self, op: str, inputs: dict[str, list[int]], outputs: dict[str, Any], attrs: dict[str, Any]) -> None:
        written = {
            slot: [self._new_value(tensor) for tensor in tensors_in(value) if not self._parameters.of_tensor(tensor)]
            for slot, value in outputs.items()
            if slot not in AUXILIARY_SLOTS
        }
        if any(written.values()):
            plain = {name: attrs[name] for name in ATTRIBUTES if isinstance(attrs.get(name), (bool, int))}
            layer = self.layers[-1] if self.layers else []
            self._graph.nodes.append(Node(op, user_stack(), inputs, written, plain, layer))
        if len(self._graph.nodes) > _MAX_NODES:
            self.reset()


def _native_functions() -> Iterator[Any]:
    """The C++ operators, which Paddle 3 also offers directly as public functions."""
    for name in ("paddle._C_ops", "paddle._legacy_C_ops", "paddle", "paddle.nn.functional"):
        for function in list(vars(sys.modules.get(name, paddle)).values()):
            if isinstance(function, types.BuiltinFunctionType):
                yield function


def _slots(op: str, args: tuple[Any, ...]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Inputs by slot, and attributes, from the arguments of one of fluid's generated functions."""
    if not IS_FLUID or not args or op.startswith("_") or op == "detach":
        return {"X": args}, {}
    if isinstance(args[0], dict):
        return args[0], args[1] if len(args) > 1 else {}
    inputs, attrs = split_attributes(args)
    proto = framework.OpProtoHolder.instance().op_proto_map.get(op)
    # The inputs that may be left out come last.
    slots = [slot.name for slot in sorted(proto.inputs, key=lambda slot: slot.dispensable)] if proto else ["X"]
    return dict(zip(slots, inputs)), attrs
