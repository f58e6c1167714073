"""The operators whose gradient or value in fluid is the odd one, so that a correct migration differs from it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from packaging.version import Version

from ..errors import CannotVerify
from ..probe.events import MendedEvent, StepEvent
from ..probe.graph import Graph, Node
from ..running.trials import Trial
from ..verdict import KnownReason, Mode
from .traces import ValueTrace


@dataclass(frozen=True)
class _Oddity:
    name: str
    op: str
    #: The input whose gradient is odd; None for all of them.
    slot: str | None
    explanation: str
    applies: Callable[[Node, Graph], bool] = lambda node, graph: True
    modes: tuple[Mode, ...] = ("static", "dygraph")
    #: The first version that is not known to have it.
    until: str = "2.0.0rc0"


def _repeats_an_index(node: Node, graph: Graph) -> bool:
    # The `gather` of modern Paddle, which 2.4 has too, has no slots.
    spread = graph.values[node.inputs["Index"][0]].spread if "Index" in node.inputs else None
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


def _has_stopped_values(node: Node, graph: Graph) -> bool:
    """The program may have freed them, and then they do pass a gradient."""
    return all(graph.values[each].stopped for each in node.written if graph.values[each].dtype.startswith("float"))


def _keeps_all_axes(node: Node, graph: Graph) -> bool:
    return bool(node.attributes.get("keep_dim") and graph.values[node.written[0]].size == 1)


_ODDITIES = (
    _Oddity(
        "gather",
        "gather",
        "X",
        "fluid keeps one gradient of a repeated index; modern Paddle sums them",
        _repeats_an_index,
        until="2.5",
    ),
    _Oddity("scatter", "scatter", "X", "fluid passes a gradient into the rows that were overwritten"),
    _Oddity("topk", "top_k", "X", "fluid gives the values no gradient", _has_stopped_values, until="2.5"),
    _Oddity(
        "argsort",
        "argsort",
        "X",
        "a static fluid graph gives the sorted values no gradient",
        _has_stopped_values,
        modes=("static",),
        until="2.5",
    ),
    _Oddity(
        "softmax_with_cross_entropy",
        "softmax_with_cross_entropy",
        "Logits",
        "fluid's gradient is wrong in the rows whose label is ignored",
        _ignores_a_label,
    ),
    _Oddity(
        "reduce_sum",
        "reduce_sum",
        "X",
        "fluid's gradient is wrong with keep_dim over all axes",
        _keeps_all_axes,
        until="2.4.0a0",
    ),
    _Oddity("pad", "pad", "X", "for some paddings fluid's gradient differs from that of its own concat"),
    _Oddity("pad_constant_like", "pad_constant_like", "Y", "for some paddings fluid's gradient is wrong, as for pad"),
    _Oddity(
        "group_norm", "group_norm", "X", "fluid's gradient of the input disagrees with finite differences", until="2.5"
    ),
    _Oddity(
        "shuffle_channel",
        "shuffle_channel",
        "X",
        "fluid's gradient is wrong unless there are `group` squared channels",
        until="2.5",
    ),
    _Oddity(
        "soft_relu",
        "soft_relu",
        "X",
        "fluid's gradient tests the output against the threshold, not the input",
        until="2.5",
    ),
    _Oddity("while_loop", "while", None, "a static fluid loop gives its initial values no gradient"),
    _Oddity(
        "dynamic_lstmp", "lstmp", None, "fluid's gradient disagrees with finite differences where the layer is wide"
    ),
)
_REDUCE = "reduce"
NAMES = (*(oddity.name for oddity in _ODDITIES), _REDUCE)


def check_accepted(names: Collection[str]) -> None:
    for name in names:
        if name not in NAMES:
            raise CannotVerify(f"--accept {name}: the known reasons are {', '.join(NAMES)}")


def mended_values(original: Trial, accepted: Collection[str]) -> tuple[KnownReason, ...]:
    """The operators for which the probe gave the original the right result in place of fluid's."""
    explanation = "on the CPU fluid's result is wrong for five or more axes, so the original was given the right one"
    return tuple(
        KnownReason(_REDUCE, each.op, explanation, original.place(each.stack), _REDUCE in accepted)
        for each in original.recording.all(MendedEvent)[:1]
    )


def known_reasons(
    original: ValueTrace, differing: Collection[str], accepted: Collection[str]
) -> tuple[KnownReason, ...]:
    """The oddities that together account for every differing gradient; none if one is left unexplained."""
    reasons: dict[str, KnownReason] = {}
    explained: set[str | None] = set()
    for oddity, node in _occurrences(original):
        sources = node.inputs.get(oddity.slot, []) if oddity.slot else node.read
        upstream = {original.graph.values[value].parameter for value in original.graph.upstream(sources)}
        if affected := upstream.intersection(differing):
            explained |= affected
            place = original.trial.place(node.stack)
            reason = KnownReason(oddity.name, node.op, oddity.explanation, place, oddity.name in accepted)
            reasons.setdefault(oddity.name, reason)
    return tuple(reasons.values()) if explained.issuperset(differing) else ()


def _occurrences(trace: ValueTrace) -> Iterator[tuple[_Oddity, Node]]:
    """The odd operators that a gradient arrives at."""
    modes = {step.mode for step in trace.trial.recording.all(StepEvent)}
    version = Version(trace.trial.paddle)
    oddities = {
        each.op: each for each in _ODDITIES if version < Version(each.until) and not modes.isdisjoint(each.modes)
    }
    for node in trace.graph.nodes:
        oddity = oddities.get(node.op)
        if oddity and not trace.flow.given_gradient.isdisjoint(node.written) and oddity.applies(node, trace.graph):
            yield oddity, node
