"""Running recurrent cells over a padded batch in a static graph."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F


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


def array_from(first: paddle.Tensor) -> Any:
    """A tensor array that starts with this item."""
    return paddle.tensor.array_write(first, paddle.zeros([1], "int64"), empty_array(first.dtype))


def array_item(array: Any, index: paddle.Tensor, like: paddle.Tensor) -> paddle.Tensor:
    """An item of a tensor array whose items are shaped as `like`."""
    return with_known_sizes(paddle.tensor.array_read(array, index), like.shape)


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
    nothings = [paddle.where(paddle.zeros_like(x, "bool"), x, paddle.zeros_like(x)).sum() for x in items]
    zero = paddle.add_n([nothing.astype("float32") for nothing in nothings])
    return paddle.utils.map_structure(lambda x: x + zero.astype(x.dtype) if paddle.is_floating_point(x) else x, results)


def arrays_outside_loop(outputs: Any) -> Any:
    """A tensor array for each output of the `While` body that is being built; they outlive the loop."""
    program = paddle.static.default_main_program()
    has_blocks = isinstance(program, paddle.base.framework.Program)  # Paddle 2
    if has_blocks:
        body = program.current_block()
        program.current_block_idx = body.parent_idx
    arrays = paddle.utils.map_structure(lambda output: empty_array(output.dtype), outputs)
    if has_blocks:
        program.current_block_idx = body.idx
        return arrays
    creations = [array.get_defining_op() for array in paddle.utils.flatten(arrays)]
    body = creations[0].get_parent_block()
    # Parameters that the cell has just made belong outside too, or they would not be trained.
    for op in [op for op in body.ops if op.name() == "builtin.parameter"] + creations:
        op.move_before(body.parent_op)
    return arrays


def run_rnn(
    cell: Any,
    inputs: Any,
    initial_states: Any = None,
    sequence_length: paddle.Tensor | None = None,
    time_major: bool = False,
    is_reverse: bool = False,
    **kwargs: Any,
) -> Any:
    """Run a cell along the time axis of a static graph. Returns the outputs of all steps and the last states."""
    each, write = paddle.utils.map_structure, paddle.tensor.array_write
    if initial_states is None:
        initial_states = cell.get_initial_states(batch_ref=inputs, batch_dim_idx=1 if time_major else 0)
    for state in paddle.utils.flatten(initial_states):
        state.stop_gradient = False  # Or no gradient would pass from one step to the one before.

    def swap_axes(x: paddle.Tensor) -> paddle.Tensor:
        return x if time_major else x.transpose([1, 0, *range(2, x.ndim)])

    def in_order(x: paddle.Tensor) -> paddle.Tensor:
        return paddle.flip(x, [0]) if is_reverse else x

    def unless_ended(new: paddle.Tensor, old: paddle.Tensor) -> paddle.Tensor:
        is_running = paddle.gather(mask, now).reshape([-1] + [1] * (new.ndim - 1)).astype(new.dtype)
        return new * is_running + old * (1 - is_running)

    inputs = each(lambda x: in_order(swap_axes(x)), inputs)
    steps = paddle.shape(paddle.utils.flatten(inputs)[0])[:1].astype("int64")
    if sequence_length is not None:
        mask = in_order(F.sequence_mask(sequence_length, steps.astype("int32"), "float32").transpose([1, 0]))
    histories = each(array_from, initial_states)
    step = paddle.zeros([1], "int64")
    goes_on = step < steps
    with paddle.static.nn.control_flow.While(goes_on).block():
        now, following = paddle.assign(step), step + 1  # The backward pass needs each step's own index.
        states = each(lambda history, first: array_item(history, now, first), histories, initial_states)
        step_inputs = each(lambda x: paddle.gather(x, now).squeeze(0), inputs)
        outputs, new_states = cell(step_inputs, each(lambda state: state, states), **kwargs)
        if sequence_length is not None:
            new_states = each(unless_ended, new_states, states)
        each(lambda state, history: write(state, following, history), new_states, histories)
        records = arrays_outside_loop(outputs)
        each(lambda output, record: write(output, now, record), outputs, records)
        paddle.assign(following, step)
        paddle.assign(following < steps, goes_on)
    all_outputs = each(lambda record, output: swap_axes(in_order(stacked_items(record, output))), records, outputs)
    last_states = each(lambda history, first: array_item(history, steps, first), histories, initial_states)
    return tied_to_last_items((all_outputs, last_states), last_states)
