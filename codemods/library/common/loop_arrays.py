"""The tensor arrays in which a static `While` loop keeps the states and outputs of its steps."""

from __future__ import annotations

from typing import Any

import paddle


def empty_array(dtype: Any) -> Any:
    """A tensor array that is empty at the start of every run. Paddle 2.6's keeps its length from the run before."""
    array = paddle.tensor.create_array(dtype)
    if isinstance(array, paddle.static.Variable):
        blank = paddle.tensor.create_array(dtype)
        blank.stop_gradient = True
        paddle.assign(blank, array)
        array.stop_gradient = False
    return array


def with_known_sizes(x: paddle.Tensor, shape: Any) -> paddle.Tensor:
    """`x` with the sizes in `shape` that are known. Paddle forgets them in a tensor array."""
    return x if list(x.shape) == list(shape) else x.reshape([max(size, 0) for size in shape])


def with_declared_length(x: paddle.Tensor, length: int) -> paddle.Tensor:
    """`x`, stated to have this many rows. Unchecked on Paddle 2.6, which is wrong about it after `sequence_pad`."""
    if not isinstance(x, paddle.static.Variable):
        return with_known_sizes(x, [length, *x.shape[1:]])
    x.desc.set_shape([length, *x.shape[1:]])
    return x


def array_from(first: paddle.Tensor) -> Any:
    """A tensor array that starts with this item."""
    return paddle.tensor.array_write(first, paddle.zeros([1], "int64"), empty_array(first.dtype))


def read_items(arrays: Any, index: paddle.Tensor, like: Any) -> Any:
    """One item from each of a nest of tensor arrays, whose items are shaped as the tensors in `like`."""

    def read(array: Any, model: paddle.Tensor) -> paddle.Tensor:
        return with_known_sizes(paddle.tensor.array_read(array, index), model.shape)

    return paddle.utils.map_structure(read, arrays, like)


def write_items(items: Any, index: paddle.Tensor, arrays: Any) -> None:
    """Put each tensor of a nest into its own tensor array."""
    for item, array in zip(paddle.utils.flatten(items), paddle.utils.flatten(arrays)):
        paddle.tensor.array_write(item, index, array)


def stacked_items(array: Any, like: paddle.Tensor) -> paddle.Tensor:
    """The items of a tensor array, which are shaped as `like`, along a new first axis."""
    stack = paddle.tensor.manipulation.tensor_array_to_tensor(array, axis=0, use_stack=True)[0]
    return with_known_sizes(stack, [-1, *like.shape])


def tied_to_last_items(results: Any, last_items: Any) -> Any:
    """`results` plus zero, so that each array's last item gets a gradient. Paddle 2.6 would reuse an earlier run's."""
    items = [x for x in paddle.utils.flatten(last_items) if isinstance(x, paddle.static.Variable)]
    items = [x for x in items if paddle.is_floating_point(x)]
    if not items:
        return results
    # Not `x * 0`, which would turn an infinite score into NaN.
    zeros = [paddle.where(paddle.zeros_like(x, "bool"), x, paddle.zeros_like(x)).sum() for x in items]
    zero = paddle.add_n([part.astype("float32") for part in zeros])
    return paddle.utils.map_structure(lambda x: x + zero.astype(x.dtype) if paddle.is_floating_point(x) else x, results)


def arrays_outside_loop(outputs: Any) -> Any:
    """A tensor array for each output of the `While` body that is being built; they outlive the loop."""

    def create_arrays() -> Any:
        return paddle.utils.map_structure(lambda output: empty_array(output.dtype), outputs)

    program = paddle.static.default_main_program()
    if isinstance(program, paddle.base.framework.Program):  # Paddle 2 can build in the outer block.
        body = program.current_block()
        program.current_block_idx = body.parent_idx
        arrays = create_arrays()
        program.current_block_idx = body.idx
        return arrays

    arrays = create_arrays()
    creations = [array.get_defining_op() for array in paddle.utils.flatten(arrays)]
    body = creations[0].get_parent_block()
    # Parameters that the cell has just made belong outside too, or they would not be trained.
    parameters = [op for op in body.ops if op.name() == "builtin.parameter"]
    for op in parameters + creations:
        op.move_before(body.parent_op)
    return arrays
