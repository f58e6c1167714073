"""Reads the graph of a static program that is made of blocks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable, Container

from ..frames import parse_stack
from ..graph import ATTRIBUTES, AUXILIARY_SLOTS, Graph, GraphValue, Node
from ..paddle_names import dtype_name, has_gradient_operator

if TYPE_CHECKING:
    from ..journal import Stack

# Operator roles.
_BACKWARD = 0x1
_UPDATE = 0x2 | 0x10  # with the learning-rate schedule


class BlockGraphBuilder:
    def __init__(self, parameters: Container[str], stopped_at: Callable[[Any], Stack] | None) -> None:
        self._parameters = parameters
        self._stopped_at = stopped_at
        self._graph = Graph()
        #: The value that each variable holds now, and the last one that can be fetched under its name.
        self._current: dict[str, int] = {}
        self._fetchable: dict[str, int] = {}
        #: The nodes of earlier backward passes, by identity.
        self._backward: set[int] = set()

    def add_block(self, block: Any) -> None:
        for op in block.ops:
            role = op.attr("op_role") if op.has_attr("op_role") else 0
            if op.type in ("feed", "fetch") or role & _UPDATE or (role & _BACKWARD and not self._stopped_at):
                continue
            if role & _BACKWARD:
                self._backward.add(id(self._add_operator(block, op)))
            elif self._stopped_at and op.has_attr("sub_block"):
                self._add_inner_block(block, op)
            else:
                self._add_operator(block, op)

    def finish(self, roots: list[str]) -> tuple[Graph, dict[int, Any]]:
        graph = self._graph
        graph.roots = [self._current[name] for name in roots if name in self._current]
        if self._backward:  # they count only where the loss is computed from their results, as a penalty is
            feeding = graph.upstream(graph.roots)
            graph.nodes = [
                node for node in graph.nodes if id(node) not in self._backward or not feeding.isdisjoint(node.written)
            ]
        used = graph.used_values()
        return graph, {
            index: name
            for name, index in self._fetchable.items()
            if index in used and graph.values[index].dtype and not graph.values[index].parameter
        }

    def _add_inner_block(self, block: Any, op: Any) -> None:
        """Its operators, then a node for each outer variable that they write.

        That node reads the variable as it was `Before` and as it is `Inside`. A loop's node also reads the `State`
        that one pass leaves for the next.
        """
        graph = self._graph
        names = [name for slot in ("Out", "outputs") if slot in op.output_names for name in op.output(slot)]
        before = {name: self._current[name] for name in names if name in self._current}
        first = len(graph.nodes)
        self.add_block(block.program.block(op._block_attr_id("sub_block")))
        inside = {name: self._current[name] for name in names if self._current.get(name) != before.get(name)}
        shared: dict[str, list[int]] = {}
        if op.type == "while":
            read = {
                value
                for node in graph.nodes[first:]
                for slot in node.inputs.keys() - {"Before"}
                for value in node.inputs[slot]
            }
            state = [value for name, value in inside.items() if before.get(name) in read]
            shared["State"] = [each for each in state if graph.values[each].dtype[:1] in ("", "f")]
        elif op.type == "recurrent":
            shared["State"] = [self._current[name] for name in op.attr("states") if name in self._current]
            shared.update({slot: self._read_all(block, op.input(slot)) for slot in ("inputs", "initial_states")})
        for name, value in inside.items():
            inputs = {"Before": [before[name]] if name in before else [], "Inside": [value], **shared}
            graph.nodes.append(Node(op.type, stack_of(op), inputs, {"Out": [self._write(block, name)]}))

    def _add_operator(self, block: Any, op: Any) -> Node:
        inputs = {slot: self._read_all(block, op.input(slot)) for slot in op.input_names}
        if op.type == "write_to_array" and self._stopped_at:  # the array keeps its other items
            inputs["Before"] = [self._current[name] for name in op.output("Out") if name in self._current]
        slots = [slot for slot in op.output_names if slot not in AUXILIARY_SLOTS]
        outputs = {slot: [self._write(block, name) for name in op.output(slot)] for slot in slots}
        attributes = {name: op.attr(name) for name in ATTRIBUTES if op.has_attr(name)}
        node = Node(op.type, stack_of(op), inputs, outputs, attributes, differentiable=_is_differentiable(op))
        self._graph.nodes.append(node)
        if op.type != "conditional_block":  # the branch not taken leaves its outputs empty
            self._fetchable.update((name, self._current[name]) for slot in slots for name in op.output(slot))
        return node

    def _read_all(self, block: Any, names: list[str]) -> list[int]:
        for name in names:
            if name not in self._current:
                index = self._write(block, name)
                # Fed indices and labels show whether a known difference applies.
                if "int" in self._graph.values[index].dtype and getattr(
                    block._find_var_recursive(name), "is_data", False
                ):
                    self._fetchable[name] = index
        return [self._current[name] for name in names]

    def _write(self, block: Any, name: str) -> int:
        value = GraphValue(parameter=name if name in self._parameters else None)
        var = block._find_var_recursive(name)
        if var is not None:
            value.dtype = dtype_name(var.dtype) if is_dense(var) else ""
            value.stopped_at = self._stopped_at(var) if self._stopped_at else []
            value.stopped = bool(var.stop_gradient or value.stopped_at)
            value.trainable = bool(getattr(var, "trainable", False))
        self._current[name] = self._graph.add(value)
        return self._current[name]


def _is_differentiable(op: Any) -> bool:
    if op.type == "py_func":
        return bool(op.attr("backward_callable_id") >= 0)
    return has_gradient_operator(op.type) is not False


def stack_of(op: Any) -> Stack:
    return parse_stack(op.attr("op_callstack")) if op.has_attr("op_callstack") else []


def is_dense(var: Any) -> bool:
    return str(var.type).endswith(("LOD_TENSOR", "DENSE_TENSOR"))
