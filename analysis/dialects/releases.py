"""How the names of other releases differ from those of 1.8.5, as `tools/catalogue_releases.py` recorded them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

RECORDED = ("1.6.1", "1.8.5", "2.0.2", "2.2.2", "2.4.2", "2.5.2")
"""Oldest first."""


@cache
def recorded() -> dict[str, Any]:
    differences: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return differences


def changed_signature(release: str, name: str) -> str | None:
    """None where it is that of 1.8.5, or where the release lacks the name."""
    changed: str | None = recorded()["releases"].get(release, {}).get("signatures", {}).get(name)
    return changed


def lacks(release: str, name: str) -> bool:
    """For a public name of 1.8.5."""
    return name in _missing(release)


def successor(name: str, target: str) -> str | None:
    """Where the target has an internal of the same name that takes the arguments which this one took in 2.x."""
    found: str | None = recorded()["successors"][target].get(name)
    return found


def gone_part(name: str, target: str) -> str | None:
    """The start of a name outside fluid that some release had, if the target lacks it."""
    return _first_part_in(name, _gone(target))


def is_only_before_2(name: str) -> bool:
    return _first_part_in(name, _listed("only_before_2")) is not None


def is_only_in_beta(name: str) -> bool:
    return _first_part_in(name, _listed("only_in_beta")) is not None


def is_after_beta(name: str) -> bool:
    return _first_part_in(name, _listed("after_beta")) is not None


def is_since_2(name: str) -> bool:
    """Whether a name outside fluid is one that 1.x lacked."""
    is_member = name.startswith("paddle.") and not name.startswith("paddle.__")
    return is_member and name.split(".")[1] not in recorded()["before_2"]


def _first_part_in(name: str, names: frozenset[str]) -> str | None:
    parts = name.split(".")
    return next((start for count in range(2, len(parts) + 1) if (start := ".".join(parts[:count])) in names), None)


@cache
def _missing(release: str) -> frozenset[str]:
    return frozenset(recorded()["releases"].get(release, {}).get("missing", ()))


@cache
def _gone(target: str) -> frozenset[str]:
    return frozenset(recorded()["gone"][target]) | _listed("only_before_2")


@cache
def _listed(key: str) -> frozenset[str]:
    return frozenset(recorded()[key])
