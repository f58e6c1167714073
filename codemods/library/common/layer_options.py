"""Options of Paddle 1.x layers, added to modern layers without changing their class or their `state_dict`."""

from __future__ import annotations

from typing import Any

from .named_activation import activate_by_name


def with_activation(layer: Any, function: Any) -> Any:
    """The layer, which from now on applies this function to its output whenever it is called."""
    layer.register_forward_post_hook(lambda layer, inputs, output: function(output))
    return layer


def with_named_activation(layer: Any, act: str | None) -> Any:
    """The layer, with the activation that `act` names, if any."""
    return layer if act is None else with_activation(layer, lambda output: activate_by_name(output, act))


def with_output_size(layer: Any, size: Any) -> Any:
    """The transposed convolution, which from now on gives outputs of this size."""
    if size is not None:
        layer.register_forward_pre_hook(lambda layer, inputs: (*inputs, size))
    return layer


def with_padding_index(layer: Any, index: int | None) -> Any:
    """The embedding, giving zeros for this id. `padding_idx=` would also wipe that row, which tied layers read."""
    layer._padding_idx = None if index is None else index % layer.weight.shape[0]
    return layer


def with_one_axis(layer: Any) -> Any:
    """The loss layer, whose reduced result from now on has the shape [1]."""
    return with_activation(layer, lambda loss: loss if loss.shape else loss.reshape([1]))
