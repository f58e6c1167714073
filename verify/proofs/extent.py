"""How much of a program a verification saw: how far the rehearsal went, and which rewritten lines ran."""

from collections.abc import Sequence
from dataclasses import replace

from ...sources.wording import plural
from ..comparing.measuring import steps_before_blowing_up
from ..comparing.observations import LocatedMeasurement
from ..probe.events import CutEvent, StepEvent
from ..running.endings import early_end
from ..running.trials import Trial
from ..verdict import Agreement, Outcome, Quantity, Rehearsal, Verdict


def with_extent(verdict: Verdict, leader: Trial, measurements: Sequence[LocatedMeasurement] = ()) -> Verdict:
    """`leader` is the trial that decided how far to go."""
    if not leader.plan.rehearse or leader.plan.callable:
        return verdict
    steps, reason = len(leader.recording.all(StepEvent)), early_end(leader)
    if (blown_up := steps_before_blowing_up(leader)) is not None and measurements:
        steps, reason = blown_up, "its gradients were no longer finite"
    places = dict.fromkeys(leader.place(each.stack) for each in leader.recording.all(CutEvent))
    rehearsal = Rehearsal(steps, reason, tuple(filter(None, places)), _agreements(measurements))
    if verdict.outcome not in (Outcome.PASSED, Outcome.KNOWN_DIFFERENCE):
        return replace(verdict, rehearsal=rehearsal)
    return replace(verdict, rehearsal=rehearsal, summary=f"{verdict.summary}; {_how_far(rehearsal, leader, verdict)}")


def with_coverage(verdict: Verdict, new: Trial, has_left_fluid: bool) -> Verdict:
    lines, unreached, fluid_left = new.coverage()
    summary = verdict.summary
    if lines:
        ran = lines - len(unreached)
        summary += f"; {ran:,} of {plural(lines, 'rewritten line')} ran ({100 * ran // lines}%)"
    fluid_left = fluid_left if has_left_fluid else ()
    return replace(verdict, summary=summary, rewritten_lines=lines, unreached=unreached, fluid_left=fluid_left)


def _how_far(rehearsal: Rehearsal, leader: Trial, verdict: Verdict) -> str:
    who = "both" if verdict.measurements or rehearsal.agreements else "it"
    steps = plural(rehearsal.steps, "step")
    if rehearsal.ended_early:
        whose = f"in the {leader.side.label}, " if leader.side.label == "original" else ""
        return f"{who} ran for {steps} and NOT to the end: {whose}{rehearsal.ended_early}"
    cut = f", with {plural(len(rehearsal.cuts), 'loop')} cut short" if rehearsal.cuts else ""
    return f"{who} ran to the end in {steps}{cut}" if rehearsal.steps else f"{who} ran to the end{cut}"


def _agreements(measurements: Sequence[LocatedMeasurement]) -> tuple[Agreement, ...]:
    groups: dict[Quantity, list[LocatedMeasurement]] = {}
    for each in measurements:
        if each.is_rehearsed:
            groups.setdefault(each.quantity, []).append(each)
    agreements = []
    for group in groups.values():
        wrong = [each for each in group if not each.agrees]
        worst = wrong[0] if wrong else max(group, key=lambda each: each.error)
        agreements.append(Agreement(len(group), len(group) - len(wrong), worst.plain()))
    return tuple(agreements)
