"""Which way values and gradients flow in a recorded graph."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ..probe.graph import Graph, Node

#: Operator inputs that take no gradient, with the fluid argument that fills each.
INDEX_SLOTS = {
    ("gather", "Index"): "index",
    ("gather_nd", "Index"): "index",
    ("scatter", "Ids"): "index",
    ("scatter_nd_add", "Index"): "index",
    ("multiplex", "Ids"): "index",
    ("lookup_table", "Ids"): "input",
    ("lookup_table_v2", "Ids"): "input",
    ("roi_align", "ROIs"): "rois",
    ("roi_pool", "ROIs"): "rois",
    ("expand_as", "target_tensor"): "target_tensor",
}
LABEL_SLOTS = {
    (op, "Label"): "label"
    for op in (
        *("cross_entropy", "cross_entropy2", "softmax_with_cross_entropy", "bpr_loss"),
        *("sigmoid_cross_entropy_with_logits", "rank_loss", "margin_rank_loss", "sigmoid_focal_loss"),
        *("teacher_student_sigmoid_loss", "center_loss", "hierarchical_sigmoid", "nce"),
    )
} | {("log_loss", "Labels"): "label", ("kldiv_loss", "Target"): "target"}
#: Operators that pass no gradient to any input.
NO_GRADIENT = frozenset(
    "shape one_hot one_hot_v2 sequence_mask accuracy auc arg_max arg_min where_index less_than less_equal greater_than "
    "greater_equal equal not_equal fill_constant_batch_size_like fill_zeros_like range detach".split()
)


class Flow:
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

    def upstream(self, values: Iterable[int]) -> set[int]:
        found = set(values)
        for node in reversed(self.graph.nodes):
            if not found.isdisjoint(node.written):
                found.update(node.read)
        return found


def takes_gradient(node: Node, slot: str) -> bool:
    shape_argument = "Shape" in slot or "Tensor" in slot or slot in ("ExpandTimes", "expand_times_tensor", "OutSize")
    return not (
        node.op in NO_GRADIENT or shape_argument or (node.op, slot) in INDEX_SLOTS or (node.op, slot) in LABEL_SLOTS
    )
