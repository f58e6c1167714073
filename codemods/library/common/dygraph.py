"""Tensors and devices in dygraph mode."""

from __future__ import annotations

from typing import Any

import paddle


def ensure_tensor(value: Any) -> paddle.Tensor:
    """A tensor stays as it is, gradient and all; anything else is copied into one."""
    return value if paddle.is_tensor(value) else paddle.to_tensor(value)


def use_dygraph(place: Any = None) -> None:
    """Switch to dygraph mode, on this place."""
    paddle.disable_static()
    if place is not None:
        paddle.set_device("cpu" if isinstance(place, paddle.CPUPlace) else f"gpu:{place.get_device_id()}")


def ensure_tensor_as(value: Any, dtype: Any) -> paddle.Tensor:
    """Data as a tensor of this dtype; a tensor as it is."""
    return value if isinstance(value, paddle.Tensor) else paddle.to_tensor(value, dtype=dtype)


def unregister_buffer(layer: Any, name: str) -> None:
    """Let an attribute that holds a tensor be given any value. A Layer keeps it as a buffer, which takes no other."""
    if name in getattr(layer, "_buffers", ()):
        vars(layer)[name] = layer._buffers.pop(name)
