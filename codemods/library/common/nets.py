"""The blocks of `nets`. Each is given the functions that create its layers, as those differ between targets."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F


def conv_stack(
    x: paddle.Tensor,
    filters: Any,
    conv2d: Any,
    batch_norm: Any,
    size: Any = 3,
    padding: Any = 1,
    act: str | None = None,
    param_attr: Any = None,
    with_batch_norm: Any = False,
    drop_rate: Any = 0.0,
) -> paddle.Tensor:
    """Convolutions in a row, each with optional batch norm and dropout. Each option is one value, or one a layer."""

    def per_layer(option: Any) -> Any:
        return option if hasattr(option, "__len__") else [option] * len(filters)

    options = map(per_layer, (size, padding, param_attr, with_batch_norm, drop_rate))
    for count, kernel, pad, attr, is_normalized, rate in zip(filters, *options):
        x = conv2d(x, count, kernel, padding=pad, param_attr=attr, act=None if is_normalized else act)
        if is_normalized:
            x = F.dropout(batch_norm(x, act=act), rate, mode="downscale_in_infer")
    return x


def multi_head_attention(
    queries: paddle.Tensor, keys: paddle.Tensor, values: paddle.Tensor, fc: Any, heads: int = 1, drop_rate: float = 0.0
) -> paddle.Tensor:
    """Scaled dot-product attention. With several heads, each input is first projected by an `fc` layer."""

    def split_into_heads(x: paddle.Tensor) -> paddle.Tensor:
        width = x.shape[-1]
        projected = fc(x, width, num_flatten_dims=2)
        return projected.reshape([0, 0, heads, width // heads]).transpose([0, 2, 1, 3])

    if heads > 1:
        queries, keys, values = map(split_into_heads, (queries, keys, values))
    weights = F.softmax(paddle.matmul(queries * keys.shape[-1] ** -0.5, keys, transpose_y=True))
    out = paddle.matmul(F.dropout(weights, drop_rate, mode="downscale_in_infer"), values)
    return out.transpose([0, 2, 1, 3]).flatten(2) if heads > 1 else out
