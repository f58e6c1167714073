"""Recurrent layers over LoD sequences."""

from __future__ import annotations

from typing import Any

import paddle

from ..common.projected_lstm import run_projected_lstm
from .lod import count_sequences, sequence_pad, unpadded_rows, with_lod, with_own_lod
from .lod_levels import declare_lod_level, lod_level
from .parameters import parameter


def zeros_for_each_sequence(x: Any, width: int) -> Any:
    return paddle.zeros([count_sequences(x), width], x.dtype)


def sequence_lstm(
    input: Any,
    size: int,
    h_0: Any = None,
    c_0: Any = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_peepholes: bool = True,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
    dtype: Any = "float32",
    name: str | None = None,
) -> tuple[Any, Any]:
    """The hidden and cell states of an LSTM over sequences that are already projected to `size` = 4 * width."""
    name, width = name or paddle.utils.unique_name.generate("lstm"), size // 4
    weight = parameter(name, param_attr, [width, 4 * width], dtype=dtype)
    bias = parameter(name, bias_attr, [1, (7 if use_peepholes else 4) * width], bias=True, dtype=dtype)
    # The kernel takes None, but its backward pass does not.
    h_0, c_0 = (zeros_for_each_sequence(input, width) if state is None else state for state in (h_0, c_0))
    options = (use_peepholes, is_reverse, False, gate_activation, cell_activation, candidate_activation)
    hidden, cell = paddle._C_ops.lstm(with_own_lod(input), h_0, c_0, weight, bias, *options)[:2]
    cell.stop_gradient = True  # As in Paddle 1.x, the kernel ignores its gradient.
    return declare_lod_level(hidden, lod_level(input)), cell


def sequence_gru(
    input: Any,
    size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    candidate_activation: str = "tanh",
    h_0: Any = None,
    origin_mode: bool = False,
) -> Any:
    """The hidden states of a GRU over sequences that are already projected to 3 * `size`."""
    name = paddle.utils.unique_name.generate("gru")
    weight = parameter(name, param_attr, [size, 3 * size], dtype=input.dtype)
    bias = parameter(name, bias_attr, [1, 3 * size], bias=True, dtype=input.dtype)
    options = (candidate_activation, gate_activation, is_reverse, origin_mode, False)
    return declare_lod_level(paddle._C_ops.gru(with_own_lod(input), h_0, weight, bias, *options), lod_level(input))


def sequence_lstmp(
    input: Any,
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
    h_0: Any = None,
    c_0: Any = None,
    cell_clip: float | None = None,
    proj_clip: float | None = None,
) -> tuple[Any, Any]:
    """The projections and cell states of a projected LSTM over sequences."""
    name, width = name or paddle.utils.unique_name.generate("lstmp"), size // 4
    weight = parameter(name, param_attr, [proj_size, 4 * width], dtype=dtype)
    projector = parameter(name, param_attr, [width, proj_size], dtype=dtype)
    bias = parameter(name, bias_attr, [1, (7 if use_peepholes else 4) * width], bias=True, dtype=dtype)
    padded, lengths = sequence_pad(input, 0)
    activations = (gate_activation, cell_activation, candidate_activation, proj_activation)
    results = run_projected_lstm(
        padded, lengths, (weight, projector, bias), (h_0, c_0), is_reverse, activations, (cell_clip, proj_clip)
    )
    projections, cells = (with_lod(unpadded_rows(result, lengths), input) for result in results)
    cells.stop_gradient = True
    return projections, cells
