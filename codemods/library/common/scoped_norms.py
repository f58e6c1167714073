"""The normalization layers of Paddle 1.6, with its arguments and parameter names."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from .dropout import dropout_is_on
from .layer_classes import GroupNormLayer
from .named_activation import activate_by_name
from .scoped_layer import ScopedLayer, other_name_for


class ScopedBatchNorm(ScopedLayer):
    """Batch norm that obeys `is_test`, `no_grad`, and the latest `train()` or `eval()` of any Layer."""

    _name_in_scope = "BatchNorm"
    _scale, _bias = other_name_for("weight"), other_name_for("bias")

    def __init__(
        self,
        name_scope: str,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: Any = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: str | None = None,
        moving_variance_name: str | None = None,
        do_model_average_for_mean_and_var: bool = True,
        fuse_with_relu: bool = False,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        dtype = "float32" if dtype == "float16" else dtype
        super().__init__(name_scope, dtype)
        shape, zeros, ones = [num_channels], paddle.nn.initializer.Constant(0), paddle.nn.initializer.Constant(1)
        self.weight = self.create_parameter(param_attr, shape, dtype, default_initializer=ones)
        self.bias = self.create_parameter(bias_attr, shape, dtype, is_bias=True)
        if use_global_stats and getattr(param_attr, "learning_rate", None) == 0:
            self.weight.stop_gradient = self.bias.stop_gradient = True
        self._mean = self.create_parameter(paddle.ParamAttr(moving_mean_name, zeros, trainable=False), shape, dtype)
        self._variance = self.create_parameter(
            paddle.ParamAttr(moving_variance_name, ones, trainable=False), shape, dtype
        )
        self._act, self._is_test, self._momentum, self._epsilon = act, is_test, momentum, epsilon
        self._data_layout, self._use_global_stats = data_layout, use_global_stats
        self._trainable_statistics = trainable_statistics

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        is_evaluating = paddle.in_dynamic_mode() and not dropout_is_on()  # One switch served both.
        is_test = not self._trainable_statistics if is_evaluating else self._is_test
        out = F.batch_norm(
            input,
            self._mean,
            self._variance,
            self.weight,
            self.bias,
            training=not (is_test or self._use_global_stats),
            momentum=self._momentum,
            epsilon=self._epsilon,
            data_format=self._data_layout,
        )
        return activate_by_name(out, self._act)


class ScopedLayerNorm(ScopedLayer):
    """Layer norm over the axes from `begin_norm_axis` on, whose sizes it takes from the first call."""

    _name_in_scope = "LayerNorm"

    def __init__(
        self,
        name_scope: str,
        scale: bool = True,
        shift: bool = True,
        begin_norm_axis: int = 1,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
    ) -> None:
        super().__init__(name_scope)
        self._param_attr, self._bias_attr = param_attr if scale else False, bias_attr if shift else False
        self._begin_norm_axis, self._epsilon, self._act = begin_norm_axis, epsilon, act

    def _build_once(self, input: paddle.Tensor) -> None:
        shape, ones = [np.prod(input.shape[self._begin_norm_axis :])], paddle.nn.initializer.Constant(1)
        self._scale_w = self.create_parameter(self._param_attr, shape, input.dtype, default_initializer=ones)
        self._bias_w = self.create_parameter(self._bias_attr, shape, input.dtype, is_bias=True)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        shape = list(input.shape[self._begin_norm_axis :])
        return activate_by_name(F.layer_norm(input, shape, self._scale_w, self._bias_w, self._epsilon), self._act)


class ScopedGroupNorm(ScopedLayer):
    """Group norm that takes its channels from the first call, with only the parameters whose attributes are given."""

    _name_in_scope = "GroupNorm"
    _scale, _bias = other_name_for("weight"), other_name_for("bias")

    def __init__(
        self,
        name_scope: str,
        groups: int,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
        data_layout: str = "NCHW",
    ) -> None:
        super().__init__(name_scope)
        if data_layout != "NCHW":
            raise ValueError(f"unsupported data layout: {data_layout}")
        self._groups, self._epsilon, self._act = groups, epsilon, act
        self._param_attr, self._bias_attr = param_attr or False, bias_attr or False

    def _build_once(self, input: paddle.Tensor) -> None:
        shape, ones = [input.shape[1]], paddle.nn.initializer.Constant(1)
        self.bias = self.create_parameter(self._bias_attr, shape, input.dtype, is_bias=True)
        self.weight = self.create_parameter(self._param_attr, shape, input.dtype, default_initializer=ones)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return activate_by_name(GroupNormLayer.forward(self, input), self._act)


class ScopedSpectralNorm(ScopedLayer):
    """Spectral norm that takes the weight's shape from the first call."""

    _name_in_scope = "SpectralNorm"
    u, v = other_name_for("weight_u"), other_name_for("weight_v")

    def __init__(
        self, name_scope: str, dim: int = 0, power_iters: int = 1, eps: float = 1e-12, name: str | None = None
    ) -> None:
        super().__init__(name_scope)
        self._dim, self._power_iters, self._eps = dim, power_iters, eps

    def _build_once(self, weight: paddle.Tensor) -> None:
        rows, start = weight.shape[self._dim], paddle.nn.initializer.Normal(0.0, 1.0)
        self.weight_u = self.create_parameter(None, [rows], weight.dtype, False, start)
        self.weight_v = self.create_parameter(None, [np.prod(weight.shape) // rows], weight.dtype, False, start)
        self.weight_u.stop_gradient = self.weight_v.stop_gradient = True

    def forward(self, weight: paddle.Tensor) -> paddle.Tensor:
        return paddle.nn.SpectralNorm.forward(self, weight)
