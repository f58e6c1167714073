"""Tensor arrays that pass gradients on."""

from __future__ import annotations

from typing import Any

import paddle


def write_item(x: paddle.Tensor, i: paddle.Tensor, array: Any = None) -> Any:
    """`array_write`, without letting a constant item stop the gradients of the other items."""
    array = paddle.tensor.array_write(x, i, array)
    if not isinstance(array, list) and paddle.is_floating_point(x):
        array.stop_gradient = False
    return array


def axis_from_front(array: Any, axis: int, use_stack: bool = False) -> int:
    """The same axis of the joined items, counted from the front. In a graph, a negative one corrupts memory."""
    if isinstance(array, (list, tuple)) or axis >= 0:
        return axis
    if isinstance(array, paddle.static.Variable):
        shapes = [array.desc.shape()]
    else:
        shapes = [op.operand_source(1).shape for op in array.all_used_ops() if op.name() == "pd_op.array_write_"]
    if not shapes or axis + len(shapes[0]) + use_stack < 0:
        raise ValueError(f"the items of this array are not known to have an axis {axis}: count it from the front")
    return axis + len(shapes[0]) + use_stack


def join_items(array: Any, axis: int = 1, name: str | None = None, use_stack: bool = False) -> tuple[Any, Any]:
    """The items joined, and the size of each along `axis`, which Paddle leaves empty in a static graph."""
    joined, sizes = paddle.tensor.manipulation.tensor_array_to_tensor(array, axis, use_stack, name)
    if isinstance(array, list):
        return joined, sizes
    count = paddle.tensor.array_length(array).reshape([1])
    places = paddle.arange(count[0], dtype="int64")

    def measure(index: Any, sizes: Any) -> list[Any]:
        size = paddle.shape(paddle.tensor.array_read(array, index))[axis].astype("int64")
        return [index + 1, sizes + (places == index).astype("int64") * size]

    start = [paddle.zeros([1], "int64"), places * 0]
    _, sizes = paddle.static.nn.while_loop(lambda index, _: index < count, measure, start)
    return joined, sizes.astype("int32")
