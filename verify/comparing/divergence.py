"""Finds the first value on which two runs disagree, and its line in each program.

The two graphs have different operators, so values are matched by their content. From the loss, the search goes back
through values that have no equal on the other side; the earliest that is the result of a line is the culprit. A value
that differs only on the way to an equal result, as inside a helper, lies behind a matched one and is never reached.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

from ..probe.graph import Graph, Node, sketches_agree
from ..running.flows import Flow
from ..running.trials import Trial
from ..verdict import Divergence, Measurement, Place
from .measuring import VALUE_TOLERANCE

_ACTIVATIONS = frozenset(
    "relu relu6 leaky_relu elu selu gelu swish silu tanh sigmoid softmax log_softmax softplus "
    "hardswish hardsigmoid".split()
)
_LAYOUT = re.compile("reshape|squeeze|flatten|cast|astype|assign|detach|share_data|clone|full")


class Trace:
    """The graph of one run's observation, with a sketch of each value."""

    def __init__(self, trial: Trial, graph: Graph) -> None:
        self.trial, self.graph, self.flow = trial, graph, Flow(graph)
        self._by_size: dict[float, list[int]] = defaultdict(list)
        for index, value in enumerate(graph.values):
            if value.sketch:
                self._by_size[value.sketch[0]].append(index)

    def equals_of(self, sketch: list[float] | None) -> list[int]:
        candidates = self._by_size.get(sketch[0], []) if sketch else []
        return [
            each
            for each in candidates
            if sketches_agree(sketch or [], self.graph.values[each].sketch or [], VALUE_TOLERANCE)
        ]

    def is_result(self, value: int) -> bool:
        """Whether a value leaves the line that computed it."""
        line = self.trial.frames(self.flow.maker[value].stack)
        uses = self.flow.uses[value]
        return value in self.graph.roots or any(self.trial.frames(node.stack) != line for node, _ in uses)

    def unmatched(self, other: "Trace") -> list[int]:
        """The values that differ and never agree again on their way to a root, in order."""
        reached, found = set(self.graph.roots), []
        for node in reversed(self.graph.nodes):
            for value in reached.intersection(node.written):
                sketch = self.graph.values[value].sketch
                if sketch is None or not other.equals_of(sketch):
                    reached.update(node.read)
                    found += [value] if sketch else []
        return sorted(found)

    def wrong_results(self, other: "Trace") -> list[int]:
        return [value for value in self.unmatched(other) if self.flow.maker[value].stack and self.is_result(value)]

    def first_of(self, results: list[int], other: "Trace", others: list[int]) -> int | None:
        """A constant may just be laid out differently, so it counts only if the other side has a wrong one too."""
        sizes = {other.size(value) for value in others if other._is_constant(value)}
        counted = (value for value in results if self.size(value) in sizes or not self._is_constant(value))
        return next(counted, results[0] if results else None)

    def size(self, value: int) -> float:
        return (self.graph.values[value].sketch or [0])[0]

    def line_of(self, result: int) -> tuple[list[int], set[int]]:
        """The values that one line computes on the way to its result, last first, and those that it is given."""
        line = self.trial.frames(self.flow.maker[result].stack)
        inside, inputs = [result], set()
        for value in inside:
            for each in self.flow.maker[value].read:
                maker = self.flow.maker.get(each)
                if maker is None or self.trial.frames(maker.stack) != line:
                    inputs.add(each)
                elif each not in inside:
                    inside.append(each)
        return inside, inputs

    def is_idle(self, value: int) -> bool:
        """Whether a line computes, and yet gives back what it was given."""
        if value not in self.flow.maker:
            return False
        inside, inputs = self.line_of(value)
        computes = any(not _LAYOUT.search(self.flow.maker[each].op) for each in inside)
        return computes and not inputs.isdisjoint(self.equals_of(self.graph.values[value].sketch))

    def culprit(self, result: int | None, other: "Trace") -> Node | None:
        """The first operator of a line to go wrong."""
        if result is None:
            return None
        inside = self.line_of(result)[0]
        # A dropout is named as such, and not by the operators that stand in for its draw.
        dropouts = [value for value in inside if self.flow.maker[value].op == "dropout"]
        wrong = [value for value in self.unmatched(other) if value in inside and not self._is_constant(value)]
        first = self.flow.maker[min(wrong, default=result)]
        return self.flow.maker[dropouts[0]] if dropouts and first.op in ("elementwise_mul", "multiply") else first

    def _is_constant(self, value: int) -> bool:
        return all(each in self.flow.maker for each in self.flow.upstream([value]))

    def places(self, node: Node | None) -> tuple[Place | None, Place | None]:
        if node is None:
            return None, None
        place, layer = self.trial.place(node.stack), self.trial.place(node.layer)
        return place, layer if layer != place else None


