"""Running recurrent cells over a padded batch in a static graph."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F

from .loop_arrays import (
    array_from,
    arrays_outside_loop,
    read_items,
    stacked_items,
    tied_to_last_items,
    with_declared_length,
    write_items,
)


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
    map_nest = paddle.utils.map_structure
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

    inputs = map_nest(lambda x: in_order(swap_axes(x)), inputs)
    step_count = paddle.shape(paddle.utils.flatten(inputs)[0])[:1].astype("int64")
    if sequence_length is not None:
        mask = in_order(F.sequence_mask(sequence_length, step_count.astype("int32"), "float32").transpose([1, 0]))
    state_arrays = map_nest(array_from, initial_states)
    step = paddle.zeros([1], "int64")
    goes_on = step < step_count

    with paddle.static.nn.control_flow.While(goes_on).block():
        now, following = paddle.assign(step), step + 1  # The backward pass needs each step's own index.
        states = read_items(state_arrays, now, like=initial_states)
        step_inputs = map_nest(lambda x: paddle.gather(x, now).squeeze(0), inputs)
        own_states = map_nest(lambda state: state, states)  # New lists, which the cell may change.
        outputs, new_states = cell(step_inputs, own_states, **kwargs)
        paddle.utils.assert_same_structure(new_states, states)
        if sequence_length is not None:
            new_states = map_nest(unless_ended, new_states, states)
        write_items(new_states, following, state_arrays)
        output_arrays = arrays_outside_loop(outputs)
        write_items(outputs, now, output_arrays)
        paddle.assign(following, step)
        paddle.assign(following < step_count, goes_on)

    def all_steps(array: Any, output: paddle.Tensor) -> paddle.Tensor:
        length = paddle.utils.flatten(inputs)[0].shape[0]
        return swap_axes(in_order(with_declared_length(stacked_items(array, output), length)))

    all_outputs = map_nest(all_steps, output_arrays, outputs)
    last_states = read_items(state_arrays, step_count, like=initial_states)
    return tied_to_last_items((all_outputs, last_states), last_states)
