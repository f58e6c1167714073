"""Layers of Paddle 1.x whose modern namesakes have other parameters, or none."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F

from .frozen_inputs import differentiable
from .named_activation import activate_by_name
from .pooling import pool_by_type


class PoolLayer(paddle.nn.Layer):  # type: ignore[misc]
    """Pooling by "max" or "avg", over windows or over the whole of each channel."""

    def __init__(
        self,
        pool_size: Any = -1,
        pool_type: str = "max",
        pool_stride: Any = 1,
        pool_padding: Any = 0,
        global_pooling: bool = False,
        use_cudnn: bool = True,
        ceil_mode: bool = False,
        exclusive: bool = True,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__()
        self._options: dict[str, Any] = {
            "pool_type": pool_type,
            "size": pool_size,
            "stride": pool_stride,
            "padding": pool_padding,
            "global_pooling": global_pooling,
            "ceil_mode": ceil_mode,
            "exclusive": exclusive,
            "data_format": data_format.upper(),
        }

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return pool_by_type(input, **self._options)


class InstanceNormLayer(paddle.nn.Layer):  # type: ignore[misc]
    """Instance norm for inputs of any rank."""

    def __init__(
        self,
        num_channels: int,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__("instance_norm", dtype)
        ones = paddle.nn.initializer.Constant(1)
        self.scale = self.create_parameter([num_channels], param_attr, dtype, default_initializer=ones)
        self.bias = self.create_parameter([num_channels], bias_attr, dtype, is_bias=True)
        self._epsilon = epsilon

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return F.instance_norm(differentiable(input), weight=self.scale, bias=self.bias, eps=self._epsilon)


class GroupNormLayer(paddle.nn.Layer):  # type: ignore[misc]
    """Group norm that has a scale and a bias only where their attributes are given."""

    def __init__(
        self,
        channels: int,
        groups: int,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__("group_norm", dtype)
        ones = paddle.nn.initializer.Constant(1)
        self.weight = self.create_parameter([channels], param_attr or False, dtype, default_initializer=ones)
        self.bias = self.create_parameter([channels], bias_attr or False, dtype, is_bias=True)
        self._groups, self._epsilon = groups, epsilon

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        groups = input.reshape([0, self._groups, -1])
        centred = groups - groups.mean(2, keepdim=True)
        variance = centred.square().mean(2, keepdim=True)
        out = (centred * paddle.rsqrt(variance + self._epsilon)).reshape(input.shape)
        by_channel = [-1] + [1] * (len(input.shape) - 2)
        if self.weight is not None:
            out = out * self.weight.reshape(by_channel)
        if self.bias is not None:
            out = out + self.bias.reshape(by_channel)
        return out


class PReluLayer(paddle.nn.Layer):  # type: ignore[misc]
    """A learnt slope below zero, for "all" values, each "channel" or each "element". It starts at one."""

    def __init__(self, mode: str, channel: Any = None, input_shape: Any = None, param_attr: Any = None) -> None:
        super().__init__("prelu")
        if mode == "all":
            shape = [1]
        elif mode == "channel":
            shape = [1, channel, 1, 1]
        elif mode == "element":
            shape = [1, *input_shape[1:]]
        else:
            raise ValueError(f"the mode must be all, channel or element, not {mode}")
        self.weight = self.create_parameter(shape, param_attr, default_initializer=paddle.nn.initializer.Constant(1))
        self._mode = mode

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        slope = self.weight
        if self._mode == "channel":
            slope = slope.reshape([-1] + [1] * (len(input.shape) - 2))
        return paddle.where(input > 0, input, input * slope)


class BilinearLayer(paddle.nn.Layer):  # type: ignore[misc]
    """`x W y + b` for each output, with the parameter names that Paddle 1.x checkpoints have."""

    def __init__(
        self, x_size: int, y_size: int, size: int, param_attr: Any = None, bias_attr: Any = None, dtype: Any = "float32"
    ) -> None:
        super().__init__("bilinear_tensor_product", dtype)
        self.weight = self.create_parameter([size, x_size, y_size], param_attr, dtype)
        self.bias = self.create_parameter([1, size], bias_attr, dtype, is_bias=True)

    def forward(self, x: paddle.Tensor, y: paddle.Tensor) -> paddle.Tensor:
        return F.bilinear(x, y, self.weight, self.bias)


class GRUUnitLayer(paddle.nn.Layer):  # type: ignore[misc]
    """One GRU step on an input that is already projected. Gives the new state, the reset state and the gates."""

    def __init__(
        self,
        size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        activation: str = "tanh",
        gate_activation: str = "sigmoid",
        dtype: Any = "float32",
    ) -> None:
        super().__init__("gru_unit", dtype)
        hidden_size = size // 3
        self.weight = self.create_parameter([hidden_size, 3 * hidden_size], param_attr, dtype)
        self.bias = self.create_parameter([1, 3 * hidden_size], bias_attr, dtype, is_bias=True)
        self._act = None if activation == "identity" else activation
        self._gate_act = None if gate_activation == "identity" else gate_activation

    def forward(self, input: paddle.Tensor, hidden: paddle.Tensor) -> tuple[Any, Any, Any]:
        size = self.weight.shape[0]
        # The weight is stored as a [size, 2 * size] block for the gates, and then a square one.
        blocks = paddle.split(self.weight.flatten(), [2 * size * size, size * size])
        gate_weight, candidate_weight = (block.reshape([size, -1]) for block in blocks)
        if self.bias is not None:
            input = input + self.bias
        gates = activate_by_name(input[:, : 2 * size] + hidden @ gate_weight, self._gate_act)
        update, reset = gates[:, :size], gates[:, size:]
        reset_hidden = reset * hidden
        candidate = activate_by_name(input[:, 2 * size :] + reset_hidden @ candidate_weight, self._act)
        new_hidden = hidden + update * (candidate - hidden)
        return new_hidden, reset_hidden.detach(), paddle.concat([gates, candidate], 1).detach()
