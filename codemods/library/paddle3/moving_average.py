"""Moving averages of a static graph's parameters."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import numpy as np
import paddle

from .counters import autoincreased_step_counter
from .parameters import all_parameters, global_var
from .training import training_only


def averaged_parameters() -> list[Any]:
    """The main program's parameters, but for those made with `do_model_average=False`."""
    parameters = all_parameters(paddle.static.default_main_program())
    return [weight for weight in parameters if getattr(weight, "do_model_average", True) is not False]


class ExponentialMovingAverage:
    """Averages the parameters at each run after `update()`; inside `apply()` the averages take their place."""

    def __init__(
        self, decay: float = 0.999, thres_steps: Any = None, name: str | None = None, keeps_correction: bool = True
    ) -> None:
        self.keeps_correction = keeps_correction
        self.decay = global_var([1], decay, "float32", "scheduled_ema_decay_rate")
        if thres_steps is not None:
            with training_only():
                steps = thres_steps.astype("float32")
                paddle.assign(paddle.clip((steps + 1.0) / (steps + 10.0), max=decay), self.decay)
        self.originals: dict[str, Any] = {}
        self.averages = []
        for weight in averaged_parameters():
            average_name = paddle.utils.unique_name.generate(f"{name or ''}{weight.name}_ema")
            self.averages.append((weight, global_var(weight.shape, 0.0, weight.dtype, average_name), average_name))

    def update(self) -> None:
        autoincreased_step_counter("@EMA_STEP_COUNTER@")
        with training_only():
            for weight, average, _ in self.averages:
                paddle.assign(average * self.decay + weight * (1 - self.decay), average)

    def apply_program(self, executor: Any) -> None:
        """A program in Paddle 1.x. `Executor.run` takes this method, and `restore_program`, in its place."""
        steps = self._read("@EMA_STEP_COUNTER@").item()
        decay = self._read("scheduled_ema_decay_rate").item()
        bias_correction = 1 - decay**steps if steps else 1
        for weight, _, average_name in self.averages:
            self.originals[weight.name] = self._read(weight.name)
            corrected = self._read(average_name) / bias_correction
            self._stored(weight.name).set(corrected, executor.place)
            if self.keeps_correction:  # As Paddle 1.x did.
                self._stored(average_name).set(corrected, executor.place)

    def restore_program(self, executor: Any) -> None:
        self.restore(executor)

    @contextlib.contextmanager
    def apply(self, executor: Any, need_restore: bool = True) -> Iterator[None]:
        self.apply_program(executor)
        try:
            yield
        finally:
            if need_restore:
                self.restore(executor)

    def restore(self, executor: Any) -> None:
        for name, values in self.originals.items():
            self._stored(name).set(values, executor.place)

    def _stored(self, name: str) -> Any:
        return paddle.static.global_scope().find_var(name).get_tensor()

    def _read(self, name: str) -> Any:
        return np.array(self._stored(name))


def model_average(rate: float, **options: Any) -> Any:
    """`paddle.incubate.ModelAverage`, whose sums evaluation clones leave alone."""
    with training_only():
        return paddle.incubate.ModelAverage(rate, averaged_parameters(), **options)
