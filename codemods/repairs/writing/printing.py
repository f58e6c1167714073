"""Taking changed lines from libcst's print of a file, and the others from the file: libcst loses some whitespace."""

import ast
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ....analysis.program.module import Module
from ....sources.source_map import LineKind, Rendering
from ...editing.lines import first_line, served_lines
from ...editing.patches import Patch, apply_patches

_BELOW, _ABOVE, _IN_PLACE = range(3)


class _LineChange(NamedTuple):
    line: int
    order: int
    """Among the changes at one line."""
    old: int
    new: int
    """The numbers of lines before and after."""
    kind: LineKind
    serves: range = range(0)


class LineChanges:
    """Where the transformer has added or rewritten lines. Additions at one place are recorded from the top down."""

    def __init__(self) -> None:
        self._changes: list[_LineChange] = []

    def add_above(self, statement: ast.stmt, kind: LineKind, count: int, *, is_first: bool = False) -> None:
        order = _BELOW if is_first else _ABOVE
        self._changes.append(_LineChange(first_line(statement), order, 0, count, kind, served_lines(statement, kind)))

    def add_below(self, statement: ast.stmt, kind: LineKind, count: int) -> None:
        line = (statement.end_lineno or 0) + 1
        self._changes.append(_LineChange(line, _BELOW, 0, count, kind, served_lines(statement, kind)))

    def rewrite(self, node: ast.stmt | ast.expr, growth: int, also: Iterable[int] = ()) -> None:
        lines = [node.lineno, node.end_lineno or node.lineno, *also]
        old = max(lines) - min(lines) + 1
        self._changes.append(_LineChange(min(lines), _IN_PLACE, old, old + growth, LineKind.REWRITTEN))

    def in_order(self) -> list[_LineChange]:
        """Rewrites that share a line are joined."""
        joined: list[_LineChange] = []
        for change in sorted((each for each in self._changes if each.old or each.new), key=lambda each: each[:2]):
            last = joined[-1] if joined else None
            if last and change.line < last.line + last.old:
                old = max(last.old, change.line + change.old - last.line)
                joined[-1] = last._replace(old=old, new=old + last.new - last.old + change.new - change.old)
            else:
                joined.append(change)
        return joined


def print_changes(module: Module, before: Sequence[str], after: Sequence[str], changes: LineChanges) -> Rendering:
    """`before` and `after` are the lines that libcst prints."""
    patches, growth = [], 0
    for change in changes.in_order():
        start = change.line - 1
        lines = after[start + growth : start + growth + change.new]
        if change.kind is not LineKind.HELPER:
            near = range(start, start + change.old) or range(change.serves.start - 1, change.serves.start)
            lines = _with_own_margins(lines, {before[index]: module.lines[index] for index in near})
        offsets = module.line_offsets[start], module.line_offsets[start + change.old]
        text = "".join(f"{line}\n" for line in lines)
        patches.append(Patch(*offsets, text, change.kind, change.serves, ends_line_above=change.order == _BELOW))
        growth += change.new - change.old
    assert len(after) == len(before) + growth, "the transformer lost count of its lines"
    return apply_patches(module.text, patches)


def _with_own_margins(lines: Sequence[str], as_written: dict[str, str]) -> list[str]:
    """`as_written` gives the file's lines at this place by libcst's print of them."""
    printed, written = (line[: len(line) - len(line.lstrip())].lstrip("\f") for line in next(iter(as_written.items())))
    return [
        as_written.get(line) or (written + line.removeprefix(printed) if line.startswith(printed) else line)
        for line in lines
    ]
