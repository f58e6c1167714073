"""Counting a migration's changes and places from the files as they are, before what was changed in memory."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from ..codemods.findings import Finding
from ..sources.changes import Change
from ..sources.paths import absolute
from ..sources.source import Position, source_from_bytes
from .results import MigrateResult, Use

Placed = TypeVar("Placed", Finding, Use)
_LINE_FIELDS = ("line", "end_line")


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
