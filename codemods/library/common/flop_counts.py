"""Counting a network's operations."""

from __future__ import annotations

from typing import Any

import paddle


def count_flops(net: Any, input_size: Any, custom_ops: Any = None, print_detail: bool = False) -> Any:
    """`paddle.flops`, which calls `int` on counts of shape `[1]`. NumPy 2.4 refuses that, so they lose the axis."""
    if not isinstance(net, paddle.nn.Layer):
        return paddle.flops(net, input_size, custom_ops, print_detail)

    def drop_axes(*_: Any) -> None:
        for layer in net.sublayers():
            if "input_shape" in layer._buffers:
                for name in ("total_ops", "total_params"):
                    layer._buffers[name] = layer._buffers[name].reshape([])

    hook = net.register_forward_post_hook(drop_axes)
    try:
        return paddle.flops(net, input_size, custom_ops, print_detail)
    finally:
        hook.remove()
