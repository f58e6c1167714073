"""Examining a file, and turning what the rules find into plain records."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...analysis.flow import operators
from ...analysis.flow.entries import trace_of
from ...analysis.flow.flags import Assumptions, Flags
from ...analysis.flow.gradients import BackwardPass
from ...analysis.flow.graph import Mode, Op, Operand, Trace
from ...analysis.flow.relevance import may_use_paddle
from ...analysis.project import Project
from ..findings import finding_at
from . import safety, versions
from .callers import called_before, entry_of, has_unseen_callers, suits_any_caller
from .chains import chain_of
from .faults import Action, Fault, FunctionId, Place, Repair, span_of, stem_for
from .rule import Symptom
from .rules import WATCHED
from .sightings import Sighting, Sightings, find_symptoms

_MAY_DRIVE_TRAINING = re.compile(r"minimize|backward|__main__")


def find_faults(project: Project, path: Path, paddle: str | None) -> list[Fault]:
    """What running this file shows, also of the files that it calls. Pass the result through `merge_faults`."""
    module = project.module(path)
    releases = versions.releases_for(paddle)
    if not releases or not (may_use_paddle(module) or _MAY_DRIVE_TRAINING.search(module.text)):
        return []
    trace = trace_of(module)
    if not trace.uses_fluid and paddle is None:
        return []
    if trace.needs_1_7 and paddle is None:
        releases = [release for release in releases if not versions.includes("<1.7", release)]
    found = find_symptoms(trace, releases, is_named=paddle is not None)
    return [*(_fault(trace, sighting) for sighting in found.values()), *_sound_uses(trace, found)]


def _fault(trace: Trace, sighting: Sighting) -> Fault:
    rule, symptom, backward = sighting
    op, operand = symptom.op, symptom.operand
    repairs = _possible_repairs(trace, symptom)
    is_about_result = not operand or bool(repairs and repairs[0].action.changes_result)
    site = op.site
    if operand and operand.site and (operand.is_relayed or not is_about_result):
        site = operand.site
    if site.module is not op.site.module:
        repairs = tuple(repair for repair in repairs if not repair.action.changes_result)
    chain = chain_of(symptom, backward)
    return Fault(
        finding_at(*site, rule.name, symptom.message, fixable=bool(repairs), chain=chain, error=symptom.error),
        _place(op, operand),
        repairs,
        advice=symptom.advice,
        is_list=bool(operand and operand.is_in_list),
        stem=stem_for(op.name, operand.parameter if operand and not is_about_result else None),
        entry=entry_of(op),
        called=called_before(op),
    )


def _possible_repairs(trace: Trace, symptom: Symptom) -> tuple[Repair, ...]:
    """Those of the rule's repairs that can be written at this place, and harm no use of it that was not seen."""
    op, operand, repairs = symptom.op, symptom.operand, symptom.repairs
    if not (operand.site if operand else _is_own_expression(op)):
        return ()
    if op.site.node in trace.other_calls:  # The same line also calls other things, which only a copy cannot harm.
        repairs = tuple(repair for repair in repairs if repair.action is Action.FREE_COPY)
    if has_unseen_callers(trace, op):
        repairs = tuple(repair for repair in repairs if suits_any_caller(repair, op, operand))
    return repairs


def _is_own_expression(op: Op) -> bool:
    """Whether the operator's site is an expression whose value is its result, unlike `x += y` or `map(f, xs)`."""
    return isinstance(op.site.node, ast.expr) and all(use.site for use in op.operands)


def _sound_uses(trace: Trace, found: Sightings) -> Iterator[Fault]:
    """What each place tolerates where nothing is wrong with it, since another caller may want it changed."""
    faulty = {sighting.symptom.op.site.node for sighting in found.values()}
    ops = [op for op in trace.ops if op.site.node in faulty or (op.activation and _may_be_changed(op))]
    if not ops:
        return
    flags = Flags(trace, Assumptions(), before_1_7=False)
    passes = [BackwardPass(flags, backward) for backward in trace.backwards]
    trained = {op for backward in passes for op in backward.reached}
    built = trained | {op for backward in passes for op in backward.built}
    uses: dict[tuple[Place, FunctionId | None], list[tuple[Op, frozenset[Repair]]]] = defaultdict(list)
    for op in ops:
        entry = entry_of(op)
        if op not in found and (op.name == "cast" or op.name in operators.WITHOUT_GRADIENT or op.site.node in faulty):
            uses[_place(op, None), entry].append((op, safety.harmless_to_result(flags, op, is_trained=op in trained)))
        if op.name == "cast":
            continue
        for operand in op.inputs:
            if operand.site and operand not in found:
                harmless = safety.harmless_to_argument(flags, operand, is_trained=op in trained)
                uses[_place(op, operand), entry].append((op, harmless))
    for (place, entry), records in uses.items():
        yield Fault(
            finding_at(*records[0][0].site, "", ""),
            place,
            harmless=frozenset.intersection(*(harmless for _, harmless in records)),
            occurs=False,
            entry=entry,
            called=frozenset().union(*(called_before(op) for op, _ in records)),
            is_conclusive=any(op in built or op.mode is Mode.DYGRAPH for op, _ in records),
        )


def _may_be_changed(op: Op) -> bool:
    if op.name in WATCHED:
        return True
    # A loss that is called through a variable may be another loss for another caller.
    called = getattr(op.site.node, "func", None)
    return operators.is_loss(op.name) and op.name not in (getattr(called, "attr", None), getattr(called, "id", None))


def _place(op: Op, operand: Operand | None) -> Place:
    if operand and operand.site:
        return Place(operand.site.module.path, span_of(op.site.node), span_of(operand.site.node))
    return Place(op.site.module.path, span_of(op.site.node), span_of(op.site.node) if operand else None)
