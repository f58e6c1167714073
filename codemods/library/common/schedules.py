"""Dygraph learning-rate schedules that move on by themselves, wherever the training loop is."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle


class RateTensor(paddle.Tensor):  # type: ignore[misc]
    """A learning rate of shape [1] that an optimizer can read as a float."""

    def __float__(self) -> float:
        return float(self.item())


def rate_tensor(rate: float) -> paddle.Tensor:
    """A schedule's rate as the tensor that Paddle 1.x gave."""
    return RateTensor(np.array(rate, "float32").reshape([1]))


class SelfSteppingSchedule(paddle.optimizer.lr.LRScheduler):  # type: ignore[misc]
    """A schedule that advances whenever the optimizer reads it. `step()` computes the rate for `step_num`."""

    def __init__(self, begin: int = 0, step: int = 1, dtype: str = "float32") -> None:
        # `LRScheduler.__init__` is not called: it would run `step()` before a subclass has set its attributes.
        self.step_num, self.step_size, self.dtype = begin, step, dtype

    def __call__(self) -> paddle.Tensor:
        rate = self.create_lr_var(self.step())
        self.step_num += self.step_size
        return rate

    def create_lr_var(self, lr: Any) -> paddle.Tensor:
        return RateTensor(np.array([lr.item() if paddle.is_tensor(lr) else lr], self.dtype))

    def state_keys(self) -> None:
        self._state_keys()

    def _state_keys(self) -> None:
        """What a checkpoint holds. Schedules written for Paddle 1.x override it under this name."""
        self.keys = ["step_num"]


class PiecewiseSchedule(SelfSteppingSchedule):
    """`values[i]` until step `boundaries[i]`, and the last value after them all."""

    def __init__(self, boundaries: Any, values: Any, begin: int = 0, step: int = 1, dtype: str = "float32") -> None:
        super().__init__(begin, step, dtype)
        self.boundaries, self.values = boundaries, list(values)

    def step(self) -> Any:
        for boundary, value in zip(self.boundaries, self.values):
            if self.step_num < boundary:
                return value
        return self.values[-1]


class NoamSchedule(SelfSteppingSchedule):
    """A linear warm-up, and then the inverse square root of the step."""

    def __init__(
        self,
        d_model: float,
        warmup_steps: float,
        begin: int = 1,
        step: int = 1,
        dtype: str = "float32",
        learning_rate: float = 1.0,
    ) -> None:
        super().__init__(begin, step, dtype)
        self.d_model, self.warmup_steps, self.learning_rate = d_model, warmup_steps, learning_rate

    def step(self) -> Any:
        factor = min(self.step_num**-0.5, self.step_num * self.warmup_steps**-1.5)
        return self.create_lr_var(self.learning_rate * self.d_model**-0.5 * factor)


class PeriodicSchedule(SelfSteppingSchedule):
    """A schedule that depends on how many times `decay_steps` have passed."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: float,
        decay_rate: float,
        staircase: bool = False,
        begin: int = 0,
        step: int = 1,
        dtype: str = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.decay_steps = learning_rate, decay_steps
        self.decay_rate, self.staircase = decay_rate, staircase

    def periods(self) -> float:
        return self.step_num // self.decay_steps if self.staircase else self.step_num / self.decay_steps


class ExponentialSchedule(PeriodicSchedule):
    """The rate times `decay_rate` for every `decay_steps`."""

    def step(self) -> Any:
        return self.create_lr_var(self.learning_rate * self.decay_rate ** self.periods())


class NaturalExpSchedule(PeriodicSchedule):
    """The rate times `exp(-decay_rate)` for every `decay_steps`."""

    def step(self) -> Any:
        return self.create_lr_var(self.learning_rate * math.exp(-self.decay_rate * self.periods()))


class InverseTimeSchedule(PeriodicSchedule):
    """The rate over a divisor that grows by `decay_rate` for every `decay_steps`."""

    def step(self) -> Any:
        return self.create_lr_var(self.learning_rate / (1 + self.decay_rate * self.periods()))


class PolynomialSchedule(SelfSteppingSchedule):
    """From the rate down to `end_learning_rate` in `decay_steps`; with `cycle`, in the next multiple of them."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: float,
        end_learning_rate: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        begin: int = 0,
        step: int = 1,
        dtype: str = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.end_learning_rate = learning_rate, end_learning_rate
        self.decay_steps, self.power, self.cycle = decay_steps, power, cycle

    def step(self) -> Any:
        length = self.decay_steps
        if self.cycle:
            length *= max(math.ceil(self.step_num / self.decay_steps), 1)
        remaining = 1 - min(self.step_num, length) / length
        return self.create_lr_var(
            (self.learning_rate - self.end_learning_rate) * remaining**self.power + self.end_learning_rate
        )


class CosineSchedule(SelfSteppingSchedule):
    """Half a cosine wave over `epochs`, which moves once an epoch."""

    def __init__(
        self,
        learning_rate: float,
        step_each_epoch: float,
        epochs: float,
        begin: int = 0,
        step: int = 1,
        dtype: str = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.step_each_epoch, self.epochs = learning_rate, step_each_epoch, epochs

    def step(self) -> Any:
        epoch = self.step_num // self.step_each_epoch
        return self.create_lr_var(self.learning_rate * 0.5 * (math.cos(epoch * math.pi / self.epochs) + 1))


class WarmupSchedule(SelfSteppingSchedule):
    """A linear warm-up, and then `learning_rate`. If that is a schedule, it also advances during the warm-up.

    As in Paddle 1.x's dygraph mode, the warm-up runs from zero to `end_lr - start_lr`.
    """

    def __init__(
        self,
        learning_rate: Any,
        warmup_steps: float,
        start_lr: float,
        end_lr: float,
        begin: int = 1,
        step: int = 1,
        dtype: str = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps
        self.slope = (end_lr - start_lr) / warmup_steps

    def step(self) -> Any:
        later = self.learning_rate() if callable(self.learning_rate) else self.learning_rate
        return self.slope * self.step_num if self.step_num < self.warmup_steps else later
