"""Where each line of a rewritten file comes from. Lines count from 1, in `Source.text` before and after."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from .lines import pair_lines


class LineKind(Enum):
    KEPT = "kept"
    REWRITTEN = "rewritten"
    #: A new statement that serves an old one, such as a temporary or a flag.
    INSERTED = "inserted"
    IMPORT = "import"
    #: A TODO, or a comment that lost its place inside an expression.
    COMMENT = "comment"
    #: A pasted helper, a wrapper, or any line of a support module.
    HELPER = "helper"


class Stretch(NamedTuple):
    """New lines of one kind. `old` is what they replace; for added lines, the statement that they serve, if any."""

    kind: LineKind
    new: range
    old: range = range(0)

    @property
    def replaces_old(self) -> bool:
        return self.kind in (LineKind.KEPT, LineKind.REWRITTEN)

    def old_part(self, new_line: int) -> range:
        return _same_place(new_line, self.new, self.old) if self.kind is LineKind.KEPT else self.old


@dataclass(frozen=True)
class SourceMap:
    #: In order. Each new line is in exactly one.
    stretches: tuple[Stretch, ...]

    @classmethod
    def of_support_module(cls, text: str) -> "SourceMap":
        return cls((Stretch(LineKind.HELPER, range(1, text.count("\n") + 1)),))

    @classmethod
    def joining(cls, stretches: Iterable[Stretch]) -> "SourceMap":
        """From stretches in order, of which some may be empty or continue the one before."""
        joined: list[Stretch] = []
        for each in (each for each in stretches if each.new):
            last = joined[-1] if joined else None
            if last and last.kind is each.kind is LineKind.KEPT and last.old.stop == each.old.start:
                joined[-1] = Stretch(each.kind, _through(last.new, each.new), _through(last.old, each.old))
            elif last and last.kind is each.kind and last.old == each.old:
                joined[-1] = last._replace(new=_through(last.new, each.new))
            else:
                joined.append(each)
        return cls(tuple(joined))

    @classmethod
    def by_comparing(cls, old: Sequence[str], new: Sequence[str]) -> "SourceMap":
        """Equal lines are kept, and whatever lies between them is rewritten."""
        stretches = []
        old_line = new_line = 1
        for old_index, new_index in [*pair_lines(old, new), (len(old), len(new))]:
            stretches.append(
                Stretch(LineKind.REWRITTEN, range(new_line, new_index + 1), range(old_line, old_index + 1))
            )
            old_line, new_line = old_index + 2, new_index + 2
            if new_index < len(new):
                stretches.append(Stretch(LineKind.KEPT, range(new_line - 1, new_line), range(old_line - 1, old_line)))
        return cls.joining(stretches)

    def then(self, later: "SourceMap") -> "SourceMap":
        """The map of this rewrite and one that was made to its result."""
        stretches = []
        for each in later.stretches:
            for line in each.new:
                earlier = [(self.stretch_at(middle), middle) for middle in each.old_part(line)]
                parts = [part for stretch, middle in earlier if stretch and (part := stretch.old_part(middle))]
                first = earlier[0][0] if earlier and each.replaces_old else None
                kind = first.kind if first and first.kind is not LineKind.KEPT else each.kind
                old = _through(parts[0], parts[-1]) if parts else range(0)
                stretches.append(Stretch(kind, range(line, line + 1), old))
        return SourceMap.joining(stretches)

    def kind(self, new_line: int) -> LineKind | None:
        """None beyond the end of the file."""
        stretch = self.stretch_at(new_line)
        return stretch.kind if stretch else None

    def old_lines(self, new_line: int) -> range:
        """The lines that became this one; none if it was added."""
        stretch = self.stretch_at(new_line)
        return stretch.old_part(new_line) if stretch and stretch.replaces_old else range(0)

    def new_lines(self, old_line: int) -> range:
        """The lines that this one became; none if it was removed."""
        index = bisect_right(self._replacing, old_line, key=lambda each: each.old.start) - 1
        if index < 0 or old_line not in (stretch := self._replacing[index]).old:
            return range(0)
        return _same_place(old_line, stretch.old, stretch.new) if stretch.kind is LineKind.KEPT else stretch.new

    def stretch_at(self, new_line: int) -> Stretch | None:
        index = bisect_right(self.stretches, new_line, key=lambda each: each.new.start) - 1
        return self.stretches[index] if index >= 0 and new_line in self.stretches[index].new else None

    def renumbered(self, lines: Iterable[int | None]) -> "SourceMap":
        """The map of a text made of these new lines, in order. None is a blank line that this map lacks."""
        moved = []
        for number, line in enumerate(lines, 1):
            stretch, place = self.stretch_at(line or 0), range(number, number + 1)
            old = stretch.old_part(line or 0) if stretch else range(0)
            moved.append(Stretch(stretch.kind if stretch else LineKind.INSERTED, place, old))
        return SourceMap.joining(moved)

    @cached_property
    def _replacing(self) -> list[Stretch]:
        return [each for each in self.stretches if each.replaces_old]


class Rendering(NamedTuple):
    """A file's new text, and where its lines come from."""

    text: str
    source_map: SourceMap


def _same_place(line: int, source: range, target: range) -> range:
    return target[line - source.start :][:1]


def _through(first: range, last: range) -> range:
    return range(first.start, last.stop)
