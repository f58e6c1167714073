"""Finds backward faults in the graph that a program really built, wherever its tensors came from."""

from collections.abc import Iterator
from functools import cache

from ...analysis.dialects import operators
from ...analysis.dialects.dialect import DIALECTS, Dialect, dialect_of
from ...analysis.dialects.gradient_needs import BATCH_NORM_NEED, MISSING_KERNELS, NEEDS, SILENT_NEEDS, Need
from ...analysis.dialects.versions import NONE, fluid_release, has_fluid
from ..probe.events import GraphEvent
from ..probe.graph import Graph, Node
from ..running.dataflow import NO_GRADIENT, Dataflow, takes_gradient
from ..running.trials import Trial
from ..verdict import Action, Mode, Suspect

_NEEDS_BY_RULE = {"batch-norm-input": (BATCH_NORM_NEED,), "silent-gradient": SILENT_NEEDS, "stopped-input": NEEDS}
_INPUTS_BY_RULE = {"index-gradient": operators.INDEX_INPUTS, "label-gradient": operators.LABEL_INPUTS}
_LIST_ARGUMENTS = ("stack", "sum", "sequence_concat", "concat")
#: Their results never wait for a gradient.
_INDEX_MAKERS = frozenset({"top_k", "argsort", "where", "read"}) | NO_GRADIENT
_BORN_STOPPED = NO_GRADIENT - {"detach"}


def find_suspects(trial: Trial, dialect: Dialect | None = None) -> list[Suspect]:
    """The faults in the graph of the trial's last backward pass, or of every pass of a static program.

    They are those of `dialect`, by default of the Paddle that ran it.
    """
    if dialect is None and has_fluid(trial.paddle) and not fluid_release(trial.paddle):
        return []  # none of these faults is known of 2.0 to 2.4
    dialect = dialect or dialect_of(trial.paddle) or DIALECTS[0]
    events = trial.recording.all(GraphEvent)
    static = [event for event in events if event.mode == "static"]
    found: list[Suspect] = []
    for event in static or events[-1:]:
        found += _Inspection(trial, event.graph, event.mode, dialect).suspects()
    return list(dict.fromkeys(found))


@cache
def _needs_of(op_type: str) -> list[tuple[str, Need]]:
    """Each with its rule."""
    operator = operators.operator_of(op_type)
    return [(rule, need) for rule, needs in _NEEDS_BY_RULE.items() for need in needs if need.operator == operator]


class _Inspection:
    def __init__(self, trial: Trial, graph: Graph, mode: Mode, dialect: Dialect) -> None:
        self._trial, self._mode, self._dialect = trial, mode, dialect
        self._values = graph.values
        self._flow = Dataflow(graph)

    def suspects(self) -> Iterator[Suspect]:
        feeding_loss = self._flow.graph.upstream(self._flow.graph.roots)
        for node in self._flow.graph.nodes:
            if self._mode == "static" and not feeding_loss.isdisjoint(node.written):
                yield from self._waiting_arguments(node)
            if self._flow.is_differentiated(node):
                yield from self._stopped_inputs(node)
                yield from self._integer_inputs(node)
                yield from self._scattered_constant(node)

    def _waiting_arguments(self, node: Node) -> Iterator[Suspect]:
        for rule, inputs in _INPUTS_BY_RULE.items():
            if given := inputs.get(operators.operator_of(node.op)):
                values = node.inputs.get(given.slot)
                if values and self._waits_in_vain(values[0]):
                    yield self._suspect(rule, node, given.slot, given.argument, values[0], "stop")

    def _waits_in_vain(self, value: int) -> bool:
        """Whether the operator that made a value will ask for a gradient of it that none computes."""
        maker = self._flow.maker.get(value)
        if maker is None or self._values[value].stopped or value in self._flow.given_gradient:
            return False
        if not self._dialect.differentiates_index_makers:
            # Only a part of a split still waits, since its siblings get their gradients.
            return (
                maker.op in operators.SPLITS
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
        needs = _needs_of(node.op)
        peers = [value for _, need in needs for slot in need.slots.values() for value in node.inputs.get(slot, ())]
        if all(self._values[value].stopped for value in (peers if node.op == "affine_channel" else node.read)):
            return
        by_slot: dict[str, tuple[str, str]] = {}
        for rule, need in needs:
            if self._applies(need):
                for argument, slot in need.slots.items():
                    by_slot.setdefault(slot, (rule, argument))
        for slot, (rule, argument) in by_slot.items():
            for item, value in enumerate(node.inputs.get(slot, ())):
                if self._values[value].stopped:
                    yield self._suspect(rule, node, slot, argument, value, "free", item)

    def _scattered_constant(self, node: Node) -> Iterator[Suspect]:
        if node.op == "scatter" and self._mode == "static" and self._dialect.scatter_needs_input_gradient:
            (value,) = node.inputs["X"]
            maker = self._flow.maker.get(value)
            if maker and maker.op.startswith("fill_") and self._values[value].stopped:
                yield self._suspect("scatter-constant", node, "X", "input", value, "free")

    def _applies(self, need: Need) -> bool:
        # An operator that is listed only for graphs has the same backward op wherever dygraph code does reach it.
        return self._dialect.has_need(need, in_dygraph=self._mode == "dygraph" and need.dygraph != NONE)

    def _integer_inputs(self, node: Node) -> Iterator[Suspect]:
        for slot, values in node.inputs.items():
            for item, value in enumerate(values if takes_gradient(node, slot) else ()):
                dtype = self._values[value].dtype
                if self._values[value].stopped or not (dtype == "bool" or "int" in dtype):
                    continue
                argument = "input" if node.op in ("split", "concat", "reduce_any") else slot.lower()
                if node.op == "expand" and dtype == "bool":
                    yield self._suspect("expand-bool", node, slot, argument, value, "stop-output")
                elif node.op == "expand" and not self._dialect.differentiates_integer_expand:
                    yield self._suspect("expand-integer", node, slot, argument, value, "stop")
                elif self._fails_on_integer(node, value):
                    yield self._suspect("integer-gradient", node, slot, argument, value, "stop", item)

    def _fails_on_integer(self, node: Node, value: int) -> bool:
        if node.op in MISSING_KERNELS:
            return self._dialect.lacks_backward_kernel(node.op, self._values[value].dtype)
        if self._values[value].dtype == "bool" and len(self._differentiable_uses(value)) > 1:
            return True
        if self._mode == "static":
            return self._dialect.enters_gradient_free_operators and node.op in operators.DISCRETE_ARITHMETIC
        is_partly_used = node.op == "split" and not self._flow.given_gradient.issuperset(node.written)
        if is_partly_used and not self._dialect.differentiates_partly_used_integer_split:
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
