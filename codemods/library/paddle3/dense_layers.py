"""Fully connected layers, embeddings and PReLU, with the parameter names of Paddle 1.x."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from ..common.frozen_inputs import differentiable
from ..common.named_activation import activate_by_name
from .parameters import parameter


def fc(
    input: Any,
    size: int,
    num_flatten_dims: int = 1,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Any:
    """A fully connected layer over the axes from `num_flatten_dims` on. Several inputs each get a weight."""
    name = name or paddle.utils.unique_name.generate("fc")
    inputs = input if isinstance(input, (list, tuple)) else [input]
    attrs = list(param_attr) if isinstance(param_attr, (list, tuple)) else [param_attr]
    if len(attrs) == 1:
        attrs *= len(inputs)
    if len(attrs) != len(inputs):
        raise ValueError(f"{name} has {len(inputs)} inputs and {len(attrs)} parameter attributes")
    products = []
    for x, attr in zip(inputs, attrs):
        sizes = x.shape[num_flatten_dims:]
        width = int(np.prod(sizes)) if min(sizes) >= 0 else -1
        weight = parameter(name, attr, [width, size], dtype=x.dtype)
        if len(sizes) > 1:  # Not `flatten`, which has no second derivative for a gradient penalty.
            x = paddle.reshape(x, [0] * num_flatten_dims + [width])
        products.append(paddle.matmul(x, weight))
    out = paddle.add_n(products) if len(products) > 1 else products[0]
    bias = parameter(name, bias_attr, [size], bias=True, dtype=out.dtype)
    return activate_by_name(out if bias is None else out + bias, act)


def embedding(
    input: Any,
    size: Any,
    is_sparse: bool = False,
    padding_idx: int | None = None,
    param_attr: Any = None,
    dtype: Any = "float32",
) -> Any:
    """The rows of a table of shape `size` at the ids in `input`; zeros for `padding_idx`."""
    table = parameter(paddle.utils.unique_name.generate("embedding"), param_attr, size, dtype=dtype)
    if not is_sparse or padding_idx is None:
        return F.embedding(input, table, padding_idx, sparse=bool(is_sparse))
    # A sparse gradient also holds the padding's row, which counts when it is clipped by a norm.
    rows = F.embedding(input, table, sparse=True)
    is_padding = (input == padding_idx % size[0]).unsqueeze(-1).astype(rows.dtype)
    return rows - (rows * is_padding).detach()


def prelu(x: Any, mode: str, param_attr: Any = None, name: str | None = None) -> Any:
    """A leaky ReLU that learns one slope for "all", or one for each "channel" or "element"."""
    if mode == "all":
        shape = [1]
    elif mode == "channel":
        shape = [1, x.shape[1], 1, 1]
    elif mode == "element":
        shape = [1, *x.shape[1:]]
    else:
        raise ValueError(f"the mode of a PReLU is all, channel or element, not {mode}")
    name = name or paddle.utils.unique_name.generate("prelu")
    slope = parameter(name, param_attr, shape, paddle.nn.initializer.Constant(0.25), dtype=x.dtype)
    if mode == "element":
        return F.relu(x) - slope * F.relu(-x)
    return F.prelu(differentiable(x), paddle.flatten(slope))


def bilinear_tensor_product(
    x: Any,
    y: Any,
    size: int,
    act: str | None = None,
    name: str | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
) -> Any:
    """`size` learned bilinear forms of the rows of `x` and `y`."""
    name = name or paddle.utils.unique_name.generate("bilinear_tensor_product")
    weight = parameter(name, param_attr, [size, x.shape[1], y.shape[1]], dtype=x.dtype)
    bias = parameter(name, bias_attr, [1, size], bias=True, dtype=x.dtype)
    return activate_by_name(F.bilinear(x, y, weight, bias), act)
