"""Hierarchical sigmoid as a static layer."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F


def hsigmoid_layer(
    x: paddle.Tensor,
    label: paddle.Tensor,
    num_classes: int,
    create_parameter: Any,
    param_attr: Any = None,
    bias_attr: Any = None,
    name: str | None = None,
    path_table: Any = None,
    path_code: Any = None,
) -> paddle.Tensor:
    """`F.hsigmoid_loss` with a weight and a bias for each inner node of the tree."""
    name = name or paddle.utils.unique_name.generate("hierarchical_sigmoid")
    nodes = num_classes - 1 if path_table is None else num_classes
    weight = create_parameter([nodes, x.shape[1]], x.dtype, name, paddle.ParamAttr._to_attr(param_attr))
    bias_attr = paddle.ParamAttr._to_attr(bias_attr)
    bias = create_parameter([nodes, 1], x.dtype, name, bias_attr, is_bias=True) if bias_attr else None
    return F.hsigmoid_loss(x, label, num_classes, weight, bias, path_table, path_code)
