"""Where values stand in JSON text, so that one can be replaced and every other byte kept."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_DECODER = json.JSONDecoder()
_FILLER = re.compile(r"[\s,:]*")


class Span(NamedTuple):
    start: int
    end: int


def elements(document: str, start: int) -> Iterator[Span]:
    """The items of the array at `start` of valid JSON; of an object, its keys and values in turn."""
    position = _skip(document, _skip(document, start) + 1)
    while document[position] not in "]}":
        _, end = _DECODER.raw_decode(document, position)
        yield Span(position, end)
        position = _skip(document, end)


def member(document: str, start: int, key: str) -> Span:
    """The value of `key` in the object at `start`."""
    spans = list(elements(document, start))
    keys = [json.loads(document[span.start : span.end]) for span in spans[::2]]
    return dict(zip(keys, spans[1::2], strict=True))[key]


def _skip(document: str, position: int) -> int:
    found = _FILLER.match(document, position)
    return found.end() if found else position
