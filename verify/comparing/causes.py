"""Looks for the cause of a mismatch, by running both programs again with every value traced."""

from dataclasses import dataclass, replace

from ...analysis.dialects.versions import has_fluid
from ..probe.events import GlobalClippingEvent, ObservationEvent
from ..running.trial_runner import TrialRunner
from ..running.trials import Pair, Trial
from ..verdict import Divergence, KnownReason
from .consequences import without_consequences
from .divergence import cut_gradient, forward_divergence
from .initializers import other_start
from .known_differences import known_reasons
from .mismatches import describe_mismatch, moment_of
from .observations import LocatedMeasurement
from .traces import ValueTrace


@dataclass(frozen=True)
class Cause:
    #: None if the known reasons account for all that differs.
    divergence: Divergence | None
    known_reasons: tuple[KnownReason, ...] = ()


def find_cause(runner: TrialRunner, trials: Pair, wrong: list[LocatedMeasurement]) -> Cause:
    wrong = without_consequences(trials, wrong)
    first = wrong[0]
    if start := other_start(trials, first):
        return Cause(start)
    if first.quantity != "gradient":
        return Cause(_locate(runner, trials, first))
    mismatch = describe_mismatch(first, trials)
    traces = _trace(runner, trials, first)
    if traces is None:
        return Cause(mismatch)
    leaves_fluid = has_fluid(trials.original.paddle) and not has_fluid(trials.new.paddle)
    differing = {each.name for each in wrong if each.quantity == "gradient"}
    reasons = known_reasons(traces[0], differing, runner.options.accept) if leaves_fluid else ()
    # Before a look for a stopped value: the helper for `clip` has some, and passes the gradient on beside them.
    is_cut_off = any(each.remark == "only the original has one" for each in wrong)
    if (is_cut_off or not reasons) and (cut := cut_gradient(*traces)):
        return Cause(replace(cut, description=f"{mismatch.description}; {cut.description}"))
    if not reasons:
        return Cause(mismatch)
    rest = [each for each in wrong if each.is_forward] or _unexplained_updates(trials.original, wrong, differing)
    rest += [each for each in wrong if each.arrays]
    return Cause(_locate(runner, trials, rest[0]) if rest else None, reasons)


def _locate(runner: TrialRunner, trials: Pair, mismatch: LocatedMeasurement) -> Divergence:
    """The line that first computes a wrong value if there is one, else the mismatch by itself."""
    traces = _trace(runner, trials, mismatch) if mismatch.is_forward and not mismatch.stacks else None
    found = forward_divergence(*traces, moment_of(mismatch)) if traces else None
    return found or describe_mismatch(mismatch, trials)


def _trace(runner: TrialRunner, trials: Pair, mismatch: LocatedMeasurement) -> tuple[ValueTrace, ValueTrace] | None:
    """Runs both again as far as the mismatch, this time keeping a sketch of every value."""
    runner.progress("Tracing both programs to the first difference")
    index, new_index = mismatch.observations
    original = runner.repeat(trials.original, trace_until=index, trace_after_steps=mismatch.after_steps)
    new = runner.start_again(trials.new, trials.original, trace_until=new_index, trace_after_steps=mismatch.after_steps)
    first, second = _trace_at(original.wait(), index), _trace_at(new.wait(), new_index)
    return (first, second) if first and second else None


def _trace_at(trial: Trial, index: int) -> ValueTrace | None:
    events = trial.recording.all(ObservationEvent)
    graph = events[index].graph if index < len(events) else None
    return ValueTrace(trial, graph) if graph else None


def _unexplained_updates(
    original: Trial, wrong: list[LocatedMeasurement], differing: set[str]
) -> list[LocatedMeasurement]:
    updates = [each for each in wrong if each.quantity == "update" and each.name not in differing]
    if original.recording.last(GlobalClippingEvent):  # one gradient then scales every update, but adds or drops none
        return [each for each in updates if each.is_a_count]
    return updates
