"""Replacements of stretches of a text, where an outer one supersedes those inside it."""

from bisect import bisect_left
from collections.abc import Iterator

Span = tuple[int, int]


class Splices:
    def __init__(self, text: str) -> None:
        self._text = text
        self._spans: list[Span] = []
        self._texts: list[str] = []

    def __iter__(self) -> Iterator[tuple[Span, str]]:
        return zip(self._spans, self._texts, strict=True)

    def replace(self, start: int, end: int, text: str) -> None:
        inside = self._inside(start, end)
        self._spans[inside] = [(start, end)]
        self._texts[inside] = [text]

    def render(self, start: int, end: int) -> str:
        """The text between two offsets, with the replacements made so far."""
        pieces: list[str] = []
        inside = self._inside(start, end)
        for (first, last), text in zip(self._spans[inside], self._texts[inside], strict=True):
            pieces += self._text[start:first], text
            start = last
        return "".join(pieces) + self._text[start:end]

    def spans_inside(self, start: int, end: int) -> list[Span]:
        return self._spans[self._inside(start, end)]

    def _inside(self, start: int, end: int) -> slice:
        return slice(bisect_left(self._spans, (start, 0)), bisect_left(self._spans, (end, 0)))
