"""Whether two programs draw their initial weights from the same distributions, which the comparison itself hides."""

import math

import numpy as np

from ..running.trials import Trial
from .tolerances import Array

#: The chance that two samples of one distribution are called different.
_FALSE_ALARM = 1e-6
_MAX_SAMPLE = 200_000
_MAX_WARNINGS = 5
#: The logarithm of the ratio of two deviations may be this many of its standard errors, in a sample of this size.
_SPREAD_ERRORS = 5.5
_LEAST_FOR_SPREAD = 16


def initializer_warnings(original: Trial, new: Trial) -> list[str]:
    originals = {each["label"]: each for each in original.recording.all("parameter")}
    warnings = []
    for parameter in new.recording.all("parameter"):
        if not parameter["partner"]:
            continue
        first = _sample(original, originals[parameter["partner"]]["initial"])
        second = _sample(new, parameter["initial"])
        if _differ(first, second):
            place = new.place(parameter["stack"])
            where = f"{place}: " if place else ""
            warnings.append(
                f"{where}{parameter['label']} is initialised differently: "
                f"{_describe(second)}, where the original has {_describe(first)}."
            )
    rest = len(warnings) - _MAX_WARNINGS
    return warnings[:_MAX_WARNINGS] + ([f"{rest} more parameters are initialised differently."] if rest > 0 else [])


def _differ(first: Array, second: Array) -> bool:
    if not first.size or np.allclose(first, second, rtol=1e-5, atol=1e-8):
        return False
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        # A single number may be a random draw, unless it is a usual constant.
        return first.size > 1 or any(float(value) in (0, 1) for value in (first[0], second[0]))
    # Kolmogorov and Smirnov's test sees the shape; the spread, which matters most, gets a sharper test of its own.
    both = np.concatenate([first, second])
    below = [np.searchsorted(np.sort(sample), both, side="right") / sample.size for sample in (first, second)]
    if np.abs(below[0] - below[1]).max() > math.sqrt(math.log(2 / _FALSE_ALARM) / first.size):
        return True
    spread = abs(math.log(first.std() / second.std()))
    return first.size >= _LEAST_FOR_SPREAD and spread > _SPREAD_ERRORS / math.sqrt(first.size)


def _sample(trial: Trial, key: str) -> Array:
    return trial.recording.array(key).ravel()[:_MAX_SAMPLE].astype("float64")


def _describe(sample: Array) -> str:
    if np.ptp(sample) == 0:
        return f"the constant {sample[0]:.3g}"
    return f"mean {sample.mean():.2g}, deviation {sample.std():.3g}, at most {np.abs(sample).max():.3g}"
