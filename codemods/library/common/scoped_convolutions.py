"""The convolution and pooling layers of Paddle 1.6, with its arguments and parameter names."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from .named_activation import activate_by_name
from .pooling import pool_by_type
from .scoped_layer import ScopedLayer, other_name_for


class ScopedConv2D(ScopedLayer):
    """A convolution that takes its number of input channels from the first call."""

    _name_in_scope, _rank = "Conv2D", 2
    _filter_param, _bias_param = other_name_for("weight"), other_name_for("bias")

    def __init__(
        self,
        name_scope: str,
        num_filters: int,
        filter_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int | None = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: str | None = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(name_scope, dtype)
        self._num_filters, self._filter_size, self._groups = num_filters, filter_size, groups or 1
        self._stride, self._padding, self._dilation = stride, padding, dilation
        self._param_attr, self._bias_attr, self._act = param_attr, bias_attr, act

    def _build_once(self, input: paddle.Tensor) -> None:
        window = np.broadcast_to(self._filter_size, self._rank)
        shape = [self._num_filters, input.shape[1] // self._groups, *window]
        start = paddle.nn.initializer.Normal(0.0, float(2 / (window.prod() * input.shape[1])) ** 0.5)
        self.weight = self.create_parameter(self._param_attr, shape, input.dtype, default_initializer=start)
        self.bias = self.create_parameter(self._bias_attr, [self._num_filters], input.dtype, is_bias=True)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        convolve = F.conv2d if self._rank == 2 else F.conv3d
        out = convolve(input, self.weight, self.bias, self._stride, self._padding, self._dilation, self._groups)
        return activate_by_name(out, self._act)


class ScopedConv3D(ScopedConv2D):
    """A convolution over volumes that takes its number of input channels from the first call."""

    _name_in_scope, _rank = "Conv3D", 3


class ScopedConv2DTranspose(ScopedLayer):
    """A transposed convolution that takes its input channels, and a missing filter size, from the first call."""

    _name_in_scope, _rank = "Conv2DTranspose", 2
    _img_filter, _bias_param = other_name_for("weight"), other_name_for("bias")

    def __init__(
        self,
        name_scope: str,
        num_filters: int,
        output_size: Any = None,
        filter_size: Any = None,
        padding: Any = 0,
        stride: Any = 1,
        dilation: Any = 1,
        groups: int | None = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name_scope)
        self._num_filters, self._filter_size, self._output_size = num_filters, filter_size, output_size
        self._stride, self._padding, self._dilation, self._groups = stride, padding, dilation, groups or 1
        self._param_attr, self._bias_attr, self._act = param_attr, bias_attr, act

    def _build_once(self, input: paddle.Tensor) -> None:
        window = self._filter_size
        if window is None:
            if self._output_size is None:
                raise ValueError("output_size must be set when filter_size is None")
            spread = (np.array(input.shape[2:]) - 1) * self._stride - 2 * np.array(self._padding)
            window = (self._output_size - spread - 1) // self._dilation + 1
        shape = [input.shape[1], self._num_filters // self._groups, *np.broadcast_to(window, self._rank)]
        # Over volumes there was a bias only where its attribute was given.
        bias_attr = self._bias_attr if self._rank == 2 else self._bias_attr or False
        self.weight = self.create_parameter(self._param_attr, shape, input.dtype)
        self.bias = self.create_parameter(bias_attr, [self._num_filters], input.dtype, is_bias=True)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        options = {"stride": self._stride, "padding": self._padding, "dilation": self._dilation, "groups": self._groups}
        if self._rank == 2:
            out = F.conv2d_transpose(input, self.weight, self.bias, output_size=self._output_size, **options)
        else:
            out = F.conv3d_transpose(input, self.weight, self.bias, **options)
        return activate_by_name(out, self._act)


class ScopedConv3DTranspose(ScopedConv2DTranspose):
    """A transposed convolution over volumes. `output_size` only serves to find a missing filter size."""

    _name_in_scope, _rank = "Conv3DTranspose", 3


class ScopedPool2D(ScopedLayer):
    """Pooling as the base of a subclass that passes a name scope up."""

    _name_in_scope = "Pool2D"

    def __init__(
        self,
        name_scope: str,
        pool_size: Any = -1,
        pool_type: str = "max",
        pool_stride: Any = 1,
        pool_padding: Any = 0,
        global_pooling: bool = False,
        use_cudnn: bool = True,
        ceil_mode: bool = False,
        exclusive: bool = True,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(name_scope, dtype)
        self._options = (pool_type, pool_size, pool_stride, pool_padding, global_pooling, ceil_mode, exclusive)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return pool_by_type(input, *self._options)
