"""Recurrent layers over LoD sequences."""

from __future__ import annotations

from typing import Any

import paddle

from ..common.projected_lstm import run_projected_lstm
from ..common.raw_operators import run_operator


def dynamic_lstm(
    input: paddle.Tensor,
    size: int,
    h_0: paddle.Tensor | None = None,
    c_0: paddle.Tensor | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_peepholes: bool = True,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
    dtype: Any = "float32",
    name: str | None = None,
) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The hidden and cell states of an LSTM over LoD sequences, already projected to `size` = 4 * width."""
    layer = paddle.base.layer_helper.LayerHelper("lstm", name=name)
    width = size // 4
    weight = layer.create_parameter(param_attr, [width, 4 * width], dtype)
    bias = layer.create_parameter(bias_attr, [1, (7 if use_peepholes else 4) * width], dtype, is_bias=True)
    hidden, cell, _, _ = run_operator(
        layer,
        {"Input": input, "Weight": weight, "Bias": bias, "H0": h_0, "C0": c_0},
        dict.fromkeys(["Hidden", "Cell", "BatchGate", "BatchCellPreAct"], dtype),
        use_peepholes=use_peepholes,
        is_reverse=is_reverse,
        gate_activation=gate_activation,
        cell_activation=cell_activation,
        candidate_activation=candidate_activation,
    )
    return hidden, cell


def dynamic_gru(
    input: paddle.Tensor,
    size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    candidate_activation: str = "tanh",
    h_0: paddle.Tensor | None = None,
    origin_mode: bool = False,
) -> paddle.Tensor:
    """The hidden states of a GRU over LoD sequences, already projected to 3 * `size`."""
    layer = paddle.base.layer_helper.LayerHelper("gru")
    weight = layer.create_parameter(param_attr, [size, 3 * size], input.dtype)
    bias = layer.create_parameter(bias_attr, [1, 3 * size], input.dtype, is_bias=True)
    return run_operator(
        layer,
        {"Input": input, "Weight": weight, "Bias": bias, "H0": h_0},
        dict.fromkeys(["Hidden", "BatchGate", "BatchResetHiddenPrev", "BatchHidden"], input.dtype),
        is_reverse=is_reverse,
        gate_activation=gate_activation,
        activation=candidate_activation,
        origin_mode=origin_mode,
    )[0]


def dynamic_lstmp(
    input: paddle.Tensor,
    size: int,
    proj_size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_peepholes: bool = True,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
    proj_activation: str = "tanh",
    dtype: Any = "float32",
    name: str | None = None,
    h_0: paddle.Tensor | None = None,
    c_0: paddle.Tensor | None = None,
    cell_clip: float | None = None,
    proj_clip: float | None = None,
) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The projections and cell states of a projected LSTM over LoD sequences, run on the padded batch."""
    layer = paddle.base.layer_helper.LayerHelper("lstmp", name=name)
    width = size // 4
    weight = layer.create_parameter(param_attr, [proj_size, 4 * width], dtype)
    projector = layer.create_parameter(param_attr, [width, proj_size], dtype)
    bias = layer.create_parameter(bias_attr, [1, (7 if use_peepholes else 4) * width], dtype, is_bias=True)
    padded, lengths = paddle.static.nn.sequence_pad(input, paddle.zeros([1], dtype))
    activations = (gate_activation, cell_activation, candidate_activation, proj_activation)
    projections, cells = run_projected_lstm(
        padded, lengths, (weight, projector, bias), (h_0, c_0), is_reverse, activations, (cell_clip, proj_clip)
    )
    cells = paddle.static.nn.sequence_unpad(cells, lengths)
    cells.stop_gradient = True
    return paddle.static.nn.sequence_unpad(projections, lengths), cells
