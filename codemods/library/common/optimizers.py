"""Making optimizers, and reading their learning rate."""

from __future__ import annotations

from typing import Any

import paddle


def make_optimizer(kind: Any, learning_rate: Any, *, parameters: Any = None, **options: Any) -> Any:
    """Make an optimizer. In a static graph the rate may be a variable, and parameters may be given by name."""
    if paddle.in_dynamic_mode():
        return kind(learning_rate, parameters=parameters, **options)
    # The constructor rejects both, so they are set afterwards.
    is_variable = hasattr(learning_rate, "block")
    optimizer = kind(1.0 if is_variable else learning_rate, **options)
    optimizer._parameter_list = parameters
    if is_variable:
        optimizer._learning_rate = learning_rate
        optimizer._learning_rate_map[paddle.static.default_main_program()] = learning_rate
    return optimizer


def last_learning_rate(optimizer: Any) -> float:
    """The rate of the optimizer's latest step; before any step, that of its first."""
    rate = optimizer._global_learning_rate()
    if rate is None:
        schedule = optimizer._learning_rate
        # Reading a schedule that counts its own steps would advance it; its `step()` only computes.
        rate = schedule.step() if hasattr(schedule, "step_num") else optimizer.get_lr()
    return float(rate.item() if paddle.is_tensor(rate) else rate)


def learning_rate_tensor(optimizer: Any) -> Any:
    """The optimizer's learning rate as a tensor of shape [1]; None until it has one."""
    rate = optimizer._global_learning_rate()
    if rate is None or len(rate.shape):
        return rate
    # In place where that is possible, so that `set_value` on the result still sets the optimizer's rate.
    return rate.reshape_([1]) if paddle.in_dynamic_mode() else rate.reshape([1])
