"""Which way values and gradients flow in a recorded graph."""

from collections import defaultdict
from functools import cached_property

from ...analysis.dialects.operators import INPUTS_WITHOUT_GRADIENT, NEVER_DIFFERENTIATED, op_types, operator_of
from ..probe.graph import Graph, Node

NO_GRADIENT = frozenset(op_type for operator in NEVER_DIFFERENTIATED for op_type in op_types(operator))


class Dataflow:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.maker: dict[int, Node] = {value: node for node in graph.nodes for value in node.written}
        self.uses: dict[int, list[tuple[Node, str]]] = defaultdict(list)
        for node in graph.nodes:
            for slot, values in node.inputs.items():
                for value in values:
                    self.uses[value].append((node, slot))

    @cached_property
    def parameter_fed(self) -> set[int]:
        fed = {index for index, value in enumerate(self.graph.values) if value.parameter}
        for node in self.graph.nodes:
            if node.op not in ("shape", "fill_constant_batch_size_like") and not fed.isdisjoint(node.read):
                fed.update(node.written)
        return fed

    @cached_property
    def given_gradient(self) -> set[int]:
        """The values that a gradient arrives at, whether or not they are stopped."""
        given = set(self.graph.roots)
        for node in reversed(self.graph.nodes):
            if self._passes_on(node, given):
                given.update(
                    value for slot, values in node.inputs.items() if takes_gradient(node, slot) for value in values
                )
        return given

    def is_differentiated(self, node: Node) -> bool:
        return self._passes_on(node, self.given_gradient)

    def _passes_on(self, node: Node, given: set[int]) -> bool:
        return any(value in given and not self.graph.values[value].stopped for value in node.written)


def takes_gradient(node: Node, slot: str) -> bool:
    shape_argument = "Shape" in slot or "Tensor" in slot or slot in ("ExpandTimes", "expand_times_tensor", "OutSize")
    index_or_label = INPUTS_WITHOUT_GRADIENT.get(operator_of(node.op))
    return not (node.op in NO_GRADIENT or shape_argument or (index_or_label and slot == index_or_label.slot))
