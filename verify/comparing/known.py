"""The operators whose gradient in fluid is the odd one, so that a correct migration differs from it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..errors import CannotVerify
from ..probe.graph import Graph, Node
from ..verdict import KnownReason
from .traces import Trace


@dataclass(frozen=True)
class _Oddity:
    name: str
    op: str
    #: The input whose gradient is odd; None for all of them.
    slot: str | None
    explanation: str
    applies: Callable[[Node, Graph], bool] = lambda node, graph: True


def _repeats_an_index(node: Node, graph: Graph) -> bool:
    spread = graph.values[node.inputs["Index"][0]].spread
    if spread is None:
        return False
    _, _, repeats = spread
    return bool(repeats and node.attributes.get("overwrite", True))


def _ignores_a_label(node: Node, graph: Graph) -> bool:
    spread = graph.values[node.inputs["Label"][0]].spread
    if spread is None:
        return False
    least, greatest, _ = spread
    return bool(least <= node.attributes.get("ignore_index", -100) <= greatest)


def _keeps_all_axes(node: Node, graph: Graph) -> bool:
    return bool(node.attributes.get("keep_dim") and graph.values[node.written[0]].size == 1)


_ODDITIES = (
    _Oddity(
        "gather",
        "gather",
        "X",
        "fluid keeps one gradient of a repeated index; modern Paddle sums them",
        _repeats_an_index,
    ),
    _Oddity("scatter", "scatter", "X", "fluid passes a gradient into the rows that were overwritten"),
    _Oddity("topk", "top_k", "X", "fluid gives the values no gradient"),
    _Oddity("argsort", "argsort", "X", "a static fluid graph gives the sorted values no gradient"),
    _Oddity(
        "softmax_with_cross_entropy",
        "softmax_with_cross_entropy",
        "Logits",
        "fluid's gradient is wrong in the rows whose label is ignored",
        _ignores_a_label,
    ),
    _Oddity("reduce_sum", "reduce_sum", "X", "fluid's gradient is wrong with keep_dim over all axes", _keeps_all_axes),
    _Oddity("pad", "pad", "X", "for some paddings fluid's gradient differs from that of its own concat"),
    _Oddity("group_norm", "group_norm", "X", "fluid's gradient of the input disagrees with finite differences"),
    _Oddity("while_loop", "while", None, "a static fluid loop gives its initial values no gradient"),
)
NAMES = tuple(oddity.name for oddity in _ODDITIES)


def check_accepted(names: Collection[str]) -> None:
    for name in names:
        if name not in NAMES:
            raise CannotVerify(f"--accept {name}: the known reasons are {', '.join(NAMES)}")


def known_reasons(original: Trace, differing: Collection[str], accepted: Collection[str]) -> tuple[KnownReason, ...]:
    """The oddities that together account for every differing gradient; none if one is left unexplained."""
    graph, flow = original.graph, original.flow
    reasons: dict[str, KnownReason] = {}
    explained: set[str | None] = set()
    for node in (node for node in graph.nodes if not flow.given_gradient.isdisjoint(node.written)):
        for oddity in _ODDITIES:
            if oddity.op != node.op or not oddity.applies(node, graph):
                continue
            sources = node.inputs.get(oddity.slot, []) if oddity.slot else node.read
            affected = {graph.values[value].parameter for value in flow.upstream(sources)}.intersection(differing)
            if affected:
                explained |= affected
                place = original.trial.place(node.stack)
                reasons.setdefault(
                    oddity.name, KnownReason(oddity.name, node.op, oddity.explanation, place, oddity.name in accepted)
                )
    return tuple(reasons.values()) if explained.issuperset(differing) else ()
