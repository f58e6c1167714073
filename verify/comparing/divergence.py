"""Finds the first value on which two runs disagree, and its line in each program.

The two graphs have different operators, so values are matched by their content. From the loss, the search goes back
through values that have no equal on the other side; the earliest that is the result of a line is the culprit. A value
that differs only on the way to an equal result, as inside a helper, lies behind a matched one and is never reached.
"""

import re
from collections.abc import Iterable

from ..probe.graph import Node
from ..verdict import Divergence
from .traces import ValueTrace

_ACTIVATIONS = frozenset(
    "relu relu6 leaky_relu elu selu gelu swish silu tanh sigmoid softmax log_softmax softplus "
    "hardswish hardsigmoid".split()
)
_TIES = "; if its arguments are the same, equal values are the cause, which modern Paddle ranks in another order"


def forward_divergence(original: ValueTrace, new: ValueTrace, when: str) -> Divergence | None:
    wrong, new_wrong = original.wrong_results(new), new.wrong_results(original)
    first, second = original.first_of(wrong, new, new_wrong), new.first_of(new_wrong, original, wrong)
    if first is None and second is None:
        return None
    culprit, new_culprit = original.culprit(first, new), new.culprit(second, original)
    if first is not None and (short := _line_that_stops_short(original, first, new, second)):
        new_culprit = short
    (place, layer), (new_place, new_layer) = original.places(culprit), new.places(new_culprit)
    op = next(_readable(node.op) for node in (culprit, new_culprit) if node)
    hint = _TIES if op in ("topk", "top_k") else ""
    return Divergence(f"the result of {op} differs {when}{hint}", place, new_place, layer, new_layer)


def _line_that_stops_short(original: ValueTrace, first: int, new: ValueTrace, second: int | None) -> Node | None:
    """The new line that does only a part of the original's work, as when an `act` is lost. Its own result matches."""
    inside, inputs = original.line_of(first)
    feeding = set(new.graph.roots) if second is None else new.line_of(second).given
    for value in sorted(feeding.intersection(new.flow.maker), reverse=True):
        equals = original.equals_of(new.graph.values[value])
        if not set(equals) <= set(inside):
            # Equal to what the original's line was given: an operator that was left with nothing to do.
            if new.is_idle(value) and not inputs.isdisjoint(equals) and not any(map(original.is_idle, inputs)):
                return new.flow.maker[value]
        elif equals and not _goes_on_with_another_activation(original, first, new, value):
            return new.flow.maker[value]
    return None


def _goes_on_with_another_activation(original: ValueTrace, first: int, new: ValueTrace, value: int) -> bool:
    """Whether the new program applies the activation on a line of its own, which is then the wrong one."""
    following = {_readable(node.op) for node, _ in original.flow.uses[first]}
    return any(_readable(node.op) in _ACTIVATIONS - following for node, _ in new.flow.uses[value])


def cut_gradient(original: ValueTrace, new: ValueTrace) -> Divergence | None:
    """A value that passes a gradient on in one program and is stopped in the other."""
    for side, other, name in ((new, original, "the new program"), (original, new, "the original")):
        for value in _cuts(side):
            equals = other.equals_of(side.graph.values[value])
            passing = [each for each in equals if each in other.flow.given_gradient and each in other.flow.maker]
            if passing and not any(other.graph.values[each].stopped for each in equals):
                maker = other.flow.maker[passing[-1]]
                places = {side: side.trial.place(side.flow.maker[value].stack), other: other.trial.place(maker.stack)}
                description = f"the values agree, but only {name} stops the gradient of one"
                return Divergence(description, places[original], places[new])
    return None


def _cuts(trace: ValueTrace) -> Iterable[int]:
    """The stopped values that would otherwise pass a gradient to a parameter, last first."""
    values, flow = trace.graph.values, trace.flow
    for value in sorted(trace.graph.upstream(trace.graph.roots), reverse=True):
        maker = flow.maker.get(value)
        # These give no gradient by themselves, which is no choice of the program's.
        sources = maker.read if maker and not re.search("top_k|argsort|_like", maker.op) else []
        trained = any(each in flow.parameter_fed and not values[each].stopped for each in sources)
        if trained and values[value].stopped and values[value].dtype.startswith("float"):
            yield value


def _readable(op: str) -> str:
    return op.rstrip("_").removesuffix("_v2").removesuffix("2").replace("hard_", "hard")
