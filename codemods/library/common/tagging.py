"""Sequence labelling and recognition: CRF, chunk counts, CTC and edit distance."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from .raw_operators import run_operator


def linear_chain_crf(
    input: paddle.Tensor, label: paddle.Tensor, param_attr: Any = None, length: paddle.Tensor | None = None
) -> paddle.Tensor:
    """Each sequence's negative log-likelihood under a CRF. The transitions' first two rows are start and end."""
    tags = input.shape[1 if length is None else 2]
    layer = paddle.base.layer_helper.LayerHelper("linear_chain_crf")
    transition = layer.create_parameter(param_attr, [tags + 2, tags], input.dtype)
    return run_operator(
        layer,
        {"Emission": input, "Transition": transition, "Label": label, "Length": length},
        dict.fromkeys(["Alpha", "EmissionExps", "TransitionExps", "LogLikelihood"], input.dtype),
    )[-1]


def crf_decoding(
    input: paddle.Tensor, param_attr: Any, label: paddle.Tensor | None = None, length: paddle.Tensor | None = None
) -> paddle.Tensor:
    """The best tags under the CRF whose transitions `param_attr` names; with `label`, 1 where they are right."""
    transition = paddle.static.default_main_program().global_block().var(param_attr.name)
    inputs = {"Emission": input, "Transition": transition, "Label": label, "Length": length}
    return run_operator("crf_decoding", inputs, {"ViterbiPath": "int64"})[0]


def chunk_eval(
    input: paddle.Tensor,
    label: paddle.Tensor,
    chunk_scheme: str,
    num_chunk_types: int,
    excluded_chunk_types: Any = None,
    seq_length: paddle.Tensor | None = None,
) -> tuple[paddle.Tensor, ...]:
    """Precision, recall and F1, then the numbers of inferred, labelled and correct chunks."""
    scores = dict.fromkeys(["Precision", "Recall", "F1-Score"], "float32")
    counts = dict.fromkeys(["NumInferChunks", "NumLabelChunks", "NumCorrectChunks"], "int64")
    precision, recall, f1, *numbers = run_operator(
        "chunk_eval",
        {"Inference": input, "Label": label, "SeqLength": seq_length},
        {**scores, **counts},
        chunk_scheme=chunk_scheme,
        num_chunk_types=num_chunk_types,
        excluded_chunk_types=excluded_chunk_types or [],
    )
    if paddle.in_dynamic_mode():  # There the operator loses this result.
        f1 = 2 * precision * recall / paddle.clip(precision + recall, min=1e-12)
    return (precision, recall, f1, *numbers)


def warpctc(
    input: paddle.Tensor,
    label: paddle.Tensor,
    blank: int = 0,
    norm_by_times: bool = False,
    input_length: paddle.Tensor | None = None,
    label_length: paddle.Tensor | None = None,
) -> paddle.Tensor:
    """Each sequence's CTC loss, from LoD logits, or from padded time-major ones and both lengths."""
    inputs = {"Logits": input, "Label": label}
    if input_length is not None and label_length is not None:
        inputs.update(LogitsLength=input_length, LabelLength=label_length)
    outputs = dict.fromkeys(["Loss", "WarpCTCGrad"], input.dtype)
    return run_operator("warpctc", inputs, outputs, blank=blank, norm_by_times=norm_by_times)[0]


def ctc_greedy_decoder(
    input: paddle.Tensor,
    blank: int,
    input_length: paddle.Tensor | None = None,
    padding_value: int = 0,
    name: str | None = None,
) -> Any:
    """The best class of each step, without repeats and blanks; with `input_length`, also the new lengths."""
    best = paddle.topk(input, 1)[1]
    if input_length is None:
        return run_operator("ctc_align", {"Input": best}, {"Output": "int64"}, merge_repeated=True, blank=blank)[0]
    return align_padded(best.squeeze(2), blank, input_length, padding_value)


def align_padded(best: paddle.Tensor, blank: int, input_length: paddle.Tensor, padding_value: int) -> Any:
    """A padded batch of classes without repeats and blanks, and its new lengths."""
    place = paddle.cumsum(paddle.ones_like(best), axis=1) - 1
    is_new = paddle.logical_or(best != paddle.roll(best, 1, axis=1), place == 0)
    is_kept = (is_new & (best != blank) & (place < input_length.reshape([-1, 1]))).astype("int64")
    lengths = is_kept.sum(axis=1, keepdim=True)
    longer_than_any_row = 2**24
    kept_first = paddle.argsort(place - is_kept * longer_than_any_row, axis=1)
    tokens = paddle.where(place < lengths, paddle.index_sample(best, kept_first), paddle.full_like(best, padding_value))
    return tokens, lengths


def edit_distance(
    input: paddle.Tensor,
    label: paddle.Tensor,
    normalized: bool = True,
    ignored_tokens: Any = None,
    input_length: paddle.Tensor | None = None,
    label_length: paddle.Tensor | None = None,
) -> tuple[paddle.Tensor, ...]:
    """The Levenshtein distance of each pair of sequences, and the number of pairs."""
    if paddle.in_dynamic_mode():
        count, distances = F.loss.edit_distance(input, label, normalized, ignored_tokens, input_length, label_length)
        return distances, count
    if ignored_tokens:
        input, label = (
            run_operator("sequence_erase", {"X": ids}, {"Out": "int64"}, tokens=ignored_tokens)[0]
            for ids in (input, label)
        )
    inputs = {"Hyps": input, "Refs": label}
    if input_length is not None and label_length is not None:
        inputs.update(HypsLength=input_length, RefsLength=label_length)
    outputs = {"Out": "float32", "SequenceNum": "int64"}
    distances, count = run_operator("edit_distance", inputs, outputs, normalized=normalized)
    count.desc.set_dtype(paddle.int64)  # The operator declares float32, but its kernel writes integers.
    return distances, count


class EditDistanceEvaluator:
    """Adds up edit distances and wrong sequences over the batches that the program runs."""

    def __init__(self, input: paddle.Tensor, label: paddle.Tensor, ignored_tokens: Any = None) -> None:
        layer = paddle.utils.unique_name.generate("edit_distance")
        distances, count = self.measure(input, label, ignored_tokens)
        distance = distances.sum().reshape([1])
        wrong = (distances != 0).astype("int64").sum().reshape([1])
        self.metrics = [distance, wrong]
        self.states = []
        for suffix, amount in (("total_distance", distance), ("seq_num", count), ("instance_error", wrong)):
            name = f"{paddle.utils.unique_name.generate(layer)}_{suffix}"
            total = self.new_total(name, amount.dtype)
            paddle.assign(total + amount, total)
            self.states.append(total)

    def measure(self, input: paddle.Tensor, label: paddle.Tensor, ignored_tokens: Any) -> tuple[paddle.Tensor, ...]:
        return edit_distance(input, label, ignored_tokens=ignored_tokens)

    def new_total(self, name: str, dtype: Any) -> paddle.Tensor:
        return paddle.static.create_global_var([1], 0, dtype, persistable=True, name=name)

    def reset(self, executor: Any, reset_program: Any = None) -> None:
        for state, dtype in zip(self.states, ("float32", "int64", "int64")):
            paddle.static.global_scope().var(state.name).get_tensor().set(np.zeros(1, dtype), executor.place)

    def eval(self, executor: Any, eval_program: Any = None) -> tuple[Any, Any]:
        scope = paddle.static.global_scope()
        totals = (scope.find_var(state.name).get_tensor() for state in self.states)
        distance, count, wrong = (np.array(total).astype("float32") for total in totals)
        return distance / count, wrong / count
