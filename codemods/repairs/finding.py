"""Examining a file, and turning what the rules find into plain records."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...analysis.dialects.dialect import FLUID_1_8_3, dialects_to_check
from ...analysis.flow.entries import trace_of
from ...analysis.flow.fragments import USUAL_IMPORTS
from ...analysis.flow.graph import Op, Trace
from ...analysis.flow.relevance import may_use_paddle
from ...analysis.program.project import Project
from ...analysis.program.source_version import source_version
from ..findings import finding_at
from .callers import UnseenCallers, called_before, entry_of, followed_calls, suits_any_caller
from .chains import chain_of
from .doubts import NOT_REACHED, doubt_about
from .faults import Action, Fault, FaultPlace, FunctionId, Repair, merge_faults, place_of, span_of, stem_for
from .rule import Symptom
from .rules.dygraph_grad import dygraph_grad
from .run_rules import RuleMatch, find_symptoms, find_symptoms_of
from .sound_uses import sound_uses

_MAY_DRIVE_TRAINING = re.compile(r"minimize|backward|__main__")
ASSUMED_IMPORT = "assumed-import"


@dataclass(frozen=True)
class Examination:
    """What running one file shows, also of the files that it calls."""

    faults: list[Fault] = field(default_factory=list)
    notes: list[Fault] = field(default_factory=list)
    """Faults that probably never show, and what was assumed. None has a repair."""
    called: frozenset[FunctionId] = frozenset()
    """If the file is a program that trains or runs a graph, the functions that it was seen to call."""
    trains: bool = False


def may_drive_training(text: str) -> bool:
    return bool(_MAY_DRIVE_TRAINING.search(text))


def examine(project: Project, path: Path, paddle: str | None) -> Examination:
    module = project.module(path)
    dialects = dialects_to_check(paddle)
    if not dialects or not (may_use_paddle(module) or may_drive_training(module.text)):
        return Examination()
    trace = trace_of(module)
    if not trace.uses_fluid and paddle is None:
        return Examination()
    if paddle is None:
        dialects = [dialect for dialect in dialects if all(map(dialect.is_within, trace.spans_needed))]
    found = find_symptoms(trace, dialects, is_named=paddle is not None)
    unseen = UnseenCallers(trace)
    faults, notes = [], list(_assumed_imports(trace))
    source = source_version(module) if found and paddle is None else None
    for match in found.values():
        fault = _fault(trace, unseen, match)
        if source and source.dialect.has_modern_names and not source.may_be_beta:
            why = f"That holds for 1.x, and this code seems to be for {source.dialect.version}: {source.reason}"
            notes.append(_as_note(fault, f"{fault.finding.message}. {why}"))
        elif doubt := doubt_about(trace, unseen, match):
            notes.append(_if_trained(fault, doubt))
        else:
            faults.append(fault)
    if paddle is None and any(backward.api == "grad" for backward in trace.backwards):
        for match in find_symptoms_of(dygraph_grad, trace, FLUID_1_8_3):
            fault = _fault(trace, unseen, match)
            notes.append(_as_note(fault, f"{fault.finding.message}; no version is pinned, so avoid that one"))
    # The rounds of a loop mostly give equal records.
    return Examination(
        faults=[*dict.fromkeys(faults), *sound_uses(trace, found)],
        notes=list(dict.fromkeys(notes)),
        called=followed_calls(trace) if trace.trains or trace.executes else frozenset(),
        trains=trace.trains,
    )


def weigh(examinations: Collection[Examination]) -> tuple[list[Fault], list[Fault]]:
    """The faults and the notes that hold when all these files are considered together, one for each place."""
    called = {function for each in examinations for function in each.called}
    trained = {path for each in examinations if each.trains for path, _ in each.called}

    def has_real_callers(fault: Fault) -> bool:
        """Whether it rests on a guess about the callers of a function, whose real callers did not show it."""
        return fault.entry in called and fault.entry not in fault.called

    faults, notes = [], [note for each in examinations for note in each.notes if not has_real_callers(note)]
    for fault in merge_faults([fault for each in examinations for fault in each.faults]):
        if fault.entry and has_real_callers(fault) and fault.entry[0] in trained:
            notes.append(_if_trained(fault, NOT_REACHED))
        else:
            faults.append(fault)
    faulty = {fault.place for fault in faults}
    by_place = {note.place: note for note in sorted(notes, key=lambda note: repr(note.finding), reverse=True)}
    return faults, [note for place, note in by_place.items() if place not in faulty]


def _assumed_imports(trace: Trace) -> Iterator[Fault]:
    for name, site in trace.assumed_imports.items():
        message = f"`{name}` is not imported, so the file was checked as if it had `{USUAL_IMPORTS[name]}`"
        yield Fault(finding_at(*site, ASSUMED_IMPORT, message), FaultPlace(site.module.path, span_of(site.node), None))


def _if_trained(fault: Fault, doubt: str) -> Fault:
    return _as_note(fault, f"{doubt}; if it is trained, {fault.finding.message}")


def _as_note(fault: Fault, message: str) -> Fault:
    return replace(fault, finding=replace(fault.finding, message=message, fixable=False), repairs=())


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
