"""Beam search."""

from __future__ import annotations

from typing import Any

import paddle

from .lod import run_operator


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


class BeamSearchDecoder(paddle.nn.BeamSearchDecoder):  # type: ignore[misc]
    """A beam search that stops as Paddle 1 did: once each place in the beam has held a finished hypothesis."""

    tracks_own_finished = False
