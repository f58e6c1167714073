"""Proves that a migrated program learns what the original did, or finds where it does not."""

import math
from dataclasses import replace

from ...analysis.program.observations import SeenOperation, SeenTensor
from ...sources.paths import absolute
from ...sources.wording import first_few, plural
from ..comparing.causes import find_cause
from ..comparing.comparison import Comparison
from ..comparing.crashes import crash_of_its_own, got_as_far, hang_of_its_own
from ..comparing.doubts import doubt_about_mismatch, gaps_in_the_proof
from ..comparing.false_alarms import rule_out_false_alarms
from ..comparing.known_differences import mended_values
from ..probe.events import OperationEvent, OutputEvent, RefusedEvent, StepEvent
from ..running.endings import early_end, missing_module, obstacle
from ..running.trial_runner import TrialRunner
from ..running.trials import Pair, Side, Trial
from ..verdict import Outcome, Run, Verdict
from .extent import with_coverage, with_extent
from .lost import lost_on_both_sides
from .summaries import probe_notes, run_notes, run_warnings, summarise

_QUANTITY_WORDS = {
    "loss": "loss",
    "gradient": "gradients",
    "update": "updates",
    "evaluation": "evaluation",
    "output": "outputs",
    "printed": "printed numbers",
    "saved": "saved files",
    "learning rate": "later learning rates",
}


def compare_programs(runner: TrialRunner, original: Side, new: Side) -> Verdict:
    runner.progress(
        f"Running the original on Paddle {original.runtime.version} and the new {new.code.entry.path} "
        f"on {new.runtime.version}"
    )
    trials = runner.run_pair(original, new, fix_random_ops=True)
    return replace(_verdict_on(runner, trials), observed=_operations_of(trials.original))


def _operations_of(original: Trial) -> tuple[SeenOperation, ...]:
    found = []
    for event in original.recording.all(OperationEvent):
        left, right = (SeenTensor(each[0], tuple(each[1])) if each else None for each in (event.left, event.right))
        if place := original.place(event.stack):
            found.append(SeenOperation(absolute(place.path), place.line, event.symbol, left, right))
    return tuple(found)


def _verdict_on(runner: TrialRunner, trials: Pair) -> Verdict:
    if verdict := _verdict_without_comparing(trials):
        return verdict
    comparison = rule_out_false_alarms(runner, trials)
    verdict = _as_if_passed(comparison)
    if not comparison.measurements:
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary="the two programs gave nothing to compare")
    if comparison.wrong:
        verdict = _judge_mismatch(runner, verdict, comparison)
    if verdict.outcome in (Outcome.PASSED, Outcome.KNOWN_DIFFERENCE):
        verdict = _with_mended_values(runner, verdict, comparison.trials.original)
        verdict = replace(verdict, warnings=(*verdict.warnings, *lost_on_both_sides(comparison)))
    verdict = with_extent(verdict, comparison.trials.original, comparison.measurements)
    if verdict.outcome in (Outcome.PASSED, Outcome.KNOWN_DIFFERENCE):
        return with_coverage(verdict, comparison.trials.new, has_left_fluid=True)
    return verdict


def _comparable_run(trial: Trial) -> Run:
    """For a comparison it is enough that a program predicts."""
    run, predictions = summarise(trial), trial.recording.all(OutputEvent)
    if run.failure:
        return run
    if trial.recording.last(StepEvent):
        return run if run.with_gradient else replace(run, outcome=Outcome.PASSED)
    if predictions and not obstacle(trial):
        summary = f"{run.mode}, no training, {plural(len(predictions), 'output')}"
        return replace(run, outcome=Outcome.PASSED, summary=summary)
    return run


def _verdict_without_comparing(trials: Pair) -> Verdict | None:
    original, new = map(_comparable_run, trials)
    if not original.passed:
        reason = original.summary.replace("reaching a backward pass", "training or predicting")
        advice = "; `unfluid fix` may repair it first" if original.failure and original.failure.rule else ""
        return Verdict("comparison", Outcome.COULD_NOT_VERIFY, f"in the original, {reason}{advice}", (original,))
    if not all(map(math.isfinite, original.losses)):
        return Verdict("comparison", Outcome.COULD_NOT_VERIFY, "the original's loss is not finite", (original, new))
    hang = hang_of_its_own(trials)
    is_held_up = (
        (trials.new.timed_out and not hang) or missing_module(trials.new) or trials.new.recording.last(RefusedEvent)
    )
    if is_held_up and not (new.failure and new.outcome is Outcome.FAILED) and not got_as_far(trials):
        summary = f"in the new code, {obstacle(trials.new) or early_end(trials.new) or new.summary}"
        return Verdict("comparison", Outcome.COULD_NOT_VERIFY, summary, (original, new))
    if failure := new.failure or hang or crash_of_its_own(trials):
        summary = f"in the new code, {failure.summary}"
        new = replace(new, outcome=Outcome.FAILED, summary=summary, failure=failure)
        return Verdict("comparison", Outcome.FAILED, summary, (original, new))
    return None


