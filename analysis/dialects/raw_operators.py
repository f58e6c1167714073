"""The raw operators of real releases, as `tools/catalogue_operators.py` recorded them."""

import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def _recorded() -> dict[str, Any]:
    operators: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return operators


def attribute_names(operator: str) -> list[str]:
    """Those that 2.x took in pairs with their values. `scale_` is `scale`, in place."""
    names: str = _recorded()["attributes"].get(operator.removesuffix("_"), "")
    return names.split()


def argument_counts(operator: str, target: str) -> list[int] | None:
    """How many arguments the target's `_C_ops.NAME` takes: empty if that is not known, None if it lacks the name."""
    counts: str | None = _recorded()["arities"][target].get(operator)
    return None if counts is None else [int(count) for count in counts.split()]
