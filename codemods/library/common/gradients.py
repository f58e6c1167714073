"""Gradients as Paddle 1.x kept them."""

from __future__ import annotations

import weakref
from typing import Any

import paddle


def clear_before_each_gradient(parameter: paddle.Tensor) -> None:
    """Have the parameter drop its gradient whenever a new one is about to arrive."""
    reference = weakref.ref(parameter)  # A hook that held the parameter itself would keep it alive for ever.

    def clear(new_gradient: paddle.Tensor) -> None:
        alive = reference()
        if alive is not None:
            alive.clear_gradient(False)  # False frees the gradient, where True would fill it with zeros.

    was_frozen = parameter.stop_gradient
    parameter.stop_gradient = False  # A frozen parameter refuses hooks, but it may be thawed later.
    parameter.register_hook(clear)
    parameter.stop_gradient = was_frozen


def overwrite_gradients(parameters: Any) -> Any:
    """Make each `backward()` replace the gradients of these parameters, as Paddle 1.x did, instead of adding up."""
    if not paddle.in_dynamic_mode() or parameters is None:
        return parameters
    parameters = list(parameters)
    for parameter in parameters:
        if not getattr(parameter, "overwrites_gradient", False):
            clear_before_each_gradient(parameter)
            parameter.overwrites_gradient = True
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
