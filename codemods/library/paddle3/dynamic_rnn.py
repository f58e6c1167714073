"""`DynamicRNN`. Each step gathers its rows straight from the LoD tensor."""

from __future__ import annotations

import contextlib
from typing import Any

import paddle

from ..common.step_blocks import RaggedSteps, longest_first
from .lod import (
    lengths_of,
    numbers_below,
    owners_for,
    rows_from,
    sizes_from,
    starts_for,
    steps_for,
    with_lengths,
    with_lod,
    without_lod,
)
from .lod_levels import lod_level
from .operations import declare_shape
from .step_loops import StepLoop


def first_rows(x: Any, count: Any) -> Any:
    """The rows of `x` before the one at `count`, a tensor of one element."""
    return declare_shape(paddle.slice(x, [0], [0], count), [-1, *x.shape[1:]])


class DynamicRNN(RaggedSteps):
    """Runs its `block` along LoD sequences. A step has a row for each sequence that has not ended."""

    def block(self) -> Any:
        return self.building(StepLoop())

    def step_input(self, x: Any, level: int = 0) -> Any:
        if level or lod_level(x) > 1:
            raise NotImplementedError("this DynamicRNN cannot step through sequences of sequences")
        with self.outside():
            lengths = lengths_of(x)
        if self.order is None:
            self.plan_steps(x, lengths)
        with self.outside():
            starts, plain = paddle.gather(starts_for(lengths), self.order), without_lod(x)
        return paddle.gather(plain, self.running_rows(starts) + self.loop.time)

    def plan_steps(self, ragged: Any, lengths: Any) -> None:
        with self.outside():
            self.ragged, self.lengths, self.order = ragged, lengths, longest_first(lengths)
            self.loop.step_count, self.batch_size = lengths.max(), paddle.shape(lengths)[0]
            self.ranks = numbers_below(self.batch_size)
            self.counts = (numbers_below(self.loop.step_count).unsqueeze(1) < lengths).astype("int64").sum(1)
        self.count = paddle.gather(self.counts, self.loop.time)

    def running_rows(self, x: Any) -> Any:
        return first_rows(x, self.count)

    def static_input(self, x: Any) -> Any:
        self.check_has_input()
        if lod_level(x) > 1:
            raise NotImplementedError("this DynamicRNN takes no static input with two LoD levels")
        if not lod_level(x):
            with self.outside():
                # The reshape fails if it has a LoD after all, which no input declares.
                checked = without_lod(x).reshape([self.batch_size] + [0] * (x.ndim - 1))
                ordered = declare_shape(paddle.gather(checked, self.order), [-1, *x.shape[1:]])
            return self.running_rows(ordered)
        with self.outside():
            own = lengths_of(x)
            lengths, starts = paddle.gather(own, self.order), paddle.gather(starts_for(own), self.order)
            ordered = paddle.gather(x, rows_from(starts, lengths))
        running = self.running_rows(lengths)
        return with_lengths(first_rows(ordered, running.sum(keepdim=True)), running)

    def step_result(self, output: Any) -> Any:
        """Padded, as the items of a tensor array must be alike. This fails unless each running sequence has one row."""
        with self.outside() if min(output.shape[1:], default=0) >= 0 else contextlib.nullcontext():
            blank = paddle.zeros([self.batch_size, *sizes_from(output, 1)], output.dtype)
        return declare_shape(paddle.scatter(blank, self.running_rows(self.ranks), output), [-1, *output.shape[1:]])

    def whole_result(self, collected: Any) -> Any:
        ranks = paddle.gather(paddle.argsort(self.order), owners_for(self.lengths))
        return with_lod(paddle.gather(collected, steps_for(self.lengths) * self.batch_size + ranks), self.ragged)
