"""What each place tolerates where nothing is wrong with it, since another caller may want it changed."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from ...analysis.dialects import operators
from ...analysis.dialects.dialect import FLUID_1_8_5
from ...analysis.dialects.operators import Role
from ...analysis.flow.flags import Assumptions, Flags
from ...analysis.flow.gradients import Passes
from ...analysis.flow.graph import Op, Trace
from ..findings import finding_at
from . import safety
from .callers import called_before, entry_of
from .faults import Fault, FaultPlace, FunctionId, Repair, place_of
from .rules import WATCHED
from .run_rules import RuleMatches


def sound_uses(trace: Trace, found: RuleMatches) -> Iterator[Fault]:
    """One record for each place and entry, which covers all the times that the place ran."""
    faulty = {match.symptom.op.site.node for match in found.values()}
    ops = [op for op in trace.ops if op.site.node in faulty or (op.activation and _may_be_changed(op))]
    if not ops:
        return
    flags = Flags(trace, Assumptions(), FLUID_1_8_5)
    trained, built = _trained_and_built(flags)
    ops_at: dict[tuple[FaultPlace, FunctionId | None], list[Op]] = defaultdict(list)
    harmless_at: dict[tuple[FaultPlace, FunctionId | None], frozenset[Repair]] = {}

    def note(op: Op, place: FaultPlace, harmless: frozenset[Repair]) -> None:
        key = place, entry_of(op)
        ops_at[key].append(op)
        harmless_at[key] = _common(harmless, harmless_at.get(key, harmless))

    for op in ops:
        if op not in found and (op.name == "cast" or op.name in operators.WITHOUT_GRADIENT or op.site.node in faulty):
            note(op, place_of(op, None), safety.harmless_to_result(flags, op, is_trained=op in trained))
        if op.name == "cast":
            continue
        for operand in op.inputs:
            if operand.site and operand not in found:
                note(op, place_of(op, operand), safety.harmless_to_argument(flags, operand, is_trained=op in trained))
    for (place, entry), runs in ops_at.items():
        yield Fault(
            finding_at(*runs[0].site, "", ""),
            place,
            harmless=harmless_at[place, entry],
            occurs=False,
            entry=entry,
            called=tuple(dict.fromkeys(function for op in runs for function in called_before(op))),
            is_conclusive=any(op in built or op.mode == "dygraph" for op in runs),
        )


def _trained_and_built(flags: Flags) -> tuple[set[Op], set[Op]]:
    """The operators that may get a gradient, and those for which some release builds a backward op."""
    shared = Passes(flags)
    passes = shared.all()
    trained = {op for backward in passes for op in backward.reached}
    built = trained | {op for backward in passes for op in backward.built}
    # What was left out may lead anywhere, and a stop must never cut a real gradient.
    return trained | _behind_escapes(flags.trace) if shared.are_complete else set(flags.trace.ops), built


def _behind_escapes(trace: Trace) -> set[Op]:
    """The operators behind a tensor that went out of sight, and so may be part of any loss."""
    behind: set[Op] = set()
    for op in reversed(trace.ops):
        if op in behind or any(tensor.escapes for tensor in op.outputs):
            behind.add(op)
            behind.update(operand.tensor.op for operand in op.inputs if operand.role is not Role.NO_GRADIENT)
    return behind


@cache  # There are few such sets, and sharing them saves a long file much memory.
def _common(first: frozenset[Repair], second: frozenset[Repair]) -> frozenset[Repair]:
    return first & second


def _may_be_changed(op: Op) -> bool:
    if op.name in WATCHED:
        return True
    # A loss that is called through a variable may be another loss for another caller.
    called = getattr(op.site.node, "func", None)
    return operators.is_loss(op.name) and op.name not in (getattr(called, "attr", None), getattr(called, "id", None))
