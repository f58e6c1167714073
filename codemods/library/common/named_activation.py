"""Activations that are chosen by name while the program runs."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F


def activate_by_name(x: paddle.Tensor, act: str | None) -> paddle.Tensor:
    """Apply the activation that `act` names, if any, with its Paddle 1.x defaults."""
    if act is None:
        return x
    if act == "leaky_relu":
        return F.leaky_relu(x, 0.02)
    if act == "hard_sigmoid":
        return F.hardsigmoid(x, 0.2, 0.5)
    if act == "brelu":
        return F.hardtanh(x, 0.0, 24.0)
    if act == "soft_relu":
        return F.softplus(paddle.clip(x, -40.0, 40.0))
    renamed = {
        "hard_shrink": "hardshrink",
        "hard_swish": "hardswish",
        "logsigmoid": "log_sigmoid",
        "tanh_shrink": "tanhshrink",
    }
    name = renamed.get(act, act)
    return getattr(F if hasattr(F, name) else paddle, name)(x)


class Activations:
    """The activations as attributes, under their Paddle 1.x names."""

    def __getattr__(self, name: str) -> Any:
        known = """relu relu6 leaky_relu elu selu gelu swish hard_swish hard_sigmoid sigmoid tanh softmax softplus
            softsign brelu soft_relu stanh logsigmoid tanh_shrink hard_shrink softshrink thresholded_relu mish
            log_softmax abs square exp log sqrt rsqrt reciprocal sin cos erf"""
        if name not in known.split():
            raise AttributeError(f"{name!r} is no activation; call its successor in `paddle` directly")
        return lambda x: activate_by_name(x, name)
