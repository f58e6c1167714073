"""Optimizers of Paddle 1.6, which had no list of parameters and trained every one that had a gradient."""

from __future__ import annotations

import gc
import weakref
from typing import Any

import paddle

from .gradients import overwrite_gradients
from .optimizers import make_optimizer


def enrol_parameter(parameter: Any) -> None:
    """Tie a parameter to the present dygraph guard, and make each `backward()` replace its gradient."""
    parameter.guard_tracer = weakref.ref(paddle.base.framework._dygraph_tracer())
    overwrite_gradients([parameter])


def parameters_of_guard() -> list[Any]:
    """Every parameter of the present dygraph guard, also those that no Layer holds. It is slow."""
    # Paddle no longer keeps such a list, so only the garbage collector knows them all.
    found = [each for each in gc.get_objects() if issubclass(type(each), paddle.base.framework.EagerParamBase)]
    for parameter in found:
        if not hasattr(parameter, "guard_tracer"):
            enrol_parameter(parameter)
    tracer = paddle.base.framework._dygraph_tracer()
    return sorted((each for each in found if each.guard_tracer() is tracer), key=lambda each: each.name)


class TrainsEveryParameter:
    """Makes an optimizer look for parameters at each step, since a layer may make its own on its first call."""

    _names_given: Any = None

    def _find_parameters(self) -> None:
        # Paddle draws one of these names for each parameter that it makes.
        names = paddle.base.unique_name.generator
        given = (names, names.ids.get("_eager_param_base"))
        if given != self._names_given or given[1] is None:
            self._names_given = given
            self._parameter_list = self._param_groups = parameters_of_guard()

    def backward(self, loss: Any, startup_program: Any = None, parameters: Any = None, *args: Any, **kw: Any) -> Any:
        if parameters is None:
            self._find_parameters()
        elif not parameters:
            return []
        return super().backward(loss, startup_program, parameters, *args, **kw)  # type: ignore[misc]

    def minimize(
        self,
        loss: Any,
        startup_program: Any = None,
        parameter_list: Any = None,
        no_grad_set: Any = None,
        grad_clip: Any = None,
        parameters: Any = None,
    ) -> Any:
        chosen = parameters if parameter_list is None else parameter_list
        with paddle.no_grad():
            pairs = self.backward(loss, startup_program, None if chosen is None else list(chosen))
            if grad_clip is not None:
                pairs = grad_clip(pairs)
            return self._apply_optimize(loss, startup_program, pairs), pairs  # type: ignore[attr-defined]

    def step(self) -> None:
        self._find_parameters()
        super().step()  # type: ignore[misc]

    def clear_grad(self, set_to_zero: bool = True) -> None:
        self._find_parameters()
        super().clear_grad(set_to_zero)  # type: ignore[misc]


class ForgetfulAdagrad(paddle.optimizer.Adagrad):  # type: ignore[misc]
    """Adagrad that in dygraph mode forgets its sum of squares before each step, as that of Paddle 1.6 did."""

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> Any:
        if paddle.in_dynamic_mode():
            self._get_accumulator(self._moment_acc_str, param_and_grad[0]).fill_(self.initial_accumulator_value)
        return super()._append_optimize_op(block, param_and_grad)


def optimizer_of_every_parameter(kind: Any, learning_rate: Any, **options: Any) -> Any:
    """Make an optimizer that trains all parameters, also those that are made after it."""
    if not paddle.in_dynamic_mode():
        return make_optimizer(kind, learning_rate, **options)
    # The keys of its state hold its name, which was by default that of its class in Paddle 1.6.
    rule = next(each.__name__ for each in kind.__mro__ if each.__module__.startswith("paddle."))
    default_name = (kind.__name__ if rule == "Optimizer" else rule) + "Optimizer"
    options["name"] = paddle.utils.unique_name.generate(options.get("name") or default_name)
    # The constructor insists on a parameter; the first step replaces this one.
    optimizer = type(kind.__name__, (TrainsEveryParameter, kind), {})(
        learning_rate, parameters=[paddle.zeros([1])], **options
    )
    optimizer._dtype = None
    return optimizer
