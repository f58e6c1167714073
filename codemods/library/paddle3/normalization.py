"""Normalization layers, with the parameter names and shapes of Paddle 1.x."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from ..common.frozen_inputs import differentiable
from ..common.named_activation import activate_by_name
from .convolutions import channel_count
from .parameters import parameter


def scale_and_shift(layer: str, x: Any, size: int, param_attr: Any, bias_attr: Any) -> tuple[Any, Any]:
    """The two parameters of a normalization layer, which start at one and at zero."""
    dtype = "float64" if x.dtype == paddle.float64 else "float32"
    scale = parameter(layer, param_attr, [size], paddle.nn.initializer.Constant(1.0), dtype=dtype)
    return scale, parameter(layer, bias_attr, [size], bias=True, dtype=dtype)


def batch_norm(
    input: Any,
    act: str | None = None,
    is_test: bool = False,
    momentum: Any = 0.9,
    epsilon: float = 1e-5,
    param_attr: Any = None,
    bias_attr: Any = None,
    data_layout: str = "NCHW",
    in_place: bool = False,
    name: str | None = None,
    moving_mean_name: str | None = None,
    moving_variance_name: str | None = None,
    do_model_average_for_mean_and_var: bool = True,
    use_global_stats: bool = False,
) -> Any:
    """A batch normalization layer. The result is a new value, whatever `in_place` says."""
    name = name or paddle.utils.unique_name.generate("batch_norm")
    channels = channel_count(input, data_layout)
    scale, shift = scale_and_shift(name, input, channels, param_attr, bias_attr)

    def statistic(own_name: str | None, start: float) -> Any:
        attr = paddle.ParamAttr(own_name, trainable=False, do_model_average=do_model_average_for_mean_and_var)
        return parameter(name, attr, [channels], paddle.nn.initializer.Constant(start), dtype=scale.dtype)

    mean, variance = statistic(moving_mean_name, 0.0), statistic(moving_variance_name, 1.0)
    if isinstance(momentum, paddle.pir.Value):
        momentum = 0.9  # Paddle 1.x accepted a variable, and ignored it.
    out = F.batch_norm(
        input,
        mean,
        variance,
        scale,
        shift,
        training=not is_test,
        momentum=momentum,
        epsilon=epsilon,
        data_format=data_layout,
        use_global_stats=True if use_global_stats else None,  # False would keep batch statistics in a test clone.
    )
    return activate_by_name(out, act)


def layer_norm(
    input: Any,
    scale: bool = True,
    shift: bool = True,
    begin_norm_axis: int = 1,
    epsilon: float = 1e-5,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Any:
    """A layer normalization over the axes from `begin_norm_axis` on."""
    name = name or paddle.utils.unique_name.generate("layer_norm")
    shape = input.shape[begin_norm_axis:]
    param_attr = param_attr if scale else False
    bias_attr = bias_attr if shift else False
    weight, bias = scale_and_shift(name, input, int(np.prod(shape)), param_attr, bias_attr)
    return activate_by_name(F.layer_norm(input, shape, weight, bias, epsilon), act)


def group_norm(
    input: Any,
    groups: int,
    epsilon: float = 1e-5,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    data_layout: str = "NCHW",
    name: str | None = None,
) -> Any:
    """A group normalization layer. It has a scale or a shift only where an attribute is given."""
    name = name or paddle.utils.unique_name.generate("group_norm")
    channels = channel_count(input, data_layout)
    weight, bias = scale_and_shift(name, input, channels, param_attr or False, bias_attr or False)
    return activate_by_name(F.group_norm(input, groups, float(epsilon), weight, bias, data_layout), act)


def instance_norm(
    input: Any, epsilon: float = 1e-5, param_attr: Any = None, bias_attr: Any = None, name: str | None = None
) -> Any:
    """An instance normalization layer."""
    name = name or paddle.utils.unique_name.generate("instance_norm")
    weight, bias = scale_and_shift(name, input, input.shape[1], param_attr, bias_attr)
    return F.instance_norm(differentiable(input), weight=weight, bias=bias, eps=epsilon)


def spectral_norm(weight: Any, dim: int = 0, power_iters: int = 1, eps: float = 1e-12, name: str | None = None) -> Any:
    """`weight` over its largest singular value, estimated from two fixed random vectors."""
    name = name or paddle.utils.unique_name.generate("spectral_norm")
    sizes = weight.shape[dim], np.prod(weight.shape) // weight.shape[dim]
    init = paddle.nn.initializer.Normal(0.0, 1.0)
    u, v = (parameter(name, paddle.ParamAttr(trainable=False), [size], init, dtype=weight.dtype) for size in sizes)
    return paddle._C_ops.spectral_norm(weight, u, v, dim, power_iters, eps)
