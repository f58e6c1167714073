"""The dense layers of Paddle 1.6, with its arguments and parameter names."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from .dygraph import ensure_tensor
from .layer_classes import GRUUnitLayer
from .named_activation import activate_by_name
from .scoped_layer import ScopedLayer, other_name_for


class ScopedFC(ScopedLayer):
    """A linear layer on the flattened last axes of one input or several, whose sizes it takes from the first call."""

    _name_in_scope = "FC"
    weight, _b = other_name_for("_w0"), other_name_for("bias")
    _w = property(lambda self: self.weight, lambda self, value: self.weight.set_value(value))

    def __init__(
        self,
        name_scope: str,
        size: int,
        num_flatten_dims: int = 1,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
        is_test: bool = False,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(name_scope, dtype)
        self._size, self._num_flatten_dims, self._act = size, num_flatten_dims, act
        self._param_attr, self._bias_attr = param_attr, bias_attr

    def _build_once(self, input: Any) -> None:
        inputs = input if isinstance(input, (list, tuple)) else [input]
        attrs = self._param_attr if isinstance(self._param_attr, (list, tuple)) else [self._param_attr]
        if len(attrs) == 1 and len(inputs) > 1:
            attrs = [copy.deepcopy(attrs[0]) for _ in inputs]
        for index, each in enumerate(inputs):
            shape = [np.prod(each.shape[self._num_flatten_dims :]), self._size]
            self.add_parameter(f"_w{index}", self.create_parameter(attrs[index], shape, self._dtype))
        self.bias = self.create_parameter(self._bias_attr, [self._size], self._dtype, is_bias=True)

    def forward(self, input: Any) -> paddle.Tensor:
        products = []
        for index, each in enumerate(input if isinstance(input, (list, tuple)) else [input]):
            weight = getattr(self, f"_w{index}")
            rows = each if hasattr(each, "stop_gradient") else ensure_tensor(each)
            products.append(paddle.matmul(rows.reshape([0] * self._num_flatten_dims + [weight.shape[0]]), weight))
        out = sum(products[1:], products[0])
        return activate_by_name(out if self.bias is None else out + self.bias, self._act)


class ScopedEmbedding(ScopedLayer):
    """An embedding of ids whose last axis has the size one; the vectors take that axis's place."""

    _name_in_scope = "Embedding"
    _w = other_name_for("weight")

    def __init__(
        self,
        name_scope: str,
        size: Any,
        is_sparse: bool = False,
        is_distributed: bool = False,
        padding_idx: int | None = None,
        param_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(name_scope, dtype)
        self._size, self._is_sparse = size, is_sparse
        self._padding_idx = None if padding_idx is None else padding_idx % size[0]
        self.weight = self.create_parameter(param_attr, size, dtype)

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        return F.embedding(input.squeeze(-1), self.weight, self._padding_idx, sparse=self._is_sparse)


class ScopedGRUUnit(ScopedLayer):
    """One GRU step on an input that is already projected, in a name scope."""

    _name_in_scope = "GRUUnit"
    _weight, _bias = other_name_for("weight"), other_name_for("bias")

    def __init__(
        self,
        name_scope: str,
        size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        activation: str = "tanh",
        gate_activation: str = "sigmoid",
        origin_mode: bool = False,  # Paddle 1.6 ignored it too.
        dtype: Any = "float32",
    ) -> None:
        super().__init__(name_scope, dtype)
        hidden_size = size // 3
        self.weight = self.create_parameter(param_attr, [hidden_size, 3 * hidden_size], dtype)
        self.bias = self.create_parameter(bias_attr, [1, 3 * hidden_size], dtype, is_bias=True)
        self._act = None if activation == "identity" else activation
        self._gate_act = None if gate_activation == "identity" else gate_activation

    def forward(self, input: paddle.Tensor, hidden: paddle.Tensor) -> tuple[Any, Any, Any]:
        return GRUUnitLayer.forward(self, input, hidden)


class ScopedPRelu(ScopedLayer):
    """A learnt slope below zero, whose shape comes from the first call. By "element" it includes the batch axis."""

    _name_in_scope = "PRelu"
    _alpha = other_name_for("weight")

    def __init__(self, name_scope: str, mode: str, param_attr: Any = None) -> None:
        super().__init__(name_scope)
        if mode not in ("all", "channel", "element"):
            raise ValueError(f"the mode must be all, channel or element, not {mode}")
        self._mode, self._param_attr = mode, param_attr

    def _build_once(self, input: paddle.Tensor) -> None:
        shape = [1] if self._mode == "all" else input.shape if self._mode == "element" else [1, input.shape[1], 1, 1]
        self.weight = self.create_parameter(
            self._param_attr, shape, "float32", False, paddle.nn.initializer.Constant(1)
        )

    def forward(self, input: paddle.Tensor) -> paddle.Tensor:
        slope = self.weight
        if self._mode == "channel":
            slope = slope.reshape([-1] + [1] * (len(input.shape) - 2))
        return paddle.where(input > 0, input, input * slope)


class ScopedBilinear(ScopedLayer):
    """`x W y + b` for each output, with the sizes of `x` and `y` from the first call."""

    _name_in_scope = "BilinearTensorProduct"
    _w, _bias_param = other_name_for("weight"), other_name_for("bias")

    def __init__(
        self,
        name_scope: str,
        size: int,
        name: str | None = None,
        act: str | None = None,
        param_attr: Any = None,
        bias_attr: Any = None,
    ) -> None:
        super().__init__(name_scope)
        self._size, self._act, self._param_attr, self._bias_attr = size, act, param_attr, bias_attr

    def _build_once(self, x: paddle.Tensor, y: paddle.Tensor) -> None:
        self.weight = self.create_parameter(self._param_attr, [self._size, x.shape[1], y.shape[1]], x.dtype)
        self.bias = self.create_parameter(self._bias_attr, [1, self._size], x.dtype, is_bias=True)

    def forward(self, x: paddle.Tensor, y: paddle.Tensor) -> paddle.Tensor:
        return activate_by_name(F.bilinear(x, y, self.weight, self.bias), self._act)
