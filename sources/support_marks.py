"""How a support module that `migrate` wrote is known: by its name, and by the first line of its docstring."""

import os
from pathlib import Path

STEM = "paddle_support"
TITLE = "What this project still needs of Paddle 1.x, for Paddle {}."
#: Release 0.1 wrote modules of this name and title, for Paddle 3 only.
RELEASED_STEM = "static_support"
_TARGETS = {TITLE.format("2.6"): "2.6", TITLE.format("3"): "3", "Static-graph support for Paddle 3.": "3"}
_ROOM_FOR_A_LICENCE = 4000


def is_support_name(name: str) -> bool:
    return name.startswith((STEM, RELEASED_STEM)) and name.isidentifier()


def support_target(path: Path) -> str | None:
    """The Paddle that a support module was written for; None for any other file."""
    if not (is_support_name(path.stem) and os.path.isfile(path)):
        return None
    try:
        with path.open("rb") as file:
            opening = file.read(_ROOM_FOR_A_LICENCE)
    except OSError:
        return None
    return next((target for title, target in _TARGETS.items() if title.encode() in opening), None)


def is_support_module(path: Path) -> bool:
    return support_target(path) is not None
