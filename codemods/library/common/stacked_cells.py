"""Stacks of the basic recurrent units, in one direction or in both."""

from __future__ import annotations

import copy
from typing import Any

import paddle
import paddle.nn.functional as F

from .cells import BasicGRUUnit, BasicLSTMUnit
from .rnn_loop import run_rnn


def with_name_suffix(attr: Any, suffix: str) -> Any:
    """A copy of a parameter attribute whose name, if it has one, ends in `suffix`."""
    attr = copy.copy(attr)
    if getattr(attr, "name", None):
        attr.name += suffix
    return attr


def step_through_stack(inputs: list[paddle.Tensor], states: Any, units: list[Any], dropout_prob: float | None) -> Any:
    """One time step of each unit, from the bottom up. `inputs` holds the step's input, and may hold its mask."""
    output = inputs[0]
    mask = inputs[1] if len(inputs) > 1 else None
    new_states = []
    for unit, old in zip(units, states):
        new = paddle.utils.flatten(unit(output, *old))
        if mask is not None:
            new = [after * mask + before * (1 - mask) for after, before in zip(new, old)]
        new_states.append(new)
        output = new[0]
        if dropout_prob:
            mode = "upscale_in_train" if isinstance(unit, BasicLSTMUnit) else "downscale_in_infer"
            output = F.dropout(output, dropout_prob, mode=mode)
    return output, new_states


def stacked_rnn(
    input: paddle.Tensor,
    starts: list[paddle.Tensor | None],
    hidden_size: int,
    num_layers: int,
    lengths: paddle.Tensor | None,
    dropout_prob: float | None,
    bidirectional: bool,
    batch_first: bool,
    param_attr: Any,
    bias_attr: Any,
    name: str,
    **unit_options: Any,
) -> tuple[paddle.Tensor, ...]:
    """A GRU if `starts` holds one state, an LSTM if two. Each direction is a stack of its own, joined at the top."""
    is_lstm = len(starts) == 2
    directions = 2 if bidirectional else 1

    def make_unit(layer: int, is_reverse: bool) -> Any:
        scope, side = (f"{name}_reverse", "bw") if is_reverse else (name, "fw")
        weight = with_name_suffix(param_attr, f"_{side}_w_{layer}")
        bias = with_name_suffix(bias_attr, f"_{side}_b_{layer}")
        if is_lstm and is_reverse and not getattr(bias, "name", None):
            bias = param_attr  # So it was in Paddle 1, and it decides the name and the initial value.
        unit_class = BasicLSTMUnit if is_lstm else BasicGRUUnit
        return unit_class(f"{scope}_layers_{layer}", hidden_size, weight, bias, **unit_options)

    def swap_axes(x: paddle.Tensor) -> paddle.Tensor:
        return x if batch_first else x.transpose([1, 0, 2])

    def first_state(start: paddle.Tensor | None, layer: int, direction: int) -> paddle.Tensor:
        if start is None:
            return paddle.zeros([paddle.shape(batch)[0], hidden_size], input.dtype)
        return start.reshape([num_layers, directions, -1, hidden_size])[layer, direction]

    batch = swap_axes(input)
    inputs = [batch]
    if lengths is not None:
        inputs.append(F.sequence_mask(lengths, paddle.shape(batch)[1:2].astype("int32"), input.dtype).unsqueeze(2))

    outputs, last_by_direction = [], []
    for direction in range(directions):
        is_reverse = direction == 1
        units = [make_unit(layer, is_reverse) for layer in range(num_layers)]
        states = [[first_state(start, layer, direction) for start in starts] for layer in range(num_layers)]
        output, last = run_rnn(
            step_through_stack, inputs, states, is_reverse=is_reverse, units=units, dropout_prob=dropout_prob
        )
        outputs.append(swap_axes(output))
        last_by_direction.append(last)
    last_by_unit = [last[layer] for layer in range(num_layers) for last in last_by_direction]
    last_states = [paddle.stack(list(states)) for states in zip(*last_by_unit)]
    return (paddle.concat(outputs, axis=2), *last_states)
