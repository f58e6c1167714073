"""Names outside fluid whose arguments changed after 2.x, as `tools/catalogue_changed_arguments.py` recorded them."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .context import Target
from .dialect import Dialect

_RECORDED_AS = {"2.0.2": "2.2.2", "2.5.2": "2.6.2"}


class ChangedArguments(NamedTuple):
    positional: list[str]
    """Its parameters in the source version."""
    in_place: int
    """So many of those are still where they were."""
    gone: list[str]
    defaults: dict[str, float]
    """The old ones, where they differ."""


def argument_changes(name: str, dialect: Dialect, target: Target) -> ChangedArguments | None:
    found = _recorded().get(f"{_RECORDED_AS.get(dialect.version, dialect.version)} {target} {name}")
    return ChangedArguments(**found) if found else None


@cache
def has_changed_arguments(dialect: Dialect) -> bool:
    release = _RECORDED_AS.get(dialect.version, dialect.version)
    return any(key.startswith(f"{release} ") for key in _recorded())


@cache
def last_names() -> frozenset[str]:
    return frozenset(key.rpartition(".")[2] for key in _recorded())


@cache
def method_names() -> frozenset[str]:
    return frozenset(key.rpartition(".")[2] for key in _recorded() if " paddle.Tensor." in key)


@cache
def _recorded() -> dict[str, Any]:
    changes: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return changes
