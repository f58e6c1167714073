"""Rows of a table that Paddle's sparse Adam moves by accident, in fluid and in 2.6 alike.

On the CPU it reads one index past the end of a gradient's rows. If what lies there happens to number a later row of
the table, that row is updated with whatever follows the gradient in memory. Which row that is differs from run to run.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from .observations import Observation
from .tolerances import Array

#: One for each program.
_MOST_IN_A_STEP = 2
_LEAST_ROWS = 32


class StrayRows:
    def __init__(self) -> None:
        self._known: dict[str, set[int]] = defaultdict(set)

    def elements(self, step: Observation, label: str, differs: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which elements lie in such a row, now or since an earlier step, which the optimizer's state remembers."""
        gradient: Array = step.trial.recording.array(step.event["gradients"][label]["array"])
        if label not in step.event["moments"] or gradient.ndim != 2 or len(gradient) < _LEAST_ROWS:
            return np.zeros_like(differs)
        last = max(np.flatnonzero(gradient.any(axis=1)), default=len(gradient))
        rows = {int(row) for row in np.flatnonzero(differs.reshape(gradient.shape).any(axis=1))} - self._known[label]
        if len(rows) <= _MOST_IN_A_STEP and all(row > last for row in rows):
            self._known[label] |= rows
        stray = np.zeros(gradient.shape, bool)
        stray[list(self._known[label])] = True
        return stray.ravel()
