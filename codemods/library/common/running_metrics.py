"""Classes that add up fetched values over many batches."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np


class RunningMetric:
    """A metric whose state is its public attributes, which `reset` sets to zero."""

    def __init__(self, name: Any) -> None:
        self._name = type(self).__name__ if name is None else str(name)

    def __str__(self) -> str:
        return self._name

    def get_config(self) -> dict[str, Any]:
        states = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        return {"name": self._name, "states": copy.deepcopy(states)}

    def reset(self) -> None:
        for key, value in vars(self).items():
            if key.startswith("_"):
                continue
            if isinstance(value, (int, float)):
                setattr(self, key, type(value)(0))
            elif isinstance(value, (np.ndarray, np.generic)):
                setattr(self, key, np.zeros_like(value))
            else:
                setattr(self, key, None)


class RunningAccuracy(RunningMetric):
    """The weighted mean of the accuracies of many batches."""

    def __init__(self, name: Any = None) -> None:
        super().__init__(name or "Accuracy")
        self.value, self.weight = 0.0, 0.0

    def update(self, value: Any, weight: Any) -> None:
        self.value += value * weight
        self.weight += weight

    def eval(self) -> Any:
        if self.weight == 0:
            raise ValueError("the accuracy of no samples is undefined: call `update` first")
        return self.value / self.weight


class RunningPrecision(RunningMetric):
    """The share of the samples that were predicted as 1 whose label is 1."""

    def __init__(self, name: Any = None) -> None:
        super().__init__(name or "Precision")
        self.tp, self.fp = 0, 0

    def update(self, preds: Any, labels: Any) -> None:
        predicted, actual = np.rint(preds).ravel() == 1, np.ravel(labels) == 1
        self.tp += int(np.sum(predicted & actual))
        self.fp += int(np.sum(predicted & ~actual))

    def eval(self) -> float:
        return self.tp / max(self.tp + self.fp, 1)


class RunningRecall(RunningMetric):
    """The share of the samples whose label is 1 that were predicted as 1."""

    def __init__(self, name: Any = None) -> None:
        super().__init__(name or "Recall")
        self.tp, self.fn = 0, 0

    def update(self, preds: Any, labels: Any) -> None:
        predicted, actual = np.rint(preds).ravel() == 1, np.ravel(labels) == 1
        self.tp += int(np.sum(predicted & actual))
        self.fn += int(np.sum(~predicted & actual))

    def eval(self) -> float:
        return self.tp / max(self.tp + self.fn, 1)


class RunningAuc(RunningMetric):
    """The area under the ROC curve, from counts of the second column's scores. `reset` keeps the counts."""

    def __init__(self, name: Any, curve: str = "ROC", num_thresholds: int = 4095) -> None:
        super().__init__(name or "Auc")
        self._stat_pos, self._stat_neg = np.zeros((2, num_thresholds + 1))

    def update(self, preds: Any, labels: Any) -> None:
        buckets = (preds[:, 1].astype("float64") * (len(self._stat_pos) - 1)).astype("int64")
        is_positive = np.ravel(labels) != 0
        np.add.at(self._stat_pos, buckets[is_positive], 1)
        np.add.at(self._stat_neg, buckets[~is_positive], 1)

    def eval(self) -> float:
        lower_negatives = np.cumsum(self._stat_neg) - self._stat_neg / 2
        pairs = self._stat_pos.sum() * self._stat_neg.sum()
        return float(self._stat_pos @ lower_negatives / max(pairs, 1))


class RunningChunkScores(RunningMetric):
    """Precision, recall and F1 from the counts of predicted, labelled and correct chunks."""

    def __init__(self, name: Any = None) -> None:
        super().__init__(name or "ChunkEvaluator")
        self.num_infer_chunks, self.num_label_chunks, self.num_correct_chunks = 0, 0, 0

    def update(self, num_infer_chunks: Any, num_label_chunks: Any, num_correct_chunks: Any) -> None:
        self.num_infer_chunks += num_infer_chunks
        self.num_label_chunks += num_label_chunks
        self.num_correct_chunks += num_correct_chunks

    def eval(self) -> tuple[Any, Any, Any]:
        correct = self.num_correct_chunks
        precision = correct / self.num_infer_chunks if self.num_infer_chunks else 0
        recall = correct / self.num_label_chunks if self.num_label_chunks else 0
        f1 = 2 * precision * recall / (precision + recall) if correct else 0
        return precision, recall, f1


class RunningEditDistance(RunningMetric):
    """The mean edit distance, and the share of sequences with any error."""

    def __init__(self, name: Any) -> None:
        super().__init__(name or "EditDistance")
        self.total_distance, self.seq_num, self.instance_error = 0.0, 0, 0

    def update(self, distances: Any, seq_num: Any) -> None:
        self.total_distance += np.sum(distances, dtype="float64")
        self.seq_num += seq_num
        self.instance_error += seq_num - np.sum(distances == 0)

    def eval(self) -> tuple[Any, Any]:
        if self.seq_num == 0:
            raise ValueError("the edit distance of no sequences is undefined: call `update` first")
        return self.total_distance / self.seq_num, self.instance_error / self.seq_num


class RunningMetrics(RunningMetric):
    """Several metrics that are updated with the same predictions and labels."""

    def __init__(self, name: Any = None) -> None:
        super().__init__(name or "CompositeMetric")
        self._metrics: list[Any] = []

    def add_metric(self, metric: Any) -> None:
        self._metrics.append(metric)

    def update(self, preds: Any, labels: Any) -> None:
        for metric in self._metrics:
            metric.update(preds, labels)

    def eval(self) -> list[Any]:
        return [metric.eval() for metric in self._metrics]


class WeightedAverage:
    """The weighted mean of the values added since the last `reset`."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.numerator, self.denominator = 0, 0

    def add(self, value: Any, weight: Any) -> None:
        self.numerator += value * weight
        self.denominator += weight

    def eval(self) -> Any:
        return self.numerator / self.denominator
