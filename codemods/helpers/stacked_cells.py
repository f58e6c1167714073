"""Stacks of the basic recurrent units, in one direction or in both."""

from __future__ import annotations

import copy
from typing import Any

import paddle
import paddle.nn.functional as F

from .cells import BasicGRUUnit, BasicLSTMUnit
from .rnn_loop import run_rnn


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
    is_lstm, directions = len(starts) == 2, 2 if bidirectional else 1

    def suffixed(attr: Any, suffix: str) -> Any:
        attr = copy.copy(attr)
        if getattr(attr, "name", None):
            attr.name += suffix
        return attr

    def make_unit(layer: int, is_back: bool) -> Any:
        side = "bw" if is_back else "fw"
        bias = suffixed(bias_attr, f"_{side}_b_{layer}")
        if is_lstm and is_back and not getattr(bias, "name", None):
            bias = param_attr  # So it was in Paddle 1, and it decides the name and the initial value.
        return (BasicLSTMUnit if is_lstm else BasicGRUUnit)(
            f"{name}{'_reverse' if is_back else ''}_layers_{layer}",
            hidden_size,
            suffixed(param_attr, f"_{side}_w_{layer}"),
            bias,
            **unit_options,
        )

    def step(inputs: list[paddle.Tensor], states: Any, units: list[Any]) -> Any:
        output, new_states = inputs[0], []
        for unit, old in zip(units, states):
            new = paddle.utils.flatten(unit(output, *old))
            if lengths is not None:
                new = [after * inputs[1] + before * (1 - inputs[1]) for after, before in zip(new, old)]
            new_states.append(new)
            mode = "upscale_in_train" if is_lstm else "downscale_in_infer"
            output = F.dropout(new[0], dropout_prob, mode=mode) if dropout_prob else new[0]
        return output, new_states

    inputs = [input if batch_first else input.transpose([1, 0, 2])]
    if lengths is not None:
        inputs.append(F.sequence_mask(lengths, paddle.shape(inputs[0])[1:2].astype("int32"), input.dtype).unsqueeze(2))

    def first_state(start: paddle.Tensor | None, layer: int, direction: int) -> paddle.Tensor:
        if start is None:
            return paddle.zeros([paddle.shape(inputs[0])[0], hidden_size], input.dtype)
        return start.reshape([num_layers, directions, -1, hidden_size])[layer, direction]

    outputs, lasts = [], []
    for direction in range(directions):
        units = [make_unit(layer, direction == 1) for layer in range(num_layers)]
        states = [[first_state(start, layer, direction) for start in starts] for layer in range(num_layers)]
        output, last = run_rnn(step, inputs, states, is_reverse=direction == 1, units=units)
        outputs.append(output if batch_first else output.transpose([1, 0, 2]))
        lasts.append(last)
    by_layer = [last[layer] for layer in range(num_layers) for last in lasts]
    return (paddle.concat(outputs, axis=2), *(paddle.stack(list(states)) for states in zip(*by_layer)))
