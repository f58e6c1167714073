"""The graph of one observation with a sketch of each value, and which of its values another such graph lacks."""

import re
from collections import defaultdict
from typing import NamedTuple

from ..probe.graph import Graph, GraphValue, Node, sketches_agree
from ..running.dataflow import Dataflow
from ..running.trials import Trial
from ..verdict import Place
from .tolerances import VALUE_TOLERANCE

#: Operators that compute nothing.
_LAYOUT = re.compile("reshape|squeeze|flatten|cast|astype|assign|detach|share_data|clone|full")


class Line(NamedTuple):
    #: The values that one line of code computes on the way to its result, last first.
    computed: list[int]
    given: set[int]


class ValueTrace:
    def __init__(self, trial: Trial, graph: Graph) -> None:
        self.trial, self.graph, self.flow = trial, graph, Dataflow(graph)
        self._by_size: dict[int, list[int]] = defaultdict(list)
        for index, value in enumerate(graph.values):
            if value.sketch:
                self._by_size[value.size].append(index)

    def equals_of(self, value: GraphValue) -> list[int]:
        """The values here that equal one of this or of another trace."""
        if value.sketch is None:
            return []
        sketches = {each: self.graph.values[each].sketch for each in self._by_size.get(value.size, ())}
        return [each for each, own in sketches.items() if own and sketches_agree(value.sketch, own, VALUE_TOLERANCE)]

    def _is_result(self, value: int) -> bool:
        """Whether a value leaves the line that computed it."""
        line = self.trial.frames(self.flow.maker[value].stack)
        uses = self.flow.uses[value]
        return value in self.graph.roots or any(self.trial.frames(node.stack) != line for node, _ in uses)

    def _unmatched(self, other: "ValueTrace") -> list[int]:
        """The values that differ and never agree again on their way to a root, in order."""
        reached, found = set(self.graph.roots), []
        for node in reversed(self.graph.nodes):
            for value in reached.intersection(node.written):
                if not other.equals_of(self.graph.values[value]):
                    reached.update(node.read)
                    found.append(value)
        return sorted(value for value in found if self.graph.values[value].sketch)

    def wrong_results(self, other: "ValueTrace") -> list[int]:
        return [value for value in self._unmatched(other) if self.flow.maker[value].stack and self._is_result(value)]

    def first_of(self, results: list[int], other: "ValueTrace", others: list[int]) -> int | None:
        """A constant may just be laid out differently, so it counts only if the other side has a wrong one too."""
        sizes = {other.graph.values[value].size for value in others if other._is_constant(value)}
        counted = (value for value in results if self.graph.values[value].size in sizes or not self._is_constant(value))
        return next(counted, results[0] if results else None)

    def line_of(self, result: int) -> Line:
        line = self.trial.frames(self.flow.maker[result].stack)
        inside, inputs = [result], set()
        for value in inside:
            for each in self.flow.maker[value].read:
                maker = self.flow.maker.get(each)
                if maker is None or self.trial.frames(maker.stack) != line:
                    inputs.add(each)
                elif each not in inside:
                    inside.append(each)
        return Line(inside, inputs)

    def is_idle(self, value: int) -> bool:
        """Whether a line computes, and yet gives back what it was given."""
        if value not in self.flow.maker:
            return False
        inside, inputs = self.line_of(value)
        computes = any(not _LAYOUT.search(self.flow.maker[each].op) for each in inside)
        return computes and not inputs.isdisjoint(self.equals_of(self.graph.values[value]))

    def culprit(self, result: int | None, other: "ValueTrace") -> Node | None:
        """The first operator of a line to go wrong."""
        if result is None:
            return None
        inside = self.line_of(result).computed
        # A dropout is named as such, and not by the operators that stand in for its draw.
        dropouts = [value for value in inside if self.flow.maker[value].op == "dropout"]
        wrong = [value for value in self._unmatched(other) if value in inside and not self._is_constant(value)]
        first = self.flow.maker[min(wrong, default=result)]
        return self.flow.maker[dropouts[0]] if dropouts and first.op in ("elementwise_mul", "multiply") else first

    def _is_constant(self, value: int) -> bool:
        return all(each in self.flow.maker for each in self.graph.upstream([value]))

    def places(self, node: Node | None) -> tuple[Place | None, Place | None]:
        """The line that ran an operator, and the one that constructed its layer if that is another."""
        if node is None:
            return None, None
        place, layer = self.trial.place(node.stack), self.trial.place(node.layer)
        return place, layer if layer != place else None
