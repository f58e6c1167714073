"""Branches that are written as `with` blocks and hand out their results through `paddle.assign`."""

from __future__ import annotations

import contextlib
from typing import Any

import paddle

from .parameters import find_var, global_var


class Switch:
    """Runs the block of the first `case` whose condition holds, or else the `default` block."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.none_held: Any = None

    def __enter__(self) -> Switch:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def case(self, condition: Any) -> Any:
        if self.none_held is None:
            chosen, self.none_held = condition, paddle.logical_not(condition)
        else:
            chosen = paddle.logical_and(self.none_held, condition)
            self.none_held = paddle.logical_and(self.none_held, paddle.logical_not(condition))
        return self.block_if(chosen)

    def default(self) -> Any:
        if self.none_held is None:
            raise ValueError("a Switch needs a case before its default")
        return self.block_if(self.none_held)

    @contextlib.contextmanager
    def block_if(self, condition: Any) -> Any:
        branch = paddle.base.libpaddle.pir.build_if_op(condition)
        with branch.true_block():
            yield
            paddle.base.libpaddle.pir.cf_yield([])
        with branch.false_block():
            paddle.base.libpaddle.pir.cf_yield([])


def autoincreased_step_counter(counter_name: str | None = None, begin: int = 1, step: int = 1) -> Any:
    """A counter that starts at `begin - 1` and grows by `step` at the start of every run."""
    name, program = counter_name or "@STEP_COUNTER@", paddle.static.default_main_program()
    counter = find_var(program, name)
    if counter is None:
        counter = global_var([1], begin - 1, "int64", name)
        place = paddle.pir.get_current_insertion_point()
        paddle.pir.set_insertion_point_after(counter.get_defining_op())
        paddle.increment(counter, step)
        paddle.pir.set_insertion_point(place)
    return counter
