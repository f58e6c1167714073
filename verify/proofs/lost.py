"""What lost gradients mean for a verdict."""

from dataclasses import replace

from ..comparing.comparison import Comparison
from ..comparing.observations import partners
from ..faults.lost_gradients import find_lost_gradients
from ..probe.events import StepEvent
from ..running.trial_runner import TrialRunner
from ..running.trials import Trial
from ..verdict import LostGradient, Outcome, Run


def with_lost_gradients(runner: TrialRunner, run: Run, trial: Trial) -> Run:
    """A run whose backward pass ran fails if it loses a gradient by accident."""
    if run.failure or not trial.recording.last(StepEvent):
        return run
    lost = find_lost_gradients(runner, trial)
    if not (lost and lost[0].is_fault):
        return replace(run, lost_gradients=lost)
    failure = lost[0].as_failure()
    return replace(run, outcome=Outcome.FAILED, summary=str(lost[0]), failure=failure, lost_gradients=lost)


def lost_warnings(run: Run) -> list[str]:
    return [_sentence(each) for each in run.lost_gradients if not each.is_fault]


def lost_on_both_sides(comparison: Comparison) -> list[str]:
    """A migration keeps the original's faults, so they are warnings."""
    original, new = comparison.trials
    faults = [each for each in find_lost_gradients(comparison.runner, original) if each.is_fault]
    if comparison.wrong:
        names, trained = partners(new), set(new.recording.trained)
        faults = [each for each in faults if trained.isdisjoint(map(names.get, each.parameters))]
    return [f"In both programs, as at {_sentence(each)}" for each in faults]


def _sentence(lost: LostGradient) -> str:
    rule = f" [{lost.rule}]" if lost.rule else ""
    return f"{lost}{rule}. {lost.advice}".rstrip()
