"""Running the rules on a file's graph, and turning what they find into plain records."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...analysis.flow import operators
from ...analysis.flow.entries import trace_of
from ...analysis.flow.gradients import Assumptions, BackwardPass, Flags
from ...analysis.flow.graph import Backward, Mode, Op, Operand, Role, Site, Trace
from ...analysis.flow.relevance import may_use_paddle
from ...analysis.project import Project
from ...analysis.scopes import end_position, position
from ..findings import finding_at
from . import safety, versions
from .callers import callers_of, has_unseen_callers, suits_any_caller
from .chains import chain_of
from .faults import Action, Fault, FunctionId, Place, Repair, Span
from .rule import Flow, Rule, Symptom
from .rules import RULES, WATCHED

_MAY_DRIVE_TRAINING = re.compile(r"minimize|backward|__main__")
_MOST_ROUNDS = 6
_RESULT_ACTIONS = (Action.STOP_RESULT, Action.STOP_BOOL_RESULT, Action.CAST_AFTER, Action.VIA_FLOAT)
_TELLING_PARAMETERS = ("index", "label", "rois", "grid")
_Found = dict[Operand | Op, tuple[Rule, Symptom, BackwardPass]]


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
    flags = Flags(trace, Assumptions(), before_1_7=False)
    found = _symptoms(trace, releases, is_named=paddle is not None)
    faults = [_fault(trace, *record) for record in found.values()]
    return faults + list(_sound_uses(trace, flags, found))


def span_of(node: ast.AST) -> Span:
    return *position(node), *end_position(node)


def stem_for(operator: str, parameter: str | None) -> str:
    if parameter is None:
        return "expanded" if operator == "expand" else f"{operator}_out"
    if parameter in _TELLING_PARAMETERS:
        return parameter
    return "ids" if operator == "embedding" else f"{operator}_{'input' if parameter == 'x' else parameter}"


def _symptoms(trace: Trace, releases: list[str], *, is_named: bool) -> _Found:
    """A repair can expose or cause another fault, so the rules run again on the graph as it will be."""
    found: _Found = {}
    assumptions = Assumptions()
    forward_only = Backward(Site(trace.module, trace.module.tree), 0, [], is_seen=False)
    for _ in range(_MOST_ROUNDS):
        new: _Found = {}
        passes: dict[bool, list[BackwardPass]] = {}
        for release in releases:
            before_1_7 = versions.includes("<1.7", release)
            if before_1_7 not in passes:
                flags = Flags(trace, assumptions, before_1_7=before_1_7)
                passes[before_1_7] = [BackwardPass(flags, backward) for backward in (forward_only, *trace.backwards)]
            for backward in passes[before_1_7]:
                flow = Flow(backward, release, is_named)
                for rule in RULES.values():
                    for symptom in rule.find(flow) if flow.on(rule.paddle) else ():
                        key = symptom.operand or symptom.op
                        # An earlier repair can turn a fault into another at the same place.
                        if key not in found or (found[key][1].error != symptom.error and symptom.repairs):
                            new.setdefault(key, (rule, symptom, backward))
            if any(symptom.repairs for _, symptom, _ in new.values()):
                break  # These repairs may well serve the older releases too.
        found |= new
        repairable = [symptom for _, symptom, _ in new.values() if symptom.repairs]
        if not repairable:
            break
        assumptions = _after(assumptions, repairable)
    return found


def _after(earlier: Assumptions, symptoms: list[Symptom]) -> Assumptions:
    assumptions = Assumptions(dict(earlier.operands), dict(earlier.tensors))
    for symptom in symptoms:
        action, dtype = symptom.repairs[0]
        if action is Action.STOP_RESULT or dtype == "bool":
            assumptions.tensors[symptom.op.outputs[0]] = True
        elif symptom.operand and action not in _RESULT_ACTIONS:
            assumptions.operands[symptom.operand] = action in (Action.STOP, Action.STOP_COPY)
    return assumptions


def _fault(trace: Trace, rule: Rule, symptom: Symptom, backward: BackwardPass) -> Fault:
    op, operand, repairs = symptom.op, symptom.operand, symptom.repairs
    if (operand and not operand.site) or not _is_own_expression(op, operand):
        repairs = ()
    elif op.site.node in trace.other_calls:  # The same line also calls other things, which only a copy cannot harm.
        repairs = tuple(repair for repair in repairs if repair.action is Action.FREE_COPY)
    if has_unseen_callers(trace, op):
        repairs = tuple(repair for repair in repairs if suits_any_caller(repair, op, operand))
    is_about_result = not operand or bool(repairs and repairs[0].action in _RESULT_ACTIONS)
    site = op.site if not operand or not operand.site or (is_about_result and not operand.is_relayed) else operand.site
    if site.module is not op.site.module:
        repairs = tuple(repair for repair in repairs if repair.action not in _RESULT_ACTIONS)
    chain = chain_of(symptom, backward)
    finding = finding_at(*site, rule.name, symptom.message, fixable=bool(repairs), chain=chain, error=symptom.error)
    entry, called = callers_of(op)
    return Fault(
        finding,
        _place(op, operand),
        repairs,
        advice=symptom.advice,
        is_list=bool(operand and operand.is_in_list),
        stem=stem_for(op.name, operand.parameter if operand and not is_about_result else None),
        entry=entry,
        called=called,
    )


def _is_own_expression(op: Op, operand: Operand | None) -> bool:
    """Whether the operator's site is an expression whose value is its result, unlike `x += y` or `map(f, xs)`."""
    return operand is not None or (isinstance(op.site.node, ast.expr) and all(use.site for use in op.operands))


def _sound_uses(trace: Trace, flags: Flags, found: _Found) -> Iterator[Fault]:
    """What each place tolerates where nothing is wrong with it, since another caller may want it changed."""
    faulty = {symptom.op.site.node for _, symptom, _ in found.values()}
    ops = [op for op in trace.ops if op.site.node in faulty or (op.activation and _may_be_changed(op))]
    if not ops:
        return
    passes = [BackwardPass(flags, backward) for backward in trace.backwards]
    trained = {op for backward in passes for op in backward.reached}
    built = trained | {op for backward in passes for op in backward.built}
    uses: dict[tuple[Place, FunctionId | None], list[tuple[Op, frozenset[Repair]]]] = defaultdict(list)
    for op in ops:
        entry = callers_of(op)[0]
        if op not in found and (op.name == "cast" or op.name in operators.WITHOUT_GRADIENT or op.site.node in faulty):
            uses[_place(op, None), entry].append((op, safety.harmless_to_result(flags, op, is_trained=op in trained)))
        for operand in op.operands if op.name != "cast" else ():
            if operand.site and operand.role is not Role.SETTING and operand not in found:
                harmless = safety.harmless_to_argument(flags, operand, is_trained=op in trained)
                uses[_place(op, operand), entry].append((op, harmless))
    for (place, entry), records in uses.items():
        yield Fault(
            finding_at(*records[0][0].site, "", ""),
            place,
            harmless=frozenset.intersection(*(harmless for _, harmless in records)),
            occurs=False,
            entry=entry,
            called=frozenset().union(*(callers_of(op)[1] for op, _ in records)),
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
