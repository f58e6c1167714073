"""A collection that grows with the file, and is used whole on line after line, must not cost the square of its length.

Each such use is paid for from the run's spare items. Once those are spent, a long collection becomes an unknown one.
"""

from collections.abc import Collection

from . import relevance
from .graph import Tensor
from .state import Interpretation
from .values import AbstractValue, Choice, Items, Table, Unknown, all_within

LONGEST = 256
"""A collection up to this length is free to use, and a list that is built step by step grows no further."""


def charge(run: Interpretation, value: AbstractValue) -> None:
    """Pay for a use of all the value's members."""
    if isinstance(value, Choice):
        for _, option in value.options:
            charge(run, option)
    elif isinstance(value, Items) and not _is_affordable(run, value.values):
        drop(run, value.values)
        value.values, value.is_exact, value.sites = [Unknown(), Unknown()], False, None
    elif isinstance(value, Table) and not _is_affordable(run, value.entries):
        drop(run, [*value.entries, *value.entries.values()])
        value.entries.clear()
        value.entries[Unknown()], value.is_exact, value.sites = Unknown(), False, {}


def search(run: Interpretation, values: list[AbstractValue]) -> list[Tensor]:
    """The tensors that these values are or hold. Each collection on the way is paid for."""
    tensors = []
    for value in all_within(values):
        if isinstance(value, Tensor):
            tensors.append(value)
        else:
            charge(run, value)
    return tensors


def drop(run: Interpretation, values: Collection[AbstractValue]) -> None:
    """Stop following these values, which the program may go on to use in any way."""
    run.escape(values, blur=True)
    leaves = (value for value in all_within(values) if not isinstance(value, Items | Table | Choice))
    run.trace.has_gaps |= not all(map(relevance.is_data, leaves))


def _is_affordable(run: Interpretation, members: Collection[object]) -> bool:
    if len(members) <= LONGEST:
        return True
    run.spare_items -= len(members)
    return run.spare_items >= 0
