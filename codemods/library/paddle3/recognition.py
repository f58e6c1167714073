"""CTC, and the scores of predicted sequences: chunk counts and edit distances."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F

from ..common.tagging import EditDistanceEvaluator, align_padded
from .lod import declare_result, lengths_of, offsets_for, sequence_pad, with_lengths, with_lod, with_own_lod
from .parameters import global_var


def count_chunks(
    input: Any,
    label: Any,
    chunk_scheme: str,
    num_chunk_types: int,
    excluded_chunk_types: Any = None,
    seq_length: Any = None,
) -> tuple[Any, ...]:
    """The precision, recall and F1 of tagged chunks, and how many were inferred, labelled and correct."""
    if seq_length is None:
        input, label = with_own_lod(input), with_own_lod(label)
    options = (num_chunk_types, chunk_scheme, list(excluded_chunk_types or []))
    results = paddle._C_ops.chunk_eval(input, label, seq_length, *options)
    if paddle.in_dynamic_mode():
        return tuple(results)
    return tuple(
        declare_result(result, [1], dtype, 0) for result, dtype in zip(results, ["float32"] * 3 + ["int64"] * 3)
    )


def sequence_ctc_loss(
    input: Any,
    label: Any,
    blank: int = 0,
    norm_by_times: bool = False,
    input_length: Any = None,
    label_length: Any = None,
) -> Any:
    """The CTC loss of each sequence of logits, or with both lengths of each column of a time-major batch."""
    if input_length is None or label_length is None:
        (input, input_length), (label, label_length) = sequence_pad(input, 0), sequence_pad(label, 0)
        input, label = input.transpose([1, 0, 2]), label.flatten(1)
    return F.ctc_loss(input, label, input_length, label_length, blank, "none", norm_by_times).unsqueeze(1)


def ctc_greedy_decode(
    input: Any, blank: int, input_length: Any = None, padding_value: int = 0, name: str | None = None
) -> Any:
    """Each step's best class, without repeats and blanks. For a padded batch, the new lengths come with it."""
    best = paddle.topk(input, 1)[1]
    if input_length is not None:
        return align_padded(best.squeeze(2), blank, input_length, padding_value)
    tokens = paddle._C_ops.ctc_align(with_lod(best, input), None, blank, True, 0)[0]
    return declare_result(tokens, [-1, 1], "int64", 1)


def without_tokens(ids: Any, tokens: Any) -> Any:
    """The sequences without these ids."""
    flat = ids.reshape([-1])
    is_kept = paddle.stack([flat != token for token in tokens]).all(0)
    kept_before = paddle.gather(offsets_for(is_kept), offsets_for(lengths_of(ids)))
    return with_lengths(paddle.masked_select(flat, is_kept).reshape([-1, 1]), kept_before[1:] - kept_before[:-1])


def sequence_edit_distance(
    input: Any,
    label: Any,
    normalized: bool = True,
    ignored_tokens: Any = None,
    input_length: Any = None,
    label_length: Any = None,
) -> tuple[Any, Any]:
    """How many edits turn each sequence into its label, and the number of sequences."""
    if input_length is None or label_length is None:
        input_length = label_length = None
        input, label = with_own_lod(input), with_own_lod(label)
    if ignored_tokens:
        input, label = without_tokens(input, ignored_tokens), without_tokens(label, ignored_tokens)
    count, distances = paddle._C_ops.edit_distance(input, label, input_length, label_length, normalized)
    if paddle.in_dynamic_mode():
        return distances, count
    return declare_result(distances, [-1, 1], "float32", 0), declare_result(count, [1], "int64", 0)


class EditDistanceTotals(EditDistanceEvaluator):
    """Adds up the edit distances and the wrong sequences of every batch that a Paddle 3 program runs."""

    def measure(self, input: Any, label: Any, ignored_tokens: Any) -> tuple[Any, ...]:
        return sequence_edit_distance(input, label, ignored_tokens=ignored_tokens)

    def new_total(self, name: str, dtype: Any) -> Any:
        return global_var([1], 0, dtype, name)
