"""Running the rules on each backward pass of a graph, for each release of Paddle."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ...analysis.flow.flags import Assumptions, Flags
from ...analysis.flow.gradients import BackwardPass, Passes
from ...analysis.flow.graph import Backward, Location, Op, Operand, Trace
from . import versions
from .faults import Action
from .rule import Flow, Rule, Symptom
from .rules import RULES

_MOST_ROUNDS = 6


class Sighting(NamedTuple):
    rule: Rule
    symptom: Symptom
    backward: BackwardPass


Sightings = dict[Operand | Op, Sighting]
"""One for each faulty argument or result."""


def find_symptoms(trace: Trace, releases: list[str], *, is_named: bool) -> Sightings:
    """A repair can expose or cause another fault, so the rules run again on the graph as it will be."""
    found: Sightings = {}
    assumptions = Assumptions()
    for _ in range(_MOST_ROUNDS):
        new = _new_sightings(trace, assumptions, releases, found, is_named=is_named)
        found |= new
        repairable = [sighting.symptom for sighting in new.values() if sighting.symptom.repairs]
        if not repairable:
            break
        assumptions = _after(assumptions, repairable)
    return found


def _new_sightings(
    trace: Trace, assumptions: Assumptions, releases: list[str], found: Sightings, *, is_named: bool
) -> Sightings:
    forward_only = Backward(Location(trace.module, trace.module.tree), time=0, roots=[], is_seen=False)

    @cache
    def passes(*, before_1_7: bool) -> list[BackwardPass]:
        shared = Passes(Flags(trace, assumptions, before_1_7=before_1_7))
        return [BackwardPass(shared, forward_only), *shared.all()]

    new: Sightings = {}
    for release in releases:
        for sighting in _apply_rules(passes(before_1_7=versions.includes("<1.7", release)), release, is_named):
            symptom = sighting.symptom
            key = symptom.operand or symptom.op
            # An earlier repair can turn a fault into another at the same place.
            if key not in found or (found[key].symptom.error != symptom.error and symptom.repairs):
                new.setdefault(key, sighting)
        if any(sighting.symptom.repairs for sighting in new.values()):
            break  # These repairs may well serve the older releases too.
    return new


def _apply_rules(passes: list[BackwardPass], release: str, is_named: bool) -> Iterator[Sighting]:
    rules = [rule for rule in RULES.values() if versions.includes(rule.paddle, release)]
    for backward in passes:
        flow = Flow(backward, release, is_named)
        for rule in rules:
            yield from (Sighting(rule, symptom, backward) for symptom in rule.find(flow))


def _after(earlier: Assumptions, symptoms: list[Symptom]) -> Assumptions:
    assumptions = Assumptions(dict(earlier.operands), dict(earlier.tensors))
    for symptom in symptoms:
        action, dtype = symptom.repairs[0]
        if action is Action.STOP_RESULT or dtype == "bool":
            assumptions.tensors[symptom.op.outputs[0]] = True
        elif symptom.operand and not action.changes_result:
            assumptions.operands[symptom.operand] = action in (Action.STOP, Action.STOP_COPY)
    return assumptions
