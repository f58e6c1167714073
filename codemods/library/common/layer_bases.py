"""Modern layers as base classes for subclasses that pass Paddle 1.x arguments up."""

from __future__ import annotations

from typing import Any

import paddle

from .layer_options import with_padding_index
from .named_activation import activate_by_name


class LinearBase(paddle.nn.Linear):  # type: ignore[misc]
    """`Linear` with an activation."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(input_dim, output_dim, param_attr, bias_attr)
        self._act = act
        if dtype != "float32":
            self.to(dtype=dtype)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return activate_by_name(super().forward(input), self._act)


class Conv2DBase(paddle.nn.Conv2D):  # type: ignore[misc]
    """`Conv2D` with an activation."""

    def __init__(
        self,
        num_channels: int,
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
        options = {"dilation": dilation, "groups": groups or 1, "weight_attr": param_attr, "bias_attr": bias_attr}
        super().__init__(num_channels, num_filters, filter_size, stride, padding, **options)
        # Subclasses read these under their Paddle 1.x names.
        self._num_channels, self._num_filters, self._filter_size = num_channels, num_filters, filter_size
        self._act = act
        if dtype != "float32":
            self.to(dtype=dtype)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return activate_by_name(super().forward(input), self._act)


class Conv2DTransposeBase(paddle.nn.Conv2DTranspose):  # type: ignore[misc]
    """`Conv2DTranspose` with an activation and a fixed output size."""

    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Any,
        output_size: Any = None,
        padding: Any = 0,
        stride: Any = 1,
        dilation: Any = 1,
        groups: int | None = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: str | None = None,
        dtype: Any = "float32",
    ) -> None:
        options = {"dilation": dilation, "groups": groups or 1, "weight_attr": param_attr, "bias_attr": bias_attr}
        super().__init__(num_channels, num_filters, filter_size, stride, padding, **options)
        self._output_size, self._act = output_size, act
        if dtype != "float32":
            self.to(dtype=dtype)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return activate_by_name(super().forward(input, self._output_size), self._act)


class BatchNormBase(paddle.nn.BatchNorm):  # type: ignore[misc]
    """`BatchNorm` with any activation. In dygraph mode it follows `train()` and `eval()`, and not `is_test`."""

    def __init__(self, num_channels: int, act: str | None = None, *args: Any, **kwargs: Any) -> None:
        super().__init__(num_channels, None, *args, **kwargs)
        self._activation = act
        self.training = paddle.in_dynamic_mode() or not self._is_test

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return activate_by_name(super().forward(input), self._activation)


class LayerNormBase(paddle.nn.LayerNorm):  # type: ignore[misc]
    """`LayerNorm` with an activation."""

    def __init__(
        self,
        normalized_shape: Any,
        scale: bool = True,
        shift: bool = True,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
        dtype: Any = "float32",
    ) -> None:
        weight_attr = param_attr if scale else False
        bias_attr = bias_attr if shift else False
        super().__init__(normalized_shape, epsilon, weight_attr=weight_attr, bias_attr=bias_attr)
        self._act = act
        if dtype != "float32":
            self.to(dtype=dtype)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return activate_by_name(super().forward(input), self._act)


class EmbeddingBase(paddle.nn.Embedding):  # type: ignore[misc]
    """`Embedding` whose two sizes come as a pair."""

    def __init__(
        self,
        size: Any,
        is_sparse: bool = False,
        is_distributed: bool = False,
        padding_idx: int | None = None,
        param_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(size[0], size[1], sparse=is_sparse, weight_attr=param_attr)
        with_padding_index(self, padding_idx)
        if dtype != "float32":
            self.to(dtype=dtype)
