"""Metrics whose counts last from run to run."""

from __future__ import annotations

from typing import Any

import paddle

from .parameters import global_var


def auc(
    scores: Any, label: Any, curve: str = "ROC", num_thresholds: int = 4095, slide_steps: int = 1
) -> tuple[Any, Any, list[Any]]:
    """The AUC of all batches and that of the latest ones, and the variables that hold the counts.

    `paddle.static.auc` forgets the counts after each run.
    """

    def new_counts(shape: list[int]) -> list[Any]:
        """For each threshold, the count of positive samples and that of negative ones."""
        return [global_var(shape, 0, "int64", paddle.utils.unique_name.generate("_generated_var")) for _ in range(2)]

    def updated_area(counts: list[Any], steps: int) -> Any:
        area, *updated = paddle._C_ops.auc(scores, label, *counts, None, curve, num_thresholds, steps)
        for new, stored in zip(updated, counts):
            paddle.assign(new, stored)
        return area.reshape([1])

    # Without a window, a run leaves the recent counts in the shape of the others, and a checkpoint holds them so.
    whole = [1, num_thresholds + 1]
    recent_counts = new_counts([(1 + slide_steps) * (num_thresholds + 1) + 1] if slide_steps else whole)
    all_counts = new_counts(whole)
    return updated_area(all_counts, 0), updated_area(recent_counts, slide_steps), recent_counts + all_counts
