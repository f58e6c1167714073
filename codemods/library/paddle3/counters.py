"""Counters of runs."""

from __future__ import annotations

from typing import Any

import paddle

from .operations import inserting_after
from .parameters import find_var, global_var

# Marks the increments that Paddle 1.x ran before it read from a started loader, and so even if that was empty.
PRECEDES_READING = "precedes_reading"


def mark_early_increments(program: Any) -> None:
    """Mark the increments that the program has so far, when a loader is added to it."""
    for op in program.global_block().ops:
        if op.name() == "pd_op.increment_" and op.operand_source(0).persistable:
            op.set_bool_attr(PRECEDES_READING, True)


def autoincreased_step_counter(counter_name: str | None = None, begin: int = 1, step: int = 1) -> Any:
    """A counter that starts at `begin - 1` and grows by `step` at the start of every run."""
    name = counter_name or "@STEP_COUNTER@"
    counter = find_var(paddle.static.default_main_program(), name)
    if counter is None:
        counter = global_var([1], begin - 1, "int64", name)
        with inserting_after(counter.get_defining_op()):
            paddle.increment(counter, step)
        counter.first_use().owner().set_bool_attr(PRECEDES_READING, True)
    return counter