def _as_if_passed(comparison: Comparison) -> Verdict:
    trials = comparison.trials
    notes = [*comparison.notes, *dict.fromkeys([*run_notes(trials.original), *probe_notes(trials.new)])]
    evaluated = any(each.quantity == "evaluation" for each in comparison.measurements)
    if trials.original.recording.last(StepEvent) and not evaluated and not comparison.wrong:
        notes.append("Evaluation mode was not compared: no call of a layer could be replayed in both programs.")
    return Verdict(
        "comparison",
        Outcome.PASSED,
        _agreement(comparison),
        tuple(map(_comparable_run, trials)),
        tuple(each.plain() for each in comparison.measurements if not each.is_rehearsed),
        warnings=(*comparison.warnings, *gaps_in_the_proof(comparison), *run_warnings(trials.original)),
        notes=tuple(notes),
    )


def _agreement(comparison: Comparison) -> str:
    original, new = comparison.trials
    agreeing = [each for each in comparison.measurements if each.agrees]
    quantities = {each.quantity for each in agreeing}
    words = [word for quantity, word in _QUANTITY_WORDS.items() if quantity in quantities]
    steps = max((step.number for step in original.recording.all(StepEvent)), default=0)
    over = f" over {plural(steps, 'step')}" if steps and not original.plan.rehearse else ""
    largest = max((each.error for each in agreeing if not each.is_rehearsed), default=0)
    where = " of the first steps" if steps and original.plan.rehearse else ""
    return (
        f"Paddle {original.paddle} and {new.paddle} agree on {', '.join(words)}{over}; "
        f"the largest error{where} is {largest:.1e}"
    )


def _judge_mismatch(runner: TrialRunner, verdict: Verdict, comparison: Comparison) -> Verdict:
    cause = find_cause(runner, comparison.trials, comparison.wrong)
    verdict = replace(verdict, known_reasons=cause.known_reasons, divergence=cause.divergence)
    if cause.divergence is None:
        return _excused(verdict, comparison)
    if doubt := doubt_about_mismatch(comparison):
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary=f"the runs differ, but {doubt}")
    return replace(verdict, outcome=Outcome.FAILED, summary=cause.divergence.description)


def _with_mended_values(runner: TrialRunner, verdict: Verdict, original: Trial) -> Verdict:
    reasons = mended_values(original, runner.options.accept)
    verdict = replace(verdict, known_reasons=(*verdict.known_reasons, *reasons))
    if all(reason.accepted for reason in reasons):
        return verdict
    summary = f"fluid's own result of {reasons[0].op} is wrong here; with the right one, {verdict.summary}"
    return replace(verdict, outcome=Outcome.KNOWN_DIFFERENCE, summary=summary)


def _excused(verdict: Verdict, comparison: Comparison) -> Verdict:
    """The verdict when known reasons account for all that differs."""
    ops = ", ".join(reason.op for reason in verdict.known_reasons)
    affected = first_few(sorted({each.name for each in comparison.wrong if not each.stacks}))
    note = f"The gradient of {ops} affects {affected}, whose training is therefore not proved equal."
    if saved := first_few(list(dict.fromkeys(each.name for each in comparison.wrong if each.arrays))):
        note += f" Nor are the saved arrays that follow from it: {saved}."
    verdict = replace(verdict, notes=(*verdict.notes, note))
    if all(reason.accepted for reason in verdict.known_reasons):
        return replace(verdict, summary=f"apart from the accepted gradient of {ops}, {verdict.summary}")
    summary = f"the forward values agree, but fluid's own gradient of {ops} is the odd one"
    return replace(verdict, outcome=Outcome.KNOWN_DIFFERENCE, summary=summary)
