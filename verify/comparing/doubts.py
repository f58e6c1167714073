"""What a comparison cannot be sure of: an agreement that leaves something out, or a mismatch of its own making."""

from collections.abc import Iterator
from itertools import groupby

from ..probe.events import CutEvent, ExportedEvent, StepEvent, UncontrolledEvent
from ..running.trials import Trial
from .comparison import Comparison
from .cuts import first_unlike_cut
from .initializers import initializer_warnings
from .printed import added_lines
from .schedules import move_differently, uncompared_schedules


def gaps_in_the_proof(comparison: Comparison) -> Iterator[str]:
    trials = comparison.trials
    yield from comparison.omissions.warnings()
    yield from initializer_warnings(trials)
    for line in added_lines(trials)[:1]:
        yield f"{trials.new.place(line.stack)}: only the new program prints this line, so it is not proved."
    exported, new_exported = (trial.recording.all(ExportedEvent) for trial in trials)
    if len(new_exported) < len(exported):
        place = trials.original.place(exported[-1].stack)
        yield f"{place}: the new program's counterpart of this export could not be run, so only its weights are proved."
    for schedule in uncompared_schedules(trials):
        yield (
            f"{trials.original.place(schedule.stack)}: the learning rate of this optimizer was compared only in the "
            "steps that ran. The program sets it by hand or from its results, or the two count in different units."
        )


def doubt_about_mismatch(comparison: Comparison) -> str | None:
    """Why the mismatch may be the verification's own doing."""
    trials, first = comparison.trials, comparison.wrong[0]
    original = trials.original
    chance = original.recording.last(UncontrolledEvent)
    if chance and any(each.is_forward for each in comparison.wrong):
        advice = "; --quick compares the first steps, which agree" if first.is_rehearsed else ""
        place = original.place(chance.stack)
        return f"{chance.op} at {place} draws random numbers that cannot be made to agree{advice}"
    if _trains_in_parallel(original):
        return "several processes train at once, in an order that cannot be made to agree"
    if trials.new.plan.borrow_batches and all(
        each.stacks and each.after_steps and each.tolerance for each in comparison.wrong
    ):
        return "only in what they print or save, and they do not read their data in the same order"
    unlike, cuts = first_unlike_cut(trials), original.recording.all(CutEvent)
    # A program that was not cut at all has shown its true length.
    is_after_them = unlike and cuts and trials.new.recording.last(CutEvent) and first.after_steps >= unlike.after_steps
    if is_after_them and first.quantity not in ("loop", "learning rate"):
        return "only after their loops were cut short, which are not written alike; --quick compares the first steps"
    if cuts and first.after_steps >= cuts[0].after_steps and move_differently(trials):
        return "only after a loop was cut short, and one schedule counts updates where the other counts epochs"
    return None


def _trains_in_parallel(trial: Trial) -> bool:
    turns = [process for process, _ in groupby(step.process for step in trial.recording.all(StepEvent))]
    return len(turns) > len(set(turns))
