"""Inputs of the operators whose backward pass crashes unless it has a gradient to write for each."""

from __future__ import annotations

from typing import Any

import paddle


def differentiable(x: Any) -> Any:
    """`x`; or if it takes no gradient, a stand-in that takes one and passes none on."""
    if x is None or not x.stop_gradient or not paddle.is_floating_point(x):
        return x
    stand_in = x.detach() if paddle.in_dynamic_mode() else paddle.assign(x)
    stand_in.stop_gradient = False
    return stand_in


def differentiable_together(*inputs: Any) -> list[Any]:
    """The inputs, of which either all take a gradient or none."""
    if all(x is None or x.stop_gradient for x in inputs):
        return list(inputs)
    return [differentiable(x) for x in inputs]
