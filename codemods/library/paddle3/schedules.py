"""Learning-rate schedules that are part of the graph: they step at each run, and resume from checkpoints."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle

from .counters import autoincreased_step_counter
from .parameters import global_var
from .training import training_only


def decay_step(begin: int = 0) -> Any:
    """The number of the training step, as a float. All schedules of a program share it."""
    with training_only():
        counter = autoincreased_step_counter("@LR_DECAY_COUNTER@", begin)
    return counter.astype("float32")


def stored_rate(rate: Any, name: str) -> Any:
    """Keep the rate in the variable that Paddle 1.x checkpoints have for it."""
    stored = global_var([1], 0.0, "float32", name)
    with training_only():
        paddle.assign(rate, stored)
    return stored


def decay_periods(decay_steps: float, staircase: bool) -> Any:
    """How many times `decay_steps` have passed."""
    periods = decay_step() / float(decay_steps)
    return paddle.floor(periods) if staircase else periods


def piecewise_decay(boundaries: Any, values: Any) -> Any:
    """`values[i]` until step `boundaries[i]`, and the last value after them all."""
    if len(values) != len(boundaries) + 1:
        raise ValueError("piecewise_decay needs one value more than boundaries")
    # The first boundary that still lies ahead chooses the value.
    is_past = decay_step() >= paddle.assign(np.array([*boundaries, np.inf], "float32"))
    index = paddle.argmin(is_past.astype("int64"), axis=0, keepdim=True)
    return stored_rate(paddle.gather(paddle.assign(np.array(values, "float32")), index), "learning_rate")


def noam_decay(d_model: float, warmup_steps: float, learning_rate: Any = 1.0) -> Any:
    """A linear warm-up, and then the inverse square root of the step."""
    step = decay_step(1)
    return learning_rate * d_model**-0.5 * paddle.minimum(step**-0.5, step * warmup_steps**-1.5)


def exponential_decay(learning_rate: Any, decay_steps: float, decay_rate: float, staircase: bool = False) -> Any:
    """The rate times `decay_rate` for every `decay_steps`."""
    return learning_rate * paddle.pow(paddle.full([1], decay_rate), decay_periods(decay_steps, staircase))


def natural_exp_decay(learning_rate: Any, decay_steps: float, decay_rate: float, staircase: bool = False) -> Any:
    """The rate times `exp(-decay_rate)` for every `decay_steps`."""
    return learning_rate * paddle.exp(-decay_rate * decay_periods(decay_steps, staircase))


def inverse_time_decay(learning_rate: Any, decay_steps: float, decay_rate: float, staircase: bool = False) -> Any:
    """The rate over a divisor that grows by `decay_rate` for every `decay_steps`."""
    return learning_rate / (1 + decay_rate * decay_periods(decay_steps, staircase))


def polynomial_decay(
    learning_rate: Any, decay_steps: float, end_learning_rate: float = 0.0001, power: float = 1.0, cycle: bool = False
) -> Any:
    """From the rate down to `end_learning_rate` in `decay_steps`; with `cycle`, in the next multiple of them."""
    step, length = decay_step(), paddle.full([1], float(decay_steps))
    if cycle:
        length = length * paddle.clip(paddle.ceil(step / length), min=1.0)
    remaining = 1 - paddle.minimum(step, length) / length
    return (learning_rate - end_learning_rate) * remaining**power + end_learning_rate


def cosine_decay(learning_rate: Any, step_each_epoch: float, epochs: float) -> Any:
    """Half a cosine wave over `epochs`, which moves once an epoch."""
    return learning_rate * 0.5 * (paddle.cos(decay_periods(step_each_epoch, staircase=True) * (math.pi / epochs)) + 1)


def linear_lr_warmup(learning_rate: Any, warmup_steps: float, start_lr: float, end_lr: float) -> Any:
    """From `start_lr` to `end_lr` in `warmup_steps`, and then `learning_rate`, whose own steps ran meanwhile."""
    step = decay_step()
    rising = start_lr + (float(end_lr) - float(start_lr)) * (step / max(float(warmup_steps), 1e-9))
    rate = paddle.where(step < float(warmup_steps), rising, paddle.zeros([1]) + learning_rate)
    return stored_rate(rate, "learning_rate_warmup")