def forward_divergence(original: Trace, new: Trace, when: str) -> Divergence | None:
    results = original.wrong_results(new), new.wrong_results(original)
    first, second = original.first_of(results[0], new, results[1]), new.first_of(results[1], original, results[0])
    if first is None and second is None:
        return None
    culprit, new_culprit = original.culprit(first, new), new.culprit(second, original)
    if first is not None and (short := _line_that_stops_short(original, first, new, second)):
        new_culprit = short
    (place, layer), (new_place, new_layer) = original.places(culprit), new.places(new_culprit)
    op = next(_readable(node.op) for node in (culprit, new_culprit) if node)
    return Divergence(f"the result of {op} differs {when}", place, new_place, layer, new_layer)


def _line_that_stops_short(original: Trace, first: int, new: Trace, second: int | None) -> Node | None:
    """The new line that does only a part of the original's work, as when an `act` is lost. Its own result matches."""
    inside, inputs = original.line_of(first)
    feeding = set(new.graph.roots) if second is None else new.line_of(second)[1]
    for value in sorted(feeding.intersection(new.flow.maker), reverse=True):
        equals = original.equals_of(new.graph.values[value].sketch)
        if not set(equals) <= set(inside):
            # Equal to what the original's line was given: an operator that was left with nothing to do.
            if new.is_idle(value) and not inputs.isdisjoint(equals) and not any(map(original.is_idle, inputs)):
                return new.flow.maker[value]
        elif equals and not _goes_on_with_another_activation(original, first, new, value):
            return new.flow.maker[value]
    return None


def _goes_on_with_another_activation(original: Trace, first: int, new: Trace, value: int) -> bool:
    """Whether the new program applies the activation on a line of its own, which is then the wrong one."""
    following = {_readable(node.op) for node, _ in original.flow.uses[first]}
    return any(_readable(node.op) in _ACTIVATIONS - following for node, _ in new.flow.uses[value])


def cut_gradient(original: Trace, new: Trace) -> Divergence | None:
    """A value that passes a gradient on in one program and is stopped in the other."""
    for side, other, name in ((new, original, "the new program"), (original, new, "the original")):
        for value in _cuts(side):
            equals = other.equals_of(side.graph.values[value].sketch)
            passing = [each for each in equals if each in other.flow.given_gradient and each in other.flow.maker]
            if passing and not any(other.graph.values[each].stopped for each in equals):
                maker = other.flow.maker[passing[-1]]
                places = [side.places(side.flow.maker[value])[0], other.places(maker)[0]]
                description = f"the values agree, but only {name} stops the gradient of one"
                return Divergence(description, *(reversed(places) if side is new else places))
    return None


def _cuts(trace: Trace) -> Iterable[int]:
    values, flow = trace.graph.values, trace.flow
    for value in sorted(flow.upstream(trace.graph.roots), reverse=True):
        maker = flow.maker.get(value)
        # These give no gradient by themselves, which is no choice of the program's.
        sources = maker.read if maker and not re.search("top_k|argsort|_like", maker.op) else []
        trained = any(each in flow.parameter_fed and not values[each].stopped for each in sources)
        if trained and values[value].stopped and values[value].dtype.startswith("float"):
            yield value


def describe_mismatch(measurement: Measurement, original: Trial, new: Trial) -> Divergence:
    """A mismatch by itself: placed at the parameter, or at the call that trains or predicts."""
    name = measurement.name or measurement.new_name
    subject = {
        "gradient": f"the gradient of {name}",
        "update": f"the update of {name}",
        "evaluation": f"{name} in evaluation mode",
    }.get(measurement.quantity, f"the {name}")
    amount = f"differs by {measurement.error:.2g} of its size" if math.isfinite(measurement.error) else "differs"
    remark = f": {measurement.remark}" if measurement.remark else ""
    if name in ("updates", "outputs") and measurement.remark:
        return Divergence(measurement.remark)
    places = [
        _place_of(measurement, label, trial)
        for label, trial in ((measurement.name, original), (measurement.new_name, new))
    ]
    return Divergence(f"{subject} {amount} in step {measurement.step}{remark}", *places)


def _place_of(measurement: Measurement, label: str, trial: Trial) -> Place | None:
    steps = [step for step in trial.recording.all("step") if step["number"] == measurement.step]
    trained = next((step for step in steps if label in step["gradients"]), None)
    if measurement.quantity == "update" and trained:
        return trial.place(trained["update_stack"])
    if measurement.quantity in ("gradient", "update"):
        created = [each for each in trial.recording.all("parameter") if each["label"] == label]
        return trial.place(created[0]["stack"]) if created else None
    events = steps if measurement.quantity == "loss" else trial.recording.all(measurement.quantity) or steps
    return trial.place(events[0]["stack"]) if events else None


def _readable(op: str) -> str:
    return op.rstrip("_").removesuffix("_v2").removesuffix("2").replace("hard_", "hard")
