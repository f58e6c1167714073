"""Migrating a program whose backward pass fails on fluid, so that there is no original to compare with."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from ..codemods.findings import Finding
from ..codemods.migrations import NOTE_RULE
from ..codemods.repairs import RULES
from ..sources.changes import Change
from ..sources.paths import absolute
from ..sources.source import Position, source_from_bytes
from ..verify.options import VerifyOptions
from ..verify.verdict import Outcome, Verdict
from .batch import Batch
from .delivering import may_write
from .fixing import fix_batch
from .locations import in_reading_order
from .results import FixResult, MigrateResult, Use

Placed = TypeVar("Placed", Finding, Use)
_LINE_FIELDS = ("line", "end_line")


def repairs_to_try(batch: Batch, options: VerifyOptions, verdict: Verdict) -> FixResult | None:
    """The safe repairs, if a fault of the original may be why its migration was not proved."""
    if verdict.kind == "imports":  # No backward pass ran.
        return None
    original = verdict.runs[0] if verdict.runs else None
    if original and original.failure and verdict.outcome is Outcome.COULD_NOT_VERIFY:
        batch.on_message("The original fails; looking for backward faults to repair in memory")
        fixed = fix_batch(batch, original.paddle, frozenset(RULES), options, write=False)
    elif verdict.outcome is Outcome.FAILED:  # The fault of an older Paddle leaves its mark in the graph of this one.
        fixed = fix_batch(batch, None, frozenset(RULES), None, write=False)
    else:
        return None
    return fixed if any(finding.fixable for finding in fixed.findings) and may_write(fixed) else None


def from_the_original(migrated: MigrateResult, fixed: FixResult) -> MigrateResult:
    """The result of migrating the repaired files, with its changes and places counted from the files as they are."""
    result = counted_from_before(migrated, fixed.changes)
    told = [
        replace(each, rule=NOTE_RULE, message=f"{each.rule}: {each.message}. It is repaired too.", fixable=False)
        for each in fixed.findings
        if each.fixable
    ]
    return replace(
        result,
        findings=in_reading_order([*result.findings, *fixed.left]),
        notes=in_reading_order([*result.notes, *told]),
    )


def counted_from_before(migrated: MigrateResult, earlier: Iterable[Change]) -> MigrateResult:
    """With the changes that were made in memory before the migration, and with places as they were before those."""
    repairs = {absolute(change.path): change for change in earlier}
    changes = {**repairs, **{absolute(change.path): change for change in migrated.changes}}
    lines = {path: _old_positions(change) for path, change in repairs.items()}

    def placed(items: Iterable[Placed]) -> tuple[Placed, ...]:
        return tuple(_moved(item, lines.get(absolute(item.path), {})) for item in items)

    return replace(
        migrated,
        findings=placed(migrated.findings),
        notes=placed(migrated.notes),
        uses=placed(migrated.uses),
        changes=tuple(
            replace(change, before=repairs[path].before) if path in repairs else change
            for path, change in changes.items()
        ),
    )


def _old_positions(repair: Change) -> dict[Position, Position]:
    """For each line of the repaired file, the one that it was or that it serves."""
    assert repair.source_map and repair.before is not None
    old, new = (source_from_bytes(repair.path, data) for data in (repair.before, repair.after))
    return {
        new.locate(line): old.locate(stretch.old[index if len(stretch.old) == len(stretch.new) else 0])
        for stretch in repair.source_map.stretches
        for index, line in enumerate(stretch.new)
        if stretch.old
    }


def _moved(item: Placed, old_positions: dict[Position, Position]) -> Placed:
    cell, line = old_positions.get(Position(item.cell, item.line), (item.cell, item.line))
    lines: dict[str, Any] = {key: getattr(item, key) + line - item.line for key in _LINE_FIELDS if hasattr(item, key)}
    return replace(item, cell=cell, **lines)
