"""Making optimizers, and reading their learning rate."""

from __future__ import annotations

import weakref
from typing import Any

import paddle


def make_optimizer(kind: Any, learning_rate: Any, *, parameters: Any = None, **options: Any) -> Any:
    """Make an optimizer. In a static graph the rate may be a variable, and parameters may be given by name."""
    if paddle.in_dynamic_mode():
        return kind(learning_rate, parameters=parameters, **options)
    is_variable = hasattr(learning_rate, "block")
    optimizer = kind(1.0 if is_variable else learning_rate, **options)
    optimizer._parameter_list = parameters
    if is_variable:
        optimizer._learning_rate = learning_rate
        optimizer._learning_rate_map[paddle.static.default_main_program()] = learning_rate
    return optimizer


def overwrite_gradients(parameters: Any) -> Any:
    """Make each `backward()` replace the gradients of these parameters, as Paddle 1.x did, instead of adding up."""
    if not paddle.in_dynamic_mode() or parameters is None:
        return parameters
    parameters = list(parameters)
    for parameter in parameters:
        if not getattr(parameter, "overwrites_gradient", False):
            is_frozen, parameter.stop_gradient = parameter.stop_gradient, False
            owner: Any = weakref.ref(parameter)
            parameter.register_hook(lambda _, owner=owner: None if owner() is None else owner().clear_gradient(False))
            parameter.stop_gradient, parameter.overwrites_gradient = is_frozen, True
    return parameters


def fresh_gradient(tensor: paddle.Tensor) -> None:
    """Let the next `backward()` leave its gradient, and no earlier one, in this tensor."""
    if paddle.is_tensor(tensor) and not tensor.stop_gradient:
        tensor.clear_gradient()
        tensor.retain_grads()


def without_parameters(no_grad_set: Any) -> Any:
    """The set without its parameters: they change no gradient, and with them a second backward pass would fail."""
    names = {parameter.name for parameter in paddle.static.default_main_program().all_parameters()}
    return {each for each in no_grad_set or () if getattr(each, "name", each) not in names}


def last_learning_rate(optimizer: Any) -> float:
    """The rate of the optimizer's latest step; before any step, that of its first."""
    used, rate = optimizer._global_learning_rate(), optimizer._learning_rate
    if used is None:
        used = rate.step() if hasattr(rate, "step_num") else optimizer.get_lr()
    return float(used.item() if paddle.is_tensor(used) else used)


def learning_rate_tensor(optimizer: Any) -> Any:
    """The optimizer's learning rate as a tensor of shape [1]; None until it has one."""
    rate = optimizer._global_learning_rate()
    if rate is None or len(rate.shape):
        return rate
    return rate.reshape_([1]) if paddle.in_dynamic_mode() else rate.reshape([1])


class ScheduledMovingAverage(paddle.static.ExponentialMovingAverage):  # type: ignore[misc]
    """Paddle 1.x's moving average: `thres_steps` works, and `apply` keeps the bias correction in the averages."""

    def __init__(self, decay: float = 0.999, thres_steps: Any = None, name: str | None = None) -> None:
        super().__init__(decay, thres_steps, name)
        block = self.apply_program.global_block()
        with paddle.static.program_guard(self.apply_program):
            for weight_name, average in self._ema_vars.items():
                paddle.assign(block.var(weight_name), block.var(average.name))

    def _get_ema_decay(self) -> Any:
        decay = paddle.static.create_global_var([1], self._decay, "float32", True, name="scheduled_ema_decay_rate")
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


def without_option(value: Any, is_given: Any, option: str) -> Any:
    """The value, unless it was asked for with an option that Paddle no longer has."""
    if is_given:
        raise NotImplementedError(f"Paddle no longer has `{option}`")
    return value
