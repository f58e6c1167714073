"""The APIs and arguments that fluid gained after 1.6. Code that uses one does not run on the releases before it."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from .versions import SINCE_1_8

_PADDLE_2_HOMES = ("paddle.nn.", "paddle.optimizer.", "paddle.tensor.", "paddle.static.", "paddle.imperative.")


@cache
def _spans() -> dict[str, str]:
    added: dict[str, list[str]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return {use: span for span, uses in added.items() for use in uses}


def spans_needed(name: str, keywords: Iterable[str]) -> set[str]:
    """The versions that have this API, and each of these arguments of it, where that is not all."""
    if name.startswith(_PADDLE_2_HOMES):
        return {SINCE_1_8}
    spans = _spans()
    return {spans[use] for use in (name, *(f"{name}({keyword}=)" for keyword in keywords)) if use in spans}
