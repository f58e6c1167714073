"""Options of Paddle 1.x layers, added to modern layers without changing their class or their `state_dict`."""

from __future__ import annotations

import functools
from typing import Any

import paddle

from .named_activation import activate_by_name


def activation_hook(act: str, layer: Any, inputs: Any, output: paddle.Tensor) -> paddle.Tensor:
    """A forward hook that applies an activation."""
    return activate_by_name(output, act)


def with_activation(layer: Any, act: str | None) -> Any:
    """The layer, which from now on applies this activation to its output whenever it is called."""
    if act is not None:
        layer.register_forward_post_hook(functools.partial(activation_hook, act))
    return layer


def output_size_hook(size: Any, layer: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """A forward hook that passes `output_size`."""
    return (*inputs, size)


def with_output_size(layer: Any, size: Any) -> Any:
    """The transposed convolution, which from now on gives outputs of this size."""
    if size is not None:
        layer.register_forward_pre_hook(functools.partial(output_size_hook, size))
    return layer


def with_padding_index(layer: Any, index: int | None) -> Any:
    """The embedding, giving zeros for this id. `padding_idx=` would also wipe that row, which tied layers read."""
    layer._padding_idx = None if index is None else index % layer.weight.shape[0]
    return layer


def one_axis_hook(layer: Any, inputs: Any, output: paddle.Tensor) -> paddle.Tensor:
    """A forward hook that gives a scalar the shape [1]."""
    return output if output.shape else output.reshape([1])


def with_one_axis(layer: Any) -> Any:
    """The loss layer, whose reduced result from now on has the shape [1]."""
    layer.register_forward_post_hook(one_axis_hook)
    return layer
