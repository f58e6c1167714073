"""Every comparison between two trials."""

import math
from collections.abc import Iterator

from ..probe.events import CrashEvent, StepEvent
from ..running.endings import is_unfinished
from ..running.trials import Pair, Trial
from .cuts import compare_cuts
from .decay import compare_decay
from .observations import LocatedMeasurement, observations, past_the_end
from .omissions import Omissions
from .outputs import compare_evaluations, compare_model_calls, compare_predictions
from .printed import compare_printed
from .saved import compare_saved
from .schedules import compare_schedules
from .stray_rows import StrayRows
from .training import TrainingMeter


def measure(trials: Pair, omissions: Omissions | None = None) -> list[LocatedMeasurement]:
    """In the order in which the original computed the values, up to the step in which its training blew up."""
    last_step = max((step.number for step in trials.original.recording.first_steps), default=0)
    stray_rows, omissions = StrayRows(), omissions or Omissions()
    found = [
        *_compare_steps(trials, stray_rows, omissions),
        *compare_predictions(trials, omissions),
        *compare_model_calls(trials, omissions),
        *compare_evaluations(trials, last_step, omissions),
    ]
    omissions.add_limits(trials)
    found.sort(key=lambda each: each.observations[0])
    found += [
        *compare_decay(trials, found),
        *compare_printed(trials),
        *compare_saved(trials, stray_rows),
        *compare_cuts(trials),
    ]
    found += compare_schedules(trials)
    # Between two steps, a traceable value comes before what is printed or saved of it, and both before the next step.
    found.sort(key=lambda each: (each.after_steps, each.is_of_a_step))
    blown_up = steps_before_blowing_up(trials.original)
    return [each for each in found if blown_up is None or each.after_steps < blown_up]


def steps_before_blowing_up(original: Trial) -> int | None:
    """After the first steps, a gradient that is not finite ends the comparison: versions overflow differently."""
    later = original.recording.all(StepEvent)[len(original.recording.first_steps) :]
    unbounded = (step for step in later if not all(each.finite for each in step.gradients.values()))
    return next((step.after_steps for step in unbounded), None)


def _compare_steps(trials: Pair, stray_rows: StrayRows, omissions: Omissions) -> Iterator[LocatedMeasurement]:
    steps, new_steps = (observations(trial, StepEvent) for trial in trials)
    meter, first = TrainingMeter(trials, stray_rows, omissions), len(trials.original.recording.first_steps)
    for position, (original, new) in enumerate(zip(steps, new_steps, strict=False)):
        yield from meter.compare(original, new, is_rehearsed=position >= first)
    if len(new_steps) < len(steps) or (len(new_steps) > len(steps) and not _ended_by_force(trials.original)):
        more = "more" if len(new_steps) > len(steps) and trials.new.recording.was_stopped else len(new_steps)
        remark = f"the original makes {len(steps)} updates, the new program {more}"
        both = min(len(steps), len(new_steps))
        yield LocatedMeasurement("update", both + 1, "updates", "", math.inf, 0, remark, past_the_end(*trials), both)


def _ended_by_force(original: Trial) -> bool:
    return bool(original.recording.last(CrashEvent) or (original.plan.rehearse and is_unfinished(original)))
