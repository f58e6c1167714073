"""How the distance between two arrays is measured, and how large it may be."""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

VALUE_TOLERANCE = 1e-4
GRADIENT_TOLERANCE = 1e-3
UPDATE_TOLERANCE = 2e-4
#: Rounding is never accepted as the cause of a larger error.
LARGEST_NOISE = 0.05
#: A value's scale is taken to be at least this, since near zero only rounding is left.
_SMALLEST_SCALE = 1e-2
#: Keeps a division by a scale of zero finite.
TINY = 1e-30


def relative_error(first: Array, second: Array, least_scale: float = _SMALLEST_SCALE) -> float:
    """The magnitude of the difference over that of the larger array."""
    if first.size != second.size:
        return math.inf
    finite = np.isfinite(first) & np.isfinite(second)
    if not finite.all():
        if not np.array_equal(first[~finite], second[~finite], equal_nan=True):
            return math.inf
        first, second = first[finite], second[finite]
    return magnitude(first - second) / max(magnitude(first), magnitude(second), least_scale, TINY)


def magnitude(array: Array) -> float:
    """The root mean square."""
    return math.sqrt(np.square(array).sum() / array.size) if array.size else 0.0
