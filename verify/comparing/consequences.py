"""The saved arrays that differ only because a gradient does.

The new program goes on from the original's weights after each step. A gradient's error therefore lives on only in that
gradient, in the update that was made of it, and in what Paddle keeps of the two: an optimizer's state, or an average.
"""

import re

from ..probe.events import GlobalClippingEvent, StepEvent
from ..running.trials import Pair, Trial
from .observations import LocatedMeasurement, SavedArrays, load, partners, size_of
from .tolerances import VALUE_TOLERANCE, relative_error

#: What Paddle adds to a parameter's name for the state that it keeps of it.
_STATE_SUFFIX = r"([._]\w+_\d+|@\w+)"


def without_consequences(trials: Pair, wrong: list[LocatedMeasurement]) -> list[LocatedMeasurement]:
    """These mismatches, except the saved arrays that the differing gradients among them explain."""
    affected = {each.name or each.new_name for each in wrong if each.quantity == "gradient"}
    if affected and trials.original.recording.last(GlobalClippingEvent):
        affected.update(trials.original.recording.trained)
    return [
        each
        for each in wrong
        if not (each.arrays and any(_follows_from(trials, label, each.arrays, each.after_steps) for label in affected))
    ]


def _follows_from(trials: Pair, label: str, saved: SavedArrays, after_steps: int) -> bool:
    steps, new_steps = (trial.recording.all(StepEvent) for trial in trials)
    weights = next((step.after[label] for step in steps if label in step.after), None)
    if weights and _is_kept_by_paddle(trials.original, label, weights, saved, steps[:after_steps]):
        return True
    partner = partners(trials.new).get(label, "")
    # A gradient can be saved before its step has ended.
    for step, new_step in reversed(list(zip(steps[: after_steps + 1], new_steps, strict=False))):
        for keys in zip(_results(step, label), _results(new_step, partner), strict=True):
            if all(map(_are_equal, trials, keys, saved.keys)):
                return True
    return False


def _is_kept_by_paddle(original: Trial, label: str, weights: str, saved: SavedArrays, steps: list[StepEvent]) -> bool:
    if not (steps and saved.by_paddle and size_of(weights) == size_of(saved.keys[0])):
        return False
    if re.fullmatch(re.escape(label) + _STATE_SUFFIX, saved.name):
        return True
    # An average that is applied has its parameter's name, and a file of all variables has no names. The present weights
    # are the same in both programs.
    present = {name: key for step in steps for name, key in step.after.items()}
    is_present = any(_are_equal(original, key, saved.keys[0]) for key in present.values())
    return (saved.name == label or saved.name.isdigit()) and not is_present


def _results(step: StepEvent, label: str) -> tuple[str | None, str | None]:
    """The parameter's gradient, and its value after the program's own update."""
    gradient = step.gradients.get(label)
    return gradient.array if gradient else None, step.after.get(label)


def _are_equal(trial: Trial, key: str | None, other: str) -> bool:
    if not key or size_of(key) != size_of(other):
        return False
    return relative_error(load(trial, key), load(trial, other), 0) <= VALUE_TOLERANCE
