"""Beam search, and the loop that runs a decoder."""

from __future__ import annotations

import contextlib
from typing import Any

import paddle

from .loop_arrays import array_from, arrays_outside_loop, read_items, stacked_items, tied_to_last_items, write_items
from .raw_operators import run_operator


def beam_search(
    pre_ids: paddle.Tensor,
    pre_scores: paddle.Tensor,
    ids: paddle.Tensor | None,
    scores: paddle.Tensor,
    beam_size: int,
    end_id: int,
    level: int = 0,
    is_accumulated: bool = True,
    name: str | None = None,
    return_parent_idx: bool = False,
) -> tuple[paddle.Tensor, ...]:
    """One step of a beam search over LoD candidates: the ids and scores that stay, and on request their parents."""
    results = run_operator(
        "beam_search",
        {"pre_ids": pre_ids, "pre_scores": pre_scores, "ids": ids, "scores": scores},
        {"selected_ids": pre_ids.dtype, "selected_scores": pre_scores.dtype, "parent_idx": "int32"},
        level=level,
        beam_size=beam_size,
        end_id=end_id,
        is_accumulated=is_accumulated,
    )
    return tuple(results if return_parent_idx else results[:2])


def beam_search_decode(
    ids: Any, scores: Any, beam_size: int, end_id: int, name: str | None = None
) -> tuple[paddle.Tensor, ...]:
    """The whole hypotheses and their scores, from tensor arrays of each step's beam."""
    outputs = {"SentenceIds": ids.dtype, "SentenceScores": scores.dtype}
    inputs = {"Ids": ids, "Scores": scores}
    return tuple(run_operator("beam_search_decode", inputs, outputs, beam_size=beam_size, end_id=end_id))


def decoding_loop(
    decoder: Any,
    inits: Any,
    max_step_num: int | None,
    output_time_major: bool,
    impute_finished: bool,
    is_test: bool,
    return_length: bool,
    step_options: dict[str, Any],
    tracks_own_finished: bool,
) -> tuple[Any, ...]:
    """A decoder's steps in a `While` loop. With `tracks_own_finished`, it takes the decoder's flags and lengths."""
    map_nest = paddle.utils.map_structure
    first_inputs, first_states, first_finished = decoder.initialize(inits)
    first = [first_inputs, first_states]
    carried_arrays = map_nest(array_from, first)
    step = paddle.zeros([1], "int64")
    finished = paddle.assign(first_finished)
    lengths = paddle.zeros_like(first_finished, "int64")
    goes_on = paddle.logical_not(paddle.all(finished)).reshape([1])

    def unless_finished(new: paddle.Tensor, old: paddle.Tensor) -> paddle.Tensor:
        keeps = finished.unsqueeze(list(range(finished.ndim, new.ndim))) if new.ndim > finished.ndim else finished
        dtype = "int32" if new.dtype == finished.dtype else new.dtype  # Booleans cannot be multiplied.
        keeps = keeps.astype(dtype)
        return (old.astype(dtype) * keeps + new.astype(dtype) * (1 - keeps)).astype(new.dtype)

    def with_loop_flags(new: paddle.Tensor, initial: paddle.Tensor) -> paddle.Tensor:
        return has_ended if initial is first_finished else new

    with paddle.static.nn.control_flow.While(goes_on, is_test=is_test).block():
        now, following = paddle.assign(step), step + 1  # The backward pass needs each step's own index.
        inputs, states = read_items(carried_arrays, now, like=first)
        outputs, new_states, new_inputs, has_ended = decoder.step(now, inputs, states, **step_options)
        if tracks_own_finished:  # As a beam search must, whose beams change places.
            new_lengths = getattr(new_states, "lengths", lengths)
        else:
            new_lengths = lengths + paddle.logical_not(finished).astype("int64")
            has_ended = paddle.logical_or(has_ended, finished)
            if impute_finished:
                new_states = map_nest(unless_finished, new_states, states)
            if is_test:  # Paddle 1 then kept one copy of the flags, for the decoder and for the loop.
                new_states = map_nest(with_loop_flags, new_states, first_states)
        write_items([new_inputs, new_states], following, carried_arrays)
        output_arrays = arrays_outside_loop(outputs)
        write_items(outputs, now, output_arrays)

        paddle.assign(new_lengths, lengths)
        paddle.assign(has_ended, finished)
        paddle.assign(following, step)
        is_open = paddle.logical_not(paddle.all(has_ended)).reshape([1])
        if max_step_num is not None:
            is_open = paddle.logical_and(is_open, now < max_step_num)
        paddle.assign(is_open, goes_on)

    last_inputs, states = read_items(carried_arrays, step, like=first)
    outputs = map_nest(stacked_items, output_arrays, outputs)
    outputs, states = tied_to_last_items([outputs, states], [last_inputs, states])
    with contextlib.suppress(NotImplementedError):
        outputs, states = decoder.finalize(outputs, states, lengths)
    if not output_time_major:
        outputs = map_nest(lambda x: x.transpose([1, 0, *range(2, x.ndim)]), outputs)
    return (outputs, states, lengths) if return_length else (outputs, states)


def dynamic_decode(
    decoder: Any,
    inits: Any = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """Run a decoder in a static graph until each place in the batch has finished once, or past `max_step_num`."""
    options = inits, max_step_num, output_time_major, impute_finished, is_test, return_length
    return decoding_loop(decoder, *options, kwargs, tracks_own_finished=False)


def run_decoder(
    decoder: Any,
    inits: Any = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """`paddle.nn.dynamic_decode`, whose own loop in a static graph fails or gives other results than Paddle 2.x's."""
    options = inits, max_step_num, output_time_major, impute_finished, is_test, return_length
    if paddle.in_dynamic_mode():
        return tuple(paddle.nn.dynamic_decode(decoder, *options, **kwargs))
    return decoding_loop(decoder, *options, kwargs, decoder.tracks_own_finished)
