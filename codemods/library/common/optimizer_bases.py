"""Base classes for optimizers that were written as subclasses of fluid's."""

from __future__ import annotations

import functools
from typing import Any

import paddle

from .gradients import overwrite_gradients
from .optimizers import last_learning_rate, make_optimizer


@functools.cache
def optimizer_base(kind: Any, overwrites_gradients: bool = False) -> Any:
    """A subclass of the optimizer class `kind` that has fluid's arguments, and calls fluid's methods."""
    shared = "parameter_list regularization grad_clip name"
    orders = {
        "Adam": f"beta1 beta2 epsilon {shared} lazy_mode",
        "Adamax": f"beta1 beta2 epsilon {shared}",
        "Adagrad": f"epsilon {shared} initial_accumulator_value",
        "Momentum": "momentum parameter_list use_nesterov regularization grad_clip name",
        "RMSProp": f"rho epsilon momentum centered {shared}",
    }
    order = next((orders[each.__name__] for each in kind.__mro__ if each.__name__ in orders), shared).split()

    class FluidStyleOptimizer(kind):  # type: ignore[misc]
        def __init__(self, learning_rate: Any = 0.001, *args: Any, **options: Any) -> None:
            options = dict(**dict(zip(order, args)), **options)
            parameters, decay = options.pop("parameter_list", None), options.pop("regularization", None)
            if overwrites_gradients and paddle.in_dynamic_mode():
                parameters = overwrite_gradients(parameters)
            initialize = super().__init__

            def initialized(rate: Any, **settings: Any) -> Any:
                initialize(rate, **settings)
                return self

            make_optimizer(initialized, learning_rate, parameters=parameters, weight_decay=decay, **options)

        def minimize(
            self,
            loss: Any,
            startup_program: Any = None,
            parameter_list: Any = None,
            no_grad_set: Any = None,
            parameters: Any = None,
        ) -> Any:
            chosen = parameter_list or parameters or self._parameter_list
            with paddle.set_grad_enabled(not paddle.in_dynamic_mode()):
                pairs = self.backward(
                    loss, startup_program=startup_program, parameter_list=chosen, no_grad_set=no_grad_set
                )
                return self.apply_optimize(loss, startup_program=startup_program, params_grads=pairs), pairs

        def backward(
            self,
            loss: Any,
            startup_program: Any = None,
            parameter_list: Any = None,
            no_grad_set: Any = None,
            callbacks: Any = None,
            parameters: Any = None,
        ) -> Any:
            chosen = None if paddle.in_dynamic_mode() else parameter_list or parameters
            return super().backward(loss, startup_program, chosen, no_grad_set, callbacks)

        def apply_optimize(self, loss: Any, startup_program: Any, params_grads: Any) -> Any:
            return self._apply_optimize(loss, startup_program, params_grads)

        def current_step_lr(self) -> float:
            return last_learning_rate(self)

        def clear_gradients(self) -> None:
            self.clear_grad()

        def set_dict(self, state_dict: Any) -> None:
            self.set_state_dict(state_dict)

    return FluidStyleOptimizer
