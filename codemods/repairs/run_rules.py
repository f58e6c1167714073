"""Running the rules on each backward pass of a graph, for each release of Paddle."""

from collections.abc import Iterator
from typing import NamedTuple

from ...analysis.dialects.context import Context
from ...analysis.dialects.dialect import Dialect
from ...analysis.flow.flags import Assumptions, Flags
from ...analysis.flow.gradients import BackwardPass, Passes
from ...analysis.flow.graph import Backward, Location, Op, Operand, Trace
from .faults import Action
from .rule import PassFacts, Rule, Symptom
from .rules import RULES

_MOST_ROUNDS = 6


class RuleMatch(NamedTuple):
    rule: Rule
    symptom: Symptom
    backward: BackwardPass


RuleMatches = dict[Operand | Op, RuleMatch]
"""One for each faulty argument or result."""


def find_symptoms(trace: Trace, dialects: list[Dialect], *, is_named: bool) -> RuleMatches:
    """A repair can expose or cause another fault, so the rules run again on the graph as it will be."""
    found: RuleMatches = {}
    assumptions = Assumptions()
    for _ in range(_MOST_ROUNDS):
        new = _new_matches(trace, assumptions, dialects, found, is_named=is_named)
        found |= new
        repairable = [match.symptom for match in new.values() if match.symptom.repairs]
        if not repairable:
            break
        assumptions = _after(assumptions, repairable)
    return found


def find_symptoms_of(rule: Rule, trace: Trace, dialect: Dialect) -> Iterator[RuleMatch]:
    """What one rule finds on one release, which nobody named."""
    for backward in Passes(Flags(trace, Assumptions(), dialect)).all():
        facts = PassFacts(backward, Context(dialect), is_release_named=False)
        yield from (RuleMatch(rule, symptom, backward) for symptom in rule.find(facts))


def _new_matches(
    trace: Trace, assumptions: Assumptions, dialects: list[Dialect], found: RuleMatches, *, is_named: bool
) -> RuleMatches:
    forward_only = Backward(Location(trace.module, trace.module.tree), time=0, roots=[], is_seen=False)
    passes: dict[bool, list[BackwardPass]] = {}
    new: RuleMatches = {}
    for dialect in dialects:
        if (kind := dialect.enters_gradient_free_operators) not in passes:
            shared = Passes(Flags(trace, assumptions, dialect))
            passes[kind] = [BackwardPass(shared, forward_only), *shared.all()]
        for match in _apply_rules(passes[kind], Context(dialect), is_named):
            symptom = match.symptom
            if not (is_named or all(map(dialect.is_within, trace.spans_needed_in.get(symptom.op.site.module, ())))):
                continue
            key = symptom.operand or symptom.op
            # An earlier repair can turn a fault into another at the same place.
            if key not in found or (found[key].symptom.error != symptom.error and symptom.repairs):
                new.setdefault(key, match)
        if any(match.symptom.repairs for match in new.values()):
            break  # These repairs may well serve the older releases too.
    return new


def _apply_rules(passes: list[BackwardPass], context: Context, is_named: bool) -> Iterator[RuleMatch]:
    rules = [rule for rule in RULES.values() if rule.applies(context.dialect)]
    for backward in passes:
        facts = PassFacts(backward, context, is_named)
        for rule in rules:
            yield from (RuleMatch(rule, symptom, backward) for symptom in rule.find(facts))


def _after(earlier: Assumptions, symptoms: list[Symptom]) -> Assumptions:
    assumptions = Assumptions(dict(earlier.operands), dict(earlier.tensors))
    for symptom in symptoms:
        action, dtype, *_ = symptom.repairs[0]
        if action is Action.FREE_RESULT:
            assumptions.tensors[symptom.op.outputs[0]] = False
        elif action is Action.STOP_RESULT or dtype == "bool":
            assumptions.tensors[symptom.op.outputs[0]] = True
        elif symptom.operand and not action.changes_result:
            assumptions.operands[symptom.operand] = action in (Action.STOP, Action.STOP_COPY)
    return assumptions
