"""Putting patches into a text, and recording where each new line comes from."""

from collections.abc import Iterable
from typing import NamedTuple

from ...sources.source_map import LineKind, Rendering, SourceMap, Stretch


class Patch(NamedTuple):
    """Any kind but REWRITTEN adds whole lines at the start of a line."""

    start: int
    end: int
    text: str
    kind: LineKind = LineKind.REWRITTEN
    #: The old lines of the statement that added lines serve.
    serves: range = range(0)
    #: At one offset, what follows a statement must come before what precedes the next.
    ends_line_above: bool = False


def apply_patches(text: str, patches: Iterable[Patch]) -> Rendering:
    writer, done = _Writer(), 0
    for patch in sorted(patches, key=lambda patch: (patch.start, not patch.ends_line_above, patch.end)):
        writer.keep(text[done : patch.start])
        if patch.kind is LineKind.REWRITTEN:
            writer.replace(text[max(done, patch.start) : patch.end], patch.text)
        elif patch.text:
            writer.add(patch)
        done = max(done, patch.end)
    writer.keep(text[done:])
    return Rendering("".join(writer.pieces), SourceMap.joining(writer.stretches))


class _Writer:
    """Closes a stretch wherever the old text and the new one both end a line."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.stretches: list[Stretch] = []
        self._old_line = self._new_line = 1
        self._old: list[str] = []
        self._new: list[str] = []

    def keep(self, text: str) -> None:
        first, last = text.find("\n") + 1, text.rfind("\n") + 1
        for piece in (text[:first], text[first:last], text[last:]):
            self.replace(piece, piece)

    def replace(self, old: str, new: str) -> None:
        self._old += [old] if old else []
        self._new += [new] if new else []
        if self._old and all(not side or side[-1].endswith("\n") for side in (self._old, self._new)):
            old, new = "".join(self._old), "".join(self._new)
            self._old, self._new = [], []
            start, self._old_line = self._old_line, self._old_line + old.count("\n")
            self._write(LineKind.KEPT if old == new else LineKind.REWRITTEN, new, range(start, self._old_line))

    def add(self, patch: Patch) -> None:
        if self._old or self._new:  # A replacement that reaches over this place has not ended yet.
            self.replace("", patch.text)
        else:
            self._write(patch.kind, patch.text, patch.serves)

    def _write(self, kind: LineKind, text: str, old: range) -> None:
        start, self._new_line = self._new_line, self._new_line + text.count("\n")
        self.pieces.append(text)
        self.stretches.append(Stretch(kind, range(start, self._new_line), old))
