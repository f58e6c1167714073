"""Values that may be tensors, arrays or plain Python."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle


def is_paddle_tensor(value: Any) -> bool:
    """Whether this is a tensor, in either mode."""
    return hasattr(value, "stop_gradient")


def cast_like(value: Any, model: Any) -> Any:
    """`value` in the dtype of `model`, if both are tensors."""
    differs = is_paddle_tensor(value) and is_paddle_tensor(model) and value.dtype != model.dtype
    return value.astype(model.dtype) if differs else value


def keep_one_axis(value: Any) -> Any:
    """A 0-d tensor with shape [1]; any other value as it is."""
    return value.reshape([1]) if is_paddle_tensor(value) and len(value.shape) == 0 else value


def own_copy(value: Any) -> Any:
    """A part of a tensor, with memory of its own; any other value, such as a parameter from a list, as it is."""
    return value.clone() if type(value) is paddle.Tensor else value


def with_element_axis(value: Any) -> Any:
    """A vector as a column, so that a loop over it gives tensors of shape [1]; any other value as it is."""
    return value.unsqueeze(-1) if is_paddle_tensor(value) and len(value.shape) == 1 else value


def dtype_text(dtype: Any) -> str:
    """A tensor's dtype as Paddle 1.x wrote it, such as "VarType.FP32"; `str` of any other."""
    if not isinstance(dtype, paddle.dtype):
        return str(dtype)
    return "VarType." + str(dtype.name).replace("BFLOAT", "BF").replace("FLOAT", "FP")


def is_given(value: Any) -> bool:
    """Whether a value is true. A graph tensor always is, though Paddle 3 refuses to say so."""
    return (is_paddle_tensor(value) and not paddle.in_dynamic_mode()) or bool(value)


def is_tensor_or_true(value: Any) -> bool:
    """Whether a value is true. In Paddle 1.6 every tensor was, in dygraph mode too."""
    return is_paddle_tensor(value) or bool(value)


def as_numbers(values: Any) -> tuple[Any, ...]:
    """Each array of one element as a plain number."""
    return tuple(np.asarray(value).item() for value in values)
