"""Every comparison between two trials."""

import math
from collections.abc import Iterator

from ..running.trials import Pair
from .observations import Located, observations, past_the_end
from .outputs import compare_evaluations, compare_predictions
from .training import TrainingMeter


def measure(trials: Pair) -> list[Located]:
    """In the order in which the original computed the values."""
    last_step = max((step["number"] for step in trials.original.recording.all("step")), default=0)
    found = [*_compare_steps(trials), *compare_predictions(trials), *compare_evaluations(trials, last_step)]
    return sorted(found, key=lambda each: each.observations[0])


def _compare_steps(trials: Pair) -> Iterator[Located]:
    steps, new_steps = (observations(trial, "step") for trial in trials)
    meter = TrainingMeter(trials)
    for original, new in zip(steps, new_steps, strict=False):
        yield from meter.compare(original, new)
    outlives_a_crash = len(new_steps) > len(steps) and trials.original.recording.last("error")
    if len(steps) != len(new_steps) and not outlives_a_crash:
        remark = f"the original makes {len(steps)} updates, the new program {len(new_steps)}"
        missing = min(len(steps), len(new_steps)) + 1
        yield Located("update", missing, "updates", "", math.inf, 0, remark, past_the_end(*trials))
