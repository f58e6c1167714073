"""Examining a file, and turning what the rules find into plain records."""

import ast
import re
from pathlib import Path

from ...analysis.dialects.dialect import dialects_to_check
from ...analysis.flow.entries import trace_of
from ...analysis.flow.graph import Op, Trace
from ...analysis.flow.relevance import may_use_paddle
from ...analysis.program.project import Project
from ..findings import finding_at
from .callers import UnseenCallers, called_before, entry_of, suits_any_caller
from .chains import chain_of
from .faults import Action, Fault, Repair, place_of, stem_for
from .rule import Symptom
from .run_rules import RuleMatch, find_symptoms
from .sound_uses import sound_uses

_MAY_DRIVE_TRAINING = re.compile(r"minimize|backward|__main__")


def find_faults(project: Project, path: Path, paddle: str | None) -> list[Fault]:
    """What running this file shows, also of the files that it calls. Pass the result through `merge_faults`."""
    module = project.module(path)
    dialects = dialects_to_check(paddle)
    if not dialects or not (may_use_paddle(module) or _MAY_DRIVE_TRAINING.search(module.text)):
        return []
    trace = trace_of(module)
    if not trace.uses_fluid and paddle is None:
        return []
    if trace.uses_newer_dygraph and paddle is None:
        dialects = [dialect for dialect in dialects if dialect.has_newer_dygraph]
    found = find_symptoms(trace, dialects, is_named=paddle is not None)
    unseen = UnseenCallers(trace)
    # The rounds of a loop mostly give equal records.
    faults = dict.fromkeys(_fault(trace, unseen, match) for match in found.values())
    return [*faults, *sound_uses(trace, found)]


def _fault(trace: Trace, unseen: UnseenCallers, match: RuleMatch) -> Fault:
    rule, symptom, backward = match
    op, operand = symptom.op, symptom.operand
    repairs = _possible_repairs(trace, unseen, symptom)
    is_about_result = not operand or bool(repairs and repairs[0].action.changes_result)
    site = op.site
    if operand and operand.site and (operand.is_relayed or not is_about_result):
        site = operand.site
    if site.module is not op.site.module:
        repairs = tuple(repair for repair in repairs if not repair.action.changes_result)
    chain = chain_of(symptom, backward)
    return Fault(
        finding_at(*site, rule.name, symptom.message, fixable=bool(repairs), chain=chain, error=symptom.error),
        place_of(op, operand),
        repairs,
        advice=symptom.advice,
        is_list=bool(operand and operand.is_in_list),
        stem=stem_for(op.name, operand.parameter if operand and not is_about_result else None),
        entry=entry_of(op),
        called=called_before(op),
    )


def _possible_repairs(trace: Trace, unseen: UnseenCallers, symptom: Symptom) -> tuple[Repair, ...]:
    """Those of the rule's repairs that can be written at this place, and harm no use of it that was not seen."""
    op, operand, repairs = symptom.op, symptom.operand, symptom.repairs
    if repairs and repairs[0].action.suits_every_caller:
        return repairs
    if not (operand.site if operand else _is_own_expression(op)):
        return ()
    if op.site.node in trace.other_calls:  # The same line also calls other things, which only a copy cannot harm.
        repairs = tuple(repair for repair in repairs if repair.action is Action.FREE_COPY)
    if unseen.may_reach(op):
        repairs = tuple(repair for repair in repairs if suits_any_caller(repair, op, operand))
    return repairs


def _is_own_expression(op: Op) -> bool:
    """Whether the operator's site is an expression whose value is its result, unlike `x += y` or `map(f, xs)`."""
    return isinstance(op.site.node, ast.expr) and all(use.site for use in op.operands)
