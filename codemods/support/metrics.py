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
    windowed, whole = [(1 + slide_steps) * (num_thresholds + 1) + 1], [1, num_thresholds + 1]
    shapes = [windowed, windowed, whole, whole]
    states = [global_var(shape, 0, "int64", paddle.utils.unique_name.generate("_generated_var")) for shape in shapes]
    areas = []
    for counts, steps in ((states[2:], 0), (states[:2], slide_steps)):
        area, *updated = paddle._C_ops.auc(scores, label, *counts, None, curve, num_thresholds, steps)
        for new, stored in zip(updated, counts):
            paddle.assign(new, stored)
        areas.append(area.reshape([1]))
    return areas[0], areas[1], states
