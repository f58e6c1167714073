"""Recurrent cells with fluid's parameters."""

from __future__ import annotations

import copy
from typing import Any

import paddle
import paddle.nn.functional as F


def cell_parameter(
    layer: str, attr: Any, shape: list[int], dtype: Any, is_bias: bool = False, suffix: str = ""
) -> paddle.Tensor:
    """A parameter called after its layer unless `attr` names it. In a static graph, one name is one parameter."""
    attr = copy.copy(paddle.ParamAttr._to_attr(attr))
    if attr is False:
        return None
    if attr.name:
        attr.name += suffix
    else:
        attr.name = paddle.utils.unique_name.generate(layer + (".b" if is_bias else ".w"))
    if not paddle.in_dynamic_mode():
        for parameter in paddle.static.default_main_program().global_block().all_parameters():
            if parameter.name == attr.name:
                return parameter
    return paddle.create_parameter(shape, dtype, attr=attr, is_bias=is_bias)


def gru_unit(
    input: paddle.Tensor,
    hidden: paddle.Tensor,
    size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    activation: str = "tanh",
    gate_activation: str = "sigmoid",
    origin_mode: bool = False,
) -> tuple[paddle.Tensor, paddle.Tensor, paddle.Tensor]:
    """One GRU step: the new state, the reset old state and the gates. Its activations are always sigmoid and tanh."""
    layer = paddle.utils.unique_name.generate("gru_unit")
    width = size // 3
    weight = cell_parameter(layer, param_attr, [width, 3 * width], input.dtype)
    bias = cell_parameter(layer, bias_attr, [1, 3 * width], input.dtype, is_bias=True)
    # The weight holds one matrix after the other, not side by side.
    gate_weight, candidate_weight = paddle.split(weight.flatten(), [2 * width * width, width * width])
    gate_input, candidate_input = paddle.split(input if bias is None else input + bias, [2 * width, width], axis=1)

    update, reset = paddle.split(F.sigmoid(gate_input + hidden @ gate_weight.reshape([width, -1])), 2, axis=1)
    candidate = paddle.tanh(candidate_input + (reset * hidden) @ candidate_weight.reshape([width, -1]))
    kept = update if origin_mode else 1 - update
    new_hidden = kept * hidden + (1 - kept) * candidate

    reset_hidden, gates = reset * hidden, paddle.concat([update, reset, candidate], axis=1)
    reset_hidden.stop_gradient = gates.stop_gradient = True
    return new_hidden, reset_hidden, gates


def lstm_unit(
    x_t: paddle.Tensor,
    hidden_t_prev: paddle.Tensor,
    cell_t_prev: paddle.Tensor,
    forget_bias: float = 0.0,
    param_attr: Any = None,
    bias_attr: Any = None,
    name: str | None = None,
) -> tuple[paddle.Tensor, paddle.Tensor]:
    """One LSTM step: the new hidden and cell states."""
    layer = paddle.utils.unique_name.generate("fc")
    width = cell_t_prev.shape[1]
    joined = paddle.concat([x_t, hidden_t_prev], axis=1)
    weight = cell_parameter(layer, param_attr, [joined.shape[1], 4 * width], x_t.dtype)
    bias = cell_parameter(layer, bias_attr, [4 * width], x_t.dtype, is_bias=True)
    input_gate, forget_gate, output_gate, candidate = paddle.split(F.linear(joined, weight, bias), 4, axis=1)
    cell = F.sigmoid(forget_gate + forget_bias) * cell_t_prev + F.sigmoid(input_gate) * paddle.tanh(candidate)
    return F.sigmoid(output_gate) * paddle.tanh(cell), cell


