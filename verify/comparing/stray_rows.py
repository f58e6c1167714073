"""Rows of a table that Paddle's sparse Adam moves by accident, in fluid and in 2.6 alike.

On the CPU it reads one index past the end of a gradient's rows. If what lies there happens to number a later row of
the table, that row is updated with whatever follows the gradient in memory. Which row that is differs from run to run.
"""

import numpy as np
from numpy.typing import NDArray

from ..probe.events import StepEvent
from .observations import Observation
from .tolerances import Array

#: One for each program.
_MOST_IN_A_STEP = 2
_LEAST_ROWS = 32


class StrayRows:
    def __init__(self) -> None:
        #: For each table that has such rows: which of its elements lie in them.
        self._masks: dict[str, NDArray[np.bool_]] = {}

    def notice(self, step: Observation[StepEvent], label: str, differs: NDArray[np.bool_]) -> None:
        """`differs` tells the elements that the two programs have moved differently in this step."""
        gradient = step.trial.recording.array(step.event.gradients[label].array)
        if label not in step.event.moments or gradient.ndim != 2 or len(gradient) < _LEAST_ROWS:
            return
        mask = self._masks.get(label, np.zeros(gradient.shape, bool))
        rows = np.flatnonzero((differs.reshape(mask.shape) & ~mask).any(axis=1))
        last = max(np.flatnonzero(gradient.any(axis=1)), default=len(gradient))
        if 0 < len(rows) <= _MOST_IN_A_STEP and rows[0] > last:
            mask[rows] = True
            self._masks[label] = mask

    def without(self, name: str, array: Array) -> Array:
        """A table, or the optimizer's state of it, with such rows at zero: the state remembers them for good."""
        for label, mask in self._masks.items():
            if (name == label or name.startswith(f"{label}_moment")) and array.size == mask.size:
                return np.where(mask.ravel(), 0, array)
        return array
