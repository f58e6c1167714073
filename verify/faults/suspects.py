"""Finds backward faults in the graph that a program really built, wherever its tensors came from."""

from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from ..probe.graph import Graph, Node
from ..running.flows import INDEX_SLOTS, LABEL_SLOTS, NO_GRADIENT, Flow, takes_gradient
from ..running.trials import Trial
from ..runtimes.releases import parse_version
from ..verdict import Action, Mode, Suspect


@dataclass(frozen=True)
class _Needs:
    """An operator whose gradient fails, or is silently wrong, when one of these inputs is stopped."""

    #: The fluid argument that fills each input slot.
    arguments: dict[str, str]
    rule: str = "stopped-input"
    modes: tuple[Mode, ...] = ("static", "dygraph")
    only_before_1_8: bool = False


_NEEDS = {
    "batch_norm": _Needs({"X": "input"}, "batch-norm-input"),
    "instance_norm": _Needs({"X": "input"}),
    "grid_sampler": _Needs({"X": "x", "Grid": "grid"}),
    "stack": _Needs({"X": "x"}),
    "lstm_unit": _Needs({"C_prev": "cell_t_prev"}),
    "lstmp": _Needs({"Input": "input"}),
    "margin_rank_loss": _Needs({"X1": "left", "X2": "right"}),
    "hierarchical_sigmoid": _Needs({"X": "input"}),
    "linear_chain_crf": _Needs({"Emission": "input"}),
    "sum": _Needs({"X": "input"}, only_before_1_8=True),
    "affine_channel": _Needs({"Scale": "scale", "Bias": "bias"}),
    "inplace_abn": _Needs({"X": "input"}, "silent-gradient"),
    "sequence_concat": _Needs({"X": "input"}, "silent-gradient"),
    **{
        op: _Needs({slot: argument}, modes=("dygraph",), only_before_1_8=True)
        for op, slot, argument in (
            ("cross_entropy", "X", "input"),
            ("cross_entropy2", "X", "input"),
            ("softmax_with_cross_entropy", "Logits", "logits"),
            ("sigmoid_cross_entropy_with_logits", "X", "x"),
            ("log_loss", "Predicted", "input"),
            ("kldiv_loss", "X", "x"),
            ("expand_as", "X", "x"),
        )
    },
}
_LIST_ARGUMENTS = ("stack", "sum", "sequence_concat", "concat")
#: Their results never wait for a gradient.
_INDEX_MAKERS = frozenset({"top_k", "argsort", "where", "read"}) | NO_GRADIENT
_BORN_STOPPED = NO_GRADIENT - {"detach"}


def find_suspects(trial: Trial, paddle: str) -> list[Suspect]:
    """The faults, on that Paddle, in the graph of the trial's last backward pass. Static programs: in every pass."""
    events = trial.recording.all("graph")
    static = [event for event in events if event["mode"] == "static"]
    found: list[Suspect] = []
    for event in static or events[-1:]:
        found += _Inspection(trial, Graph.from_json(event["graph"]), event["mode"], parse_version(paddle)).suspects()
    return list(dict.fromkeys(found))


