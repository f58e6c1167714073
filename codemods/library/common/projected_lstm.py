"""An LSTM whose hidden state is projected to a smaller one."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F

from .rnn_loop import run_rnn


def run_projected_lstm(
    padded: paddle.Tensor,
    lengths: paddle.Tensor,
    parameters: tuple[paddle.Tensor, paddle.Tensor, paddle.Tensor],
    initial_states: tuple[paddle.Tensor | None, paddle.Tensor | None],
    is_reverse: bool,
    activations: tuple[str, str, str, str],
    limits: tuple[float | None, float | None],
) -> Any:
    """The projections and cell states of every step of a padded batch. A longer bias also holds the peepholes."""
    weight, projector, bias = parameters
    gate_activation, cell_activation, candidate_activation, proj_activation = activations
    cell_clip, proj_clip = limits
    width, proj_size = projector.shape
    peepholes = paddle.split(bias[:, 4 * width :], 3, axis=1) if bias.shape[1] > 4 * width else [0.0] * 3
    input_peephole, forget_peephole, output_peephole = peepholes
    # The operator applied the cell's activation to the projection, whichever one was named for it.
    if proj_activation != "identity":
        proj_activation = cell_activation

    def activate(x: paddle.Tensor, function: str) -> paddle.Tensor:
        return x if function == "identity" else getattr(F, function)(x)

    def limit(x: paddle.Tensor, bound: float | None) -> paddle.Tensor:
        return paddle.clip(x, -bound, bound) if bound else x

    def step(gates: paddle.Tensor, state: list[paddle.Tensor]) -> tuple[Any, Any]:
        projection, cell = state
        gates = gates + paddle.matmul(projection, weight)
        candidate, input_gate, forget_gate, output_gate = paddle.split(gates, 4, axis=1)
        input_gate = activate(input_gate + cell * input_peephole, gate_activation)
        forget_gate = activate(forget_gate + cell * forget_peephole, gate_activation)
        cell = limit(input_gate * activate(candidate, candidate_activation) + forget_gate * cell, cell_clip)
        output_gate = activate(output_gate + cell * output_peephole, gate_activation)
        hidden = output_gate * activate(cell, cell_activation)
        projection = limit(activate(paddle.matmul(hidden, projector), proj_activation), proj_clip)
        return [projection, cell], [projection, cell]

    states = [
        paddle.zeros([paddle.shape(padded)[0], size], padded.dtype) if state is None else state
        for state, size in zip(initial_states, (proj_size, width))
    ]
    return run_rnn(step, padded + bias[:, : 4 * width], states, lengths, is_reverse=is_reverse)[0]