class BasicGRUUnit(paddle.nn.Layer):  # type: ignore[misc]
    """A GRU step with one weight for both gates and one for the candidate, made at the first call."""

    def __init__(
        self,
        name_scope: str,
        hidden_size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        gate_activation: Any = None,
        activation: Any = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(name_scope, dtype)
        self._full_name = paddle.utils.unique_name.generate(f"{name_scope}/BasicGRUUnit")
        self._hidden_size = hidden_size
        self._param_attr, self._bias_attr = param_attr, bias_attr
        self._gate_activation = gate_activation or F.sigmoid
        self._activation = activation or paddle.tanh

    def _create_parameters(self, input_size: int) -> None:
        name, dtype, width = self._full_name, self._dtype, self._hidden_size
        rows = input_size + width
        self._gate_weight = cell_parameter(name, self._param_attr, [rows, 2 * width], dtype, suffix="_gate")
        self._candidate_weight = cell_parameter(name, self._param_attr, [rows, width], dtype, suffix="_candidate")
        self._gate_bias = cell_parameter(name, self._bias_attr, [2 * width], dtype, is_bias=True, suffix="_gate")
        self._candidate_bias = cell_parameter(name, self._bias_attr, [width], dtype, is_bias=True, suffix="_candidate")

    def forward(self, input: paddle.Tensor, pre_hidden: paddle.Tensor) -> paddle.Tensor:
        if not hasattr(self, "_gate_weight"):
            self._create_parameters(input.shape[-1])
        gates = F.linear(paddle.concat([input, pre_hidden], axis=1), self._gate_weight, self._gate_bias)
        reset, update = paddle.split(self._gate_activation(gates), 2, axis=1)
        joined = paddle.concat([input, reset * pre_hidden], axis=1)
        candidate = self._activation(F.linear(joined, self._candidate_weight, self._candidate_bias))
        return update * pre_hidden + (1 - update) * candidate


class BasicLSTMUnit(paddle.nn.Layer):  # type: ignore[misc]
    """An LSTM step with one weight, made at the first call. Its activations are always sigmoid and tanh."""

    def __init__(
        self,
        name_scope: str,
        hidden_size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        gate_activation: Any = None,
        activation: Any = None,
        forget_bias: float = 1.0,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(name_scope, dtype)
        self._full_name = paddle.utils.unique_name.generate(f"{name_scope}/BasicLSTMUnit")
        self._hidden_size = hidden_size
        self._param_attr, self._bias_attr = param_attr, bias_attr
        self._forget_bias = forget_bias

    def _create_parameters(self, input_size: int) -> None:
        name, dtype, width = self._full_name, self._dtype, self._hidden_size
        self._weight = cell_parameter(name, self._param_attr, [input_size + width, 4 * width], dtype)
        self._bias = cell_parameter(name, self._bias_attr, [4 * width], dtype, is_bias=True)

    def forward(
        self, input: paddle.Tensor, pre_hidden: paddle.Tensor, pre_cell: paddle.Tensor
    ) -> tuple[paddle.Tensor, paddle.Tensor]:
        if not hasattr(self, "_weight"):
            self._create_parameters(input.shape[-1])
        gates = F.linear(paddle.concat([input, pre_hidden], axis=1), self._weight, self._bias)
        input_gate, candidate, forget_gate, output_gate = paddle.split(gates, 4, axis=1)
        cell = pre_cell * F.sigmoid(forget_gate + self._forget_bias) + F.sigmoid(input_gate) * paddle.tanh(candidate)
        return paddle.tanh(cell) * F.sigmoid(output_gate), cell


class RNNCell:
    """A recurrent step: subclasses define `call(inputs, states)` and `state_shape`."""

    def __call__(self, inputs: Any, states: Any, **kwargs: Any) -> Any:
        return self.call(inputs, states, **kwargs)  # type: ignore[attr-defined]

    def get_initial_states(
        self, batch_ref: Any, shape: Any = None, dtype: Any = "float32", init_value: float = 0, batch_dim_idx: int = 0
    ) -> Any:
        """States filled with `init_value`, nested as `shape` is. `dtype` is one for all of them, or one for each."""
        batch = paddle.shape(paddle.utils.flatten(batch_ref)[0])[batch_dim_idx]
        dtypes = paddle.utils.flatten(dtype or getattr(self, "state_dtype", "float32"))

        def filled(nest: Any) -> Any:
            if isinstance(nest, dict):
                return {key: filled(nest[key]) for key in sorted(nest)}
            if not all(isinstance(size, int) for size in nest):
                items = [filled(item) for item in nest]
                is_named_tuple = hasattr(nest, "_fields")
                return type(nest)(*items) if is_named_tuple else type(nest)(items)
            sizes = nest[1:] if nest[0] == -1 else nest
            state_dtype = dtypes.pop(0) if len(dtypes) > 1 else dtypes[0]
            return paddle.full([batch, *sizes], init_value, state_dtype)

        return filled(self.state_shape if shape is None else shape)  # type: ignore[attr-defined]


class GRUCell(RNNCell):
    """A GRU cell with the parameters of fluid's, so that its checkpoints load."""

    def __init__(
        self,
        hidden_size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        gate_activation: Any = None,
        activation: Any = None,
        dtype: Any = "float32",
        name: str = "GRUCell",
    ) -> None:
        self.hidden_size = hidden_size
        self.gru_unit = BasicGRUUnit(name, hidden_size, param_attr, bias_attr, gate_activation, activation, dtype)

    def call(self, inputs: paddle.Tensor, states: paddle.Tensor) -> Any:
        hidden = self.gru_unit(inputs, states)
        return hidden, hidden

    @property
    def state_shape(self) -> Any:
        return [self.hidden_size]


class LSTMCell(RNNCell):
    """An LSTM cell with the parameters of fluid's, so that its checkpoints load."""

    def __init__(
        self,
        hidden_size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        gate_activation: Any = None,
        activation: Any = None,
        forget_bias: float = 1.0,
        dtype: Any = "float32",
        name: str = "LSTMCell",
    ) -> None:
        self.hidden_size = hidden_size
        self.lstm_unit = BasicLSTMUnit(name, hidden_size, param_attr, bias_attr, forget_bias=forget_bias, dtype=dtype)

    def call(self, inputs: paddle.Tensor, states: Any) -> Any:
        hidden, cell = self.lstm_unit(inputs, *states)
        return hidden, [hidden, cell]

    @property
    def state_shape(self) -> Any:
        return [[self.hidden_size], [self.hidden_size]]