class _Inspection:
    def __init__(self, trial: Trial, graph: Graph, mode: Mode, paddle: Version) -> None:
        self._trial, self._mode, self._paddle = trial, mode, paddle
        self._values = graph.values
        self._flow = Flow(graph)
        self._before_1_8 = paddle < Version("1.8")

    def suspects(self) -> Iterator[Suspect]:
        feeding_loss = self._flow.upstream(self._flow.graph.roots)
        for node in self._flow.graph.nodes:
            if self._mode == "static" and not feeding_loss.isdisjoint(node.written):
                yield from self._waiting_arguments(node)
            if self._flow.is_differentiated(node):
                yield from self._stopped_inputs(node)
                yield from self._integer_inputs(node)

    def _waiting_arguments(self, node: Node) -> Iterator[Suspect]:
        for rule, slots in (("index-gradient", INDEX_SLOTS), ("label-gradient", LABEL_SLOTS)):
            for slot, values in node.inputs.items():
                if (node.op, slot) in slots and values and self._waits_in_vain(values[0]):
                    yield self._suspect(rule, node, slot, slots[node.op, slot], values[0], "stop")

    def _waits_in_vain(self, value: int) -> bool:
        """Whether the operator that made a value will ask for a gradient of it that none computes."""
        maker = self._flow.maker.get(value)
        if maker is None or self._values[value].stopped or value in self._flow.given_gradient:
            return False
        if not self._before_1_8:  # only a part of a split still waits, since its siblings get their gradients
            return (
                maker.op in ("split", "unstack")
                and self._flow.is_differentiated(maker)
                and self._has_gradient_operator(value)
            )
        if maker.op in ("cast", "scale"):
            return any(self._has_gradient_operator(each) for each in maker.read if not self._values[each].stopped)
        return self._has_gradient_operator(value)

    def _has_gradient_operator(self, value: int) -> bool:
        maker = self._flow.maker.get(value)
        if maker is None or maker.op in _INDEX_MAKERS:
            return maker is None
        return maker.op == "concat" or not all(self._values[each].stopped for each in maker.read)

    def _stopped_inputs(self, node: Node) -> Iterator[Suspect]:
        needs = _NEEDS.get(node.op)
        if needs is None or self._mode not in needs.modes or (needs.only_before_1_8 and not self._before_1_8):
            return
        dygraph = self._mode == "dygraph"
        if dygraph and self._before_1_8 and node.op in ("stack", "instance_norm"):
            return
        peers = [value for slot in needs.arguments for value in node.inputs.get(slot, ())]
        if all(self._values[value].stopped for value in (peers if node.op == "affine_channel" else node.read)):
            return
        for slot, argument in needs.arguments.items():
            rule = "silent-gradient" if dygraph and (node.op, slot) == ("affine_channel", "Scale") else needs.rule
            for item, value in enumerate(node.inputs.get(slot, ())):
                if self._values[value].stopped:
                    yield self._suspect(rule, node, slot, argument, value, "free", item)

    def _integer_inputs(self, node: Node) -> Iterator[Suspect]:
        for slot, values in node.inputs.items():
            for item, value in enumerate(values if takes_gradient(node, slot) else ()):
                dtype = self._values[value].dtype
                if self._values[value].stopped or not (dtype == "bool" or "int" in dtype):
                    continue
                argument = "input" if node.op in ("split", "concat", "reduce_any") else slot.lower()
                if node.op == "expand" and dtype == "bool":
                    yield self._suspect("expand-bool", node, slot, argument, value, "stop-output")
                elif node.op == "expand" and self._paddle < Version("1.6"):
                    yield self._suspect("expand-integer", node, slot, argument, value, "stop")
                elif self._fails_on_integer(node, value):
                    yield self._suspect("integer-gradient", node, slot, argument, value, "stop", item)

    def _fails_on_integer(self, node: Node, value: int) -> bool:
        is_1_6 = self._paddle < Version("1.7")
        if node.op == "expand_as":
            return self._values[value].dtype == "bool"
        if node.op == "pad":
            return not is_1_6
        if self._values[value].dtype == "bool" and len(self._differentiable_uses(value)) > 1:
            return True
        if self._mode == "static":
            return is_1_6 and node.op in ("elementwise_mod", "elementwise_floordiv", "logical_not", "reduce_any")
        if node.op == "split" and not is_1_6 and not self._flow.given_gradient.issuperset(node.written):
            return True
        return len(self._differentiable_uses(value)) > 1

    def _differentiable_uses(self, value: int) -> list[Node]:
        uses = self._flow.uses[value]
        return [node for node, slot in uses if takes_gradient(node, slot) and self._flow.is_differentiated(node)]

    def _suspect(
        self, rule: str, node: Node, slot: str, argument: str, value: int, action: Action, item: int = 0
    ) -> Suspect:
        maker, fed = self._flow.maker.get(value), value in self._flow.parameter_fed
        users = [use for use, _ in self._flow.uses[value]] if action == "free" else self._differentiable_uses(value)
        return Suspect(
            rule=rule,
            op=node.op,
            slot=slot,
            argument=argument,
            item=item if node.op in _LIST_ARGUMENTS else None,
            action=action,
            place=self._trial.place(node.stack),
            origin=self._trial.place(maker.stack) if maker else None,
            dtype=self._values[value].dtype,
            mode=self._mode,
            stopped_on_purpose=self._values[value].stopped and fed and not (maker and maker.op in _BORN_STOPPED),
            parameter_fed=fed,
            used_differentiably=any(use is not node for use in users),
        )
