"""Reading dygraph tensors and their gradients."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..paddle_names import IS_EAGER, Tensor, core, read, storage

if TYPE_CHECKING:
    from ..journal import Array


def leaves(value: Any) -> list[Any]:
    """What nested lists, tuples and dicts hold."""
    if isinstance(value, dict):
        return leaves(list(value.values()))
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def tensors_in(value: Any) -> list[Any]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, Tensor)]


def arrays_of(tensors: list[Any]) -> list[Array]:
    arrays = [read(storage(tensor)) for tensor in tensors]
    return [array for array in arrays if array is not None]


def dense_gradient(tensor: Any) -> Array | None:
    gradient = getattr(tensor, "_ivar", tensor)._grad_ivar()
    if gradient is None:
        return None
    sparse = gradient.is_selected_rows() if IS_EAGER else gradient.type == core.VarDesc.VarType.SELECTED_ROWS
    if not sparse:
        return read(storage(gradient))
    selected = gradient.value().get_selected_rows()
    rows = read(selected.get_tensor())
    if rows is None:
        return None
    dense = np.zeros(tensor.shape, rows.dtype)
    np.add.at(dense, np.array(selected.rows(), "int64"), rows[: len(selected.rows())])
    return dense
