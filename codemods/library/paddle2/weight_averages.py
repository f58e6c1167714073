"""Running averages of a static graph's parameters, on Paddle 2.6."""

from __future__ import annotations

from typing import Any

import paddle


class ScheduledMovingAverage(paddle.static.ExponentialMovingAverage):  # type: ignore[misc]
    """Paddle 1.x's moving average: `thres_steps` works, and `apply` keeps the bias correction in the averages."""

    def __init__(
        self, decay: float = 0.999, thres_steps: Any = None, name: str | None = None, keeps_correction: bool = True
    ) -> None:
        super().__init__(decay, thres_steps, name)
        if not keeps_correction:
            return
        block = self.apply_program.global_block()
        with paddle.static.program_guard(self.apply_program):
            # By now the program has put the corrected averages in place of the weights.
            for weight_name, average in self._ema_vars.items():
                paddle.assign(block.var(weight_name), block.var(average.name))

    def _get_ema_decay(self) -> Any:
        decay = paddle.static.create_global_var(
            [1], self._decay, "float32", persistable=True, name="scheduled_ema_decay_rate"
        )
        if self._thres_steps is not None:
            with paddle.static.default_main_program()._lr_schedule_guard():
                steps = self._thres_steps.astype("float32")
                paddle.assign(paddle.clip((steps + 1.0) / (steps + 10.0), max=self._decay), decay)
        return decay


def training_average(rate: float, **options: Any) -> Any:
    """`paddle.incubate.ModelAverage`, whose sums evaluation clones leave alone."""
    program = paddle.static.default_main_program()
    averaged = [weight for weight in program.all_parameters() if weight.do_model_average is not False]
    with program._optimized_guard([]):
        return paddle.incubate.ModelAverage(rate, averaged, **options)
