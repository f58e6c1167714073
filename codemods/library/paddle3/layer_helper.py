"""The part of `LayerHelper` that custom layers use to create parameters."""

from __future__ import annotations

from typing import Any

import paddle

from ..common.named_activation import activate_by_name
from .parameters import parameter


class LayerHelper(paddle.base.layer_helper.LayerHelper):  # type: ignore[misc]
    """Shares parameters by name, and adds biases and activations without `append_op`, which Paddle 3 lacks."""

    def __init__(self, layer_type: str, **kwargs: Any) -> None:
        # Paddle's own automatic names ignore `unique_name.guard`.
        kwargs["name"] = kwargs.get("name") or paddle.utils.unique_name.generate(layer_type)
        super().__init__(layer_type, **kwargs)

    def create_parameter(
        self, attr: Any, shape: Any, dtype: Any = None, is_bias: bool = False, default_initializer: Any = None
    ) -> Any:
        return parameter(self.name, attr, shape, default_initializer, is_bias, dtype or "float32")

    def append_bias_op(self, input_var: Any, dim_start: int = 1, dim_end: int | None = None) -> Any:
        shape = input_var.shape[dim_start:dim_end]
        bias = self.create_parameter(self.bias_attr, shape, input_var.dtype, is_bias=True)
        trailing = len(input_var.shape[dim_start:]) - len(shape)
        return input_var if bias is None else input_var + bias.reshape([*shape, *[1] * trailing])

    def append_activation(self, input_var: Any) -> Any:
        return activate_by_name(input_var, self.kwargs.get("act"))
