"""Metrics that are computed in the graph."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F


def accuracy_with_counts(
    scores: paddle.Tensor, label: paddle.Tensor, k: int = 1, correct: Any = None, total: Any = None
) -> paddle.Tensor:
    """The top-k accuracy, with shape [1]. Writes the number of hits to `correct`, and that of samples to `total`."""
    accuracy = paddle.metric.accuracy(scores, label, k).reshape([1])
    samples = paddle.shape(scores)[:1].astype("int32")
    if total is not None:
        paddle.assign(samples, total)
    if correct is not None:
        paddle.assign(paddle.round(samples.astype("float32") * accuracy.detach()).astype("int32"), correct)
    return accuracy


def streaming_auc(
    scores: paddle.Tensor, label: paddle.Tensor, curve: str = "ROC", num_thresholds: int = 4095, slide_steps: int = 1
) -> tuple[paddle.Tensor, paddle.Tensor, list[paddle.Tensor]]:
    """The AUC of all batches and of the latest ones, each with shape [1], and the variables that hold the counts."""
    overall, recent, states = paddle.static.auc(scores, label, curve, num_thresholds, slide_steps=slide_steps)
    return overall.reshape([1]), recent.reshape([1]), states


def mean_iou(predicted: paddle.Tensor, label: paddle.Tensor, num_classes: int) -> tuple[Any, Any, Any]:
    """The mean intersection over union of the classes that occur, and each class's counts of misses and hits."""
    guesses, truths = (F.one_hot(ids.flatten(), num_classes).astype("int32") for ids in (predicted, label))
    hits = paddle.sum(guesses * truths, 0, dtype="int32")
    misses = paddle.sum(guesses + truths, 0, dtype="int32") - 2 * hits
    union = (hits + misses).astype("float32")
    overlap = paddle.sum(hits.astype("float32") / paddle.clip(union, min=1), 0, keepdim=True)
    return overlap / paddle.sum((union > 0).astype("float32")), misses, hits
