"""Compares initial weights: given ones by their values, and random ones, which are lent, by their distribution."""

import math

import numpy as np

from ..probe.events import ParameterEvent, StepEvent
from ..running.trials import Pair, Trial
from ..verdict import Divergence
from .observations import LocatedMeasurement, load
from .tolerances import VALUE_TOLERANCE, Array, relative_error

#: The chance that two samples of one distribution are called different.
_FALSE_ALARM = 1e-6
_MAX_SAMPLE = 200_000
_MAX_WARNINGS = 5
#: The logarithm of the ratio of two deviations may be this many of its standard errors, in a sample of this size.
_SPREAD_ERRORS = 5.5
_LEAST_FOR_SPREAD = 16


def unequal_starts(trials: Pair) -> list[tuple[ParameterEvent, ParameterEvent]]:
    """The parameters that were not lent and begin with other values: the original's, and the new program's."""
    original, new = trials
    return [
        (theirs, own)
        for theirs, own in _paired(trials)
        if not own.borrowed and relative_error(load(original, theirs.initial), load(new, own.initial)) > VALUE_TOLERANCE
    ]


def other_start(trials: Pair, first: LocatedMeasurement) -> Divergence | None:
    """The cause of a mismatch, if a parameter still had another initial value when that was computed."""
    step = next(iter(trials.new.recording.all(StepEvent)[first.after_steps :]), None)
    if step is None or first.stacks:
        return None
    for theirs, own in unequal_starts(trials):
        if step.before.get(own.label, step.after.get(own.label)) == own.initial:
            old, new = _sample(trials.original, theirs.initial), _sample(trials.new, own.initial)
            how = f"{_describe(new, own)}, where the original has {_describe(old, theirs)}"
            if _describe(new, own) == _describe(old, theirs):
                how = "they may be the same numbers in another order"
            places = trials.original.place(theirs.stack), trials.new.place(own.stack)
            return Divergence(f"{own.label} starts from other values: {how}", *places)
    return None


def is_constant(trial: Trial, parameter: ParameterEvent) -> bool:
    sample = _sample(trial, parameter.initial)
    return bool(sample.size > 1 and np.ptp(sample) == 0) or bool(np.isin(sample, (0, 1)).all())


def _paired(trials: Pair) -> list[tuple[ParameterEvent, ParameterEvent]]:
    originals = trials.original.recording.all(ParameterEvent)
    owns = trials.new.recording.all(ParameterEvent)
    return [(originals[own.partner_position], own) for own in owns if own.partner_position is not None]


def initializer_warnings(trials: Pair) -> list[str]:
    original, new = trials
    warnings = []
    for theirs, parameter in _paired(trials):
        first, second = _sample(original, theirs.initial), _sample(new, parameter.initial)
        if parameter.borrowed and are_drawn_differently(first, second):
            place = new.place(parameter.stack)
            where = f"{place}: " if place else ""
            warnings.append(
                f"{where}{parameter.label} is initialised differently: "
                f"{_describe(second, parameter)}, where the original has {_describe(first, theirs)}."
            )
    rest = len(warnings) - _MAX_WARNINGS
    return warnings[:_MAX_WARNINGS] + ([f"{rest} more parameters are initialised differently."] if rest > 0 else [])


def are_drawn_differently(first: Array, second: Array) -> bool:
    """For two samples of one size."""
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


def _describe(sample: Array, parameter: ParameterEvent) -> str:
    if np.ptp(sample) == 0:
        return f"the constant {sample[0]:.3g}"
    kind = "random" if parameter.is_random else "given"
    return (
        f"{kind} values of mean {sample.mean():.2g}, deviation {sample.std():.3g}, at most {np.abs(sample).max():.3g}"
    )
