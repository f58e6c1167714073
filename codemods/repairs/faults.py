"""Faults as plain data, and how the evidence from all files is weighed."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from ...analysis.flow.graph import Op, Operand
from ...analysis.program.scopes import end_position, position
from ..findings import Finding

Span = tuple[int, int, int, int]
"""The line and column at which a node starts, and those at which it ends."""
FunctionId = tuple[Path, int]
"""The file and line of a definition."""

_TELLING_PARAMETERS = ("index", "label", "rois", "grid")


class Action(Enum):
    STOP = auto()
    """Set `stop_gradient = True` on the argument itself."""
    STOP_COPY = auto()
    FREE = auto()
    """Set `stop_gradient = False` on the argument itself."""
    FREE_COPY = auto()
    STOP_RESULT = auto()
    STOP_BOOL_RESULT = auto()
    """Stop the result if it is a bool, which is decided as the program runs."""
    CAST_AFTER = auto()
    """Move the `cast` that makes the argument after the operator."""
    VIA_FLOAT = auto()
    """Cast the argument to float, and the result back."""
    FREE_RESULT = auto()
    ADD_UP_REPEATS = auto()
    """Give `gather` the argument `overwrite=False`."""
    USE_GLOBAL_STATS = auto()
    """In place of batch norm's `is_test`."""
    AS_PRODUCT = auto()
    """Write what `dropout` computes with `is_test`."""
    AS_LAYER_LIST = auto()
    MOVE_BELOW = auto()
    """Move the statement below the one at `place`."""
    ADD_BELOW = auto()
    """Put `code` below the statement at `place`."""

    @property
    def suits_every_caller(self) -> bool:
        """Its rule has seen to that, so no other use of the place has a say."""
        return self in _SUIT_EVERY_CALLER

    @property
    def changes_result(self) -> bool:
        """The others change only an argument."""
        return self not in (Action.STOP, Action.STOP_COPY, Action.FREE, Action.FREE_COPY)


_SUIT_EVERY_CALLER = (
    Action.FREE_RESULT,
    Action.ADD_UP_REPEATS,
    Action.USE_GLOBAL_STATS,
    Action.AS_PRODUCT,
    Action.AS_LAYER_LIST,
    Action.MOVE_BELOW,
    Action.ADD_BELOW,
)


class Repair(NamedTuple):
    action: Action
    dtype: str | None = None
    code: str = ""
    place: tuple[int, int] | None = None
    """The line and column of a statement in the same file."""


class FaultPlace(NamedTuple):
    """An operator's call, and one of its arguments unless the result is meant."""

    path: Path
    call: Span
    argument: Span | None


@dataclass(frozen=True, slots=True)
class Fault:
    """What one way of reaching a place shows. Until they are merged, some records only say that a use is sound."""

    finding: Finding
    place: FaultPlace
    repairs: tuple[Repair, ...] = ()
    """Those that would mend it, best first. After merging, the one to make."""
    harmless: frozenset[Repair] = frozenset()
    """Those that would change nothing for this use of the place."""
    occurs: bool = True
    advice: str = ""
    """What to do if it cannot be repaired."""
    is_list: bool = False
    """The argument is a list, and the repair is for each of its items."""
    stem: str = "tensor"
    """What to call a temporary that holds the argument or the result."""
    entry: FunctionId | None = None
    """The function that was examined without its callers, if this record rests on that."""
    called: tuple[FunctionId, ...] = ()
    """The functions whose calls led here."""
    is_conclusive: bool = True
    """False if this use never trains, and so says nothing of uses that do."""


def span_of(node: ast.AST) -> Span:
    return *position(node), *end_position(node)


def place_of(op: Op, operand: Operand | None) -> FaultPlace:
    if operand and operand.site:
        return FaultPlace(operand.site.module.path, span_of(op.site.node), span_of(operand.site.node))
    return FaultPlace(op.site.module.path, span_of(op.site.node), span_of(op.site.node) if operand else None)


def stem_for(operator: str, parameter: str | None) -> str:
    """A name for a temporary that holds this argument, or else the result."""
    if parameter is None:
        return "expanded" if operator == "expand" else f"{operator}_out"
    if parameter in _TELLING_PARAMETERS:
        return parameter
    if operator == "embedding":
        return "ids"
    return f"{operator}_input" if parameter == "x" else f"{operator}_{parameter}"


def merge_faults(faults: Iterable[Fault]) -> list[Fault]:
    """One fault for each faulty place, with a repair that suits all its callers if there is one."""
    by_place: dict[FaultPlace, list[Fault]] = defaultdict(list)
    for fault in faults:
        by_place[fault.place].append(fault)
    merged = (_merged(records) for records in by_place.values() if any(record.occurs for record in records))
    return sorted(filter(None, merged), key=_order)


def _merged(records: list[Fault]) -> Fault | None:
    seen_called = {function for record in records for function in record.called}
    seen_trained = {function for record in records if record.is_conclusive for function in record.called}
    # A function's real callers say more than the guess about what they might pass.
    records = [
        record
        for record in records
        if record.entry in record.called or record.entry not in (seen_trained if record.occurs else seen_called)
    ]
    faults = sorted((record for record in records if record.occurs), key=_order)
    if not faults:
        return None
    first = faults[0]
    for repair in first.repairs:
        concerned = faults if repair.action.suits_every_caller else records
        if all(repair in (record.repairs if record.occurs else record.harmless) for record in concerned):
            return replace(first, repairs=(repair,), finding=replace(first.finding, fixable=True))
    advice = first.advice
    if all(fault.repairs for fault in faults):
        advice = "Its callers need different things here, so give this caller its own copy of the code."
    finding = replace(first.finding, fixable=False, message=f"{first.finding.message}. {advice}".rstrip(". "))
    return replace(first, repairs=(), finding=finding, advice=advice)


def _order(fault: Fault) -> tuple[object, ...]:
    finding = fault.finding
    chain = [(str(step.path), step.line, step.message) for step in finding.chain]
    wording = finding.rule, finding.message, finding.error or "", chain
    return str(finding.path), finding.line, finding.column, fault.place.call, wording, repr(fault.repairs)
