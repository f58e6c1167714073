"""Tensor arrays: lists in dygraph mode, and growing variables in a static graph."""

from .engine import api

_INDICES = "first, second = layers.fill_constant([1], 'int64', 0), layers.fill_constant([1], 'int64', 1)\n"
_FILLED = _INDICES + "array = layers.array_write(x, first)\nlayers.array_write(y * 2, i=second, array=array)\n"

api(
    "layers.create_array",
    "paddle.tensor.create_array",
    _INDICES + "layers.array_read(layers.array_write(x, first, layers.create_array(dtype='float32')), first)",
)
api("layers.array_write", "paddle.tensor.array_write", _FILLED + "layers.array_read(array, first) * 3")
api("layers.array_read", "paddle.tensor.array_read", _FILLED + "layers.array_read(array=array, i=second) * 3")
api("layers.array_length", "paddle.tensor.array_length", _FILLED + "layers.array_length(array)")
api(
    "layers.tensor_array_to_tensor",
    "paddle.tensor.manipulation.tensor_array_to_tensor(input, axis=axis, use_stack=use_stack, name=name)",
    _FILLED + "layers.tensor_array_to_tensor(array)",
    _FILLED + "layers.tensor_array_to_tensor(array, 0, None, True)",
)
