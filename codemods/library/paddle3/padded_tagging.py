"""Tagging padded batches in dygraph mode. A CRF's transitions have rows for the start, the end and each tag."""

from __future__ import annotations

from typing import Any

import paddle


def check_has_lengths(length: Any) -> None:
    if length is None:
        raise ValueError("pass the lengths of the sequences: in dygraph mode, tensors have no LoD")


def padded_crf_loss(emission: Any, transition: Any, label: Any, length: Any) -> Any:
    """Each sequence's negative log-likelihood under a CRF, as a column."""
    check_has_lengths(length)
    batch, width, tags = emission.shape
    lengths, steps = length.reshape([-1, 1]).astype("int64"), paddle.arange(width, dtype="int64")
    is_real = steps < lengths
    is_first, is_last = (steps == 0).astype(emission.dtype), (steps == lengths - 1).astype(emission.dtype)
    scores = emission + is_first.unsqueeze(-1) * transition[0] + is_last.unsqueeze(-1) * transition[1]
    moves = transition[2:]

    paths, *later_scores = scores.unbind(1)
    for step_scores, is_running in zip(later_scores, is_real.unsqueeze(2).unbind(1)[1:]):
        paths = paddle.where(is_running, paddle.logsumexp(paths.unsqueeze(2) + moves, axis=1) + step_scores, paths)

    label = label.reshape([batch, width]).astype("int64") * is_real.astype("int64")  # Padding may be no tag.
    pairs = (paddle.roll(label, 1, axis=1) * tags + label).reshape([-1])
    labelled = paddle.gather(moves.reshape([-1]), pairs).reshape([batch, width]) * (1 - is_first)
    emitted = paddle.index_sample(scores.reshape([-1, tags]), label.reshape([-1, 1])).reshape([batch, width])
    labelled = ((labelled + emitted) * is_real.astype(emission.dtype)).sum(1, keepdim=True)
    return (paddle.logsumexp(paths, axis=1, keepdim=True) - labelled) * (lengths > 0).astype(emission.dtype)


def padded_crf_decode(emission: Any, transition: Any, label: Any, length: Any) -> Any:
    """The best tags under a CRF, and zeros after each sequence's end; with `label`, 1 where they are right."""
    check_has_lengths(length)
    return paddle._C_ops.crf_decoding(emission.detach(), transition.detach(), label, length)


def count_padded_chunks(input: Any, label: Any, length: Any, scheme: str, types: int, excluded: Any) -> tuple[Any, ...]:
    """The precision, recall and F1 of tagged chunks, and how many were inferred, labelled and correct."""
    check_has_lengths(length)
    return tuple(paddle._C_ops.chunk_eval(input, label, length, types, scheme, list(excluded or [])))
