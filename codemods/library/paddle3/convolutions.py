"""Convolution layers, with the parameter names and initial values of Paddle 1.x."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from ..common.frozen_inputs import differentiable
from ..common.named_activation import activate_by_name
from .parameters import parameter


def channel_count(x: Any, data_format: str) -> int:
    """The number of channels, which come straight after the batch or last."""
    return int(x.shape[1 if data_format.startswith("NC") else -1])


def spatial_sizes(x: Any, data_format: str) -> Any:
    """The sizes of the axes other than the batch and the channels."""
    return x.shape[2:] if data_format.startswith("NC") else x.shape[1:-1]


def conv_parameters(
    layer: str, x: Any, channels: int, filters: int, size: Any, groups: int, param_attr: Any, bias_attr: Any
) -> tuple[Any, Any]:
    """The weight and bias of a convolution."""
    kernel = np.broadcast_to(size, len(x.shape) - 2).tolist()
    fan_in = abs(channels * np.prod(kernel))
    init = paddle.nn.initializer.Normal(0.0, float(2 / fan_in) ** 0.5)
    weight = parameter(layer, param_attr, [filters, channels // groups, *kernel], init, dtype=x.dtype)
    bias = parameter(layer, bias_attr, [filters], bias=True, dtype=x.dtype)
    return weight, bias


def spatial_padding(padding: Any, data_format: str) -> Any:
    """Padding without the pairs of the batch and the channels, if it has a pair for every axis."""
    if np.ndim(padding) < 2:
        return padding
    return padding[2:] if data_format.startswith("NC") else padding[1:-1]


def transposed_kernel(sizes: Any, output_size: Any, filter_size: Any, padding: Any, stride: Any, dilation: Any) -> Any:
    """The kernel size of a transposed convolution: `filter_size`, or else what gives `output_size`."""
    rank = len(sizes)
    if filter_size is not None:
        return np.broadcast_to(filter_size, rank).tolist()
    if output_size is None:
        raise ValueError("a transposed convolution needs `filter_size` or `output_size`")
    pads = np.ravel(0 if isinstance(padding, str) else padding)
    both_sides = pads.reshape(rank, 2).sum(1) if len(pads) == 2 * rank else 2 * pads
    dilated_kernel = np.array(output_size) - (np.array(sizes) - 1) * stride + both_sides
    return ((dilated_kernel - 1) // dilation + 1).tolist()


def conv2d(
    input: Any,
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
    name: str | None = None,
    data_format: str = "NCHW",
) -> Any:
    """A 2-D convolution layer. `use_cudnn` only affects the automatic name of a depthwise one."""
    channels = channel_count(input, data_format)
    is_depthwise = channels == groups and num_filters % channels == 0 and not use_cudnn
    name = name or paddle.utils.unique_name.generate("depthwise_conv2d" if is_depthwise else "conv2d")
    weight, bias = conv_parameters(name, input, channels, num_filters, filter_size, groups or 1, param_attr, bias_attr)
    return activate_by_name(F.conv2d(input, weight, bias, stride, padding, dilation, groups or 1, data_format), act)


def conv3d(
    input: Any,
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
    name: str | None = None,
    data_format: str = "NCDHW",
) -> Any:
    """A 3-D convolution layer. `use_cudnn` has no effect."""
    channels = channel_count(input, data_format)
    name = name or paddle.utils.unique_name.generate("conv3d")
    weight, bias = conv_parameters(name, input, channels, num_filters, filter_size, groups or 1, param_attr, bias_attr)
    return activate_by_name(F.conv3d(input, weight, bias, stride, padding, dilation, groups or 1, data_format), act)


def conv2d_transpose(
    input: Any,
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
    data_format: str = "NCHW",
) -> Any:
    """A transposed 2-D convolution layer. `use_cudnn` only affects the automatic name of a depthwise one."""
    channels = channel_count(input, data_format)
    is_depthwise = channels == groups == num_filters and not use_cudnn
    name = name or paddle.utils.unique_name.generate(
        "depthwise_conv2d_transpose" if is_depthwise else "conv2d_transpose"
    )
    groups = groups or 1
    sizes, pads = spatial_sizes(input, data_format), spatial_padding(padding, data_format)
    kernel = transposed_kernel(sizes, output_size, filter_size, pads, stride, dilation)
    weight = parameter(name, param_attr, [channels, num_filters // groups, *kernel], dtype=input.dtype)
    bias = parameter(name, bias_attr, [num_filters], bias=True, dtype=input.dtype)
    options = {"dilation": dilation, "groups": groups, "output_size": output_size, "data_format": data_format}
    return activate_by_name(F.conv2d_transpose(input, weight, bias, stride, padding, **options), act)


def conv3d_transpose(
    input: Any,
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
    data_format: str = "NCDHW",
) -> Any:
    """A transposed 3-D convolution layer. `use_cudnn` has no effect."""
    channels = channel_count(input, data_format)
    name = name or paddle.utils.unique_name.generate("conv3d_transpose")
    groups = groups or 1
    sizes, pads = spatial_sizes(input, data_format), spatial_padding(padding, data_format)
    kernel = transposed_kernel(sizes, output_size, filter_size, pads, stride, dilation)
    weight = parameter(name, param_attr, [channels, num_filters // groups, *kernel], dtype=input.dtype)
    bias = parameter(name, bias_attr, [num_filters], bias=True, dtype=input.dtype)
    options = {"dilation": dilation, "groups": groups, "output_size": output_size, "data_format": data_format}
    return activate_by_name(F.conv3d_transpose(input, weight, bias, stride, padding, **options), act)


def deform_conv2d(
    x: Any,
    offset: Any,
    mask: Any,
    num_filters: int,
    filter_size: Any,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    deformable_groups: int = 1,
    weight_attr: Any = None,
    bias_attr: Any = None,
    name: str | None = None,
) -> Any:
    """A deformable convolution layer; modulated unless `mask` is None."""
    name = name or paddle.utils.unique_name.generate("deformable_conv")
    weight, bias = conv_parameters(name, x, x.shape[1], num_filters, filter_size, groups, weight_attr, bias_attr)
    x, offset, mask, weight = map(differentiable, (x, offset, mask, weight))
    options = {"deformable_groups": deformable_groups, "groups": groups, "mask": mask}
    return paddle.vision.ops.deform_conv2d(x, offset, weight, bias, stride, padding, dilation, **options)
