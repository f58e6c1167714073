"""Proves that a migrated program learns what the original did, or finds where it does not."""

import math
from dataclasses import replace

from ...sources.wording import first_few, plural
from ..comparing.causes import find_cause
from ..comparing.false_alarms import Comparison, rule_out_false_alarms
from ..comparing.initializers import initializer_warnings
from ..running.endings import crash, failure_of, missing_module, obstacle
from ..running.laboratory import Laboratory
from ..running.trials import Pair, Side, Trial
from ..verdict import Failure, Outcome, Run, Verdict
from .summaries import probe_notes, run_notes, run_warnings, summarise

_QUANTITY_WORDS = {
    "loss": "loss",
    "gradient": "gradients",
    "update": "updates",
    "evaluation": "evaluation",
    "output": "outputs",
}


def compare_programs(lab: Laboratory, original: Side, new: Side) -> Verdict:
    lab.progress(
        f"Running the original on Paddle {original.runtime.version} and the new {new.code.entry.path} "
        f"on {new.runtime.version}"
    )
    trials = lab.run_pair(original, new, fix_chance=True)
    if verdict := _verdict_without_comparing(trials):
        return verdict
    comparison = rule_out_false_alarms(lab, trials)
    verdict = _as_if_passed(comparison)
    if not comparison.measurements:
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary="the two programs gave nothing to compare")
    if comparison.wrong:
        verdict = _judge_mismatch(lab, verdict, comparison)
    if verdict.outcome in (Outcome.PASSED, Outcome.KNOWN_DIFFERENCE):
        return replace(verdict, unreached=comparison.trials.new.unreached_lines())
    return verdict


def _comparable_run(trial: Trial) -> Run:
    """For a comparison it is enough that a program predicts."""
    run, predictions = summarise(trial), trial.recording.all("output")
    if run.failure:
        return run
    if trial.recording.last("step"):
        return run if run.with_gradient else replace(run, outcome=Outcome.PASSED)
    if predictions and not trial.timed_out:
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
    if (trials.new.timed_out and not new.failure) or missing_module(trials.new):
        summary = f"in the new code, {obstacle(trials.new) or new.summary}"
        return Verdict("comparison", Outcome.COULD_NOT_VERIFY, summary, (original, new))
    if failure := new.failure or _crash_of_its_own(trials):
        summary = f"in the new code, {failure.summary}"
        new = replace(new, outcome=Outcome.FAILED, summary=summary, failure=failure)
        return Verdict("comparison", Outcome.FAILED, summary, (original, new))
    return None


def _crash_of_its_own(trials: Pair) -> Failure | None:
    """An error of the new program that the original does not have, although the run went on after it."""
    for kind in ("synthetic", "error", "replay failed"):
        events = [trial.recording.last(kind) or {} for trial in trials]
        originals, own = (event.get("cause", event) or {} for event in events)
        if own and own["type"] != originals.get("type"):
            return failure_of(trials.new, own)
    return None if trials.new.recording.last("end") else crash(trials.new)


def _as_if_passed(comparison: Comparison) -> Verdict:
    trials = comparison.trials
    notes = [*comparison.notes, *dict.fromkeys([*run_notes(trials.original), *probe_notes(trials.new)])]
    evaluated = any(each.quantity == "evaluation" for each in comparison.measurements)
    if trials.original.recording.last("step") and not evaluated and not comparison.wrong:
        notes.append("Evaluation mode was not compared: no call of a layer could be replayed in both programs.")
    return Verdict(
        "comparison",
        Outcome.PASSED,
        _agreement(comparison),
        tuple(map(_comparable_run, trials)),
        tuple(each.plain() for each in comparison.measurements),
        warnings=(*comparison.warnings, *initializer_warnings(*trials), *run_warnings(trials.original)),
        notes=tuple(notes),
    )


def _agreement(comparison: Comparison) -> str:
    original, new = comparison.trials
    agreeing = [each for each in comparison.measurements if each.agrees]
    quantities = {each.quantity for each in agreeing}
    words = [word for quantity, word in _QUANTITY_WORDS.items() if quantity in quantities]
    steps = max((step["number"] for step in original.recording.all("step")), default=0)
    over = f" over {plural(steps, 'step')}" if steps else ""
    largest = max((each.error for each in agreeing), default=0)
    return (
        f"Paddle {original.paddle} and {new.paddle} agree on {', '.join(words)}{over}; "
        f"the largest error is {largest:.1e}"
    )


def _judge_mismatch(lab: Laboratory, verdict: Verdict, comparison: Comparison) -> Verdict:
    cause = find_cause(lab, comparison.trials, comparison.wrong)
    verdict = replace(verdict, known_reasons=cause.known_reasons, divergence=cause.divergence)
    if cause.divergence is None:
        return _excused(verdict, comparison)
    original = comparison.trials.original
    chance = original.recording.last("uncontrolled")
    if chance and any(each.is_forward for each in comparison.wrong):
        place = original.place(chance["stack"])
        summary = f"the runs differ, but {chance['op']} at {place} draws random numbers that cannot be made to agree"
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary=summary)
    return replace(verdict, outcome=Outcome.FAILED, summary=cause.divergence.description)


def _excused(verdict: Verdict, comparison: Comparison) -> Verdict:
    """The verdict when known reasons account for all that differs."""
    ops = ", ".join(reason.op for reason in verdict.known_reasons)
    affected = first_few(sorted({each.name for each in comparison.wrong}))
    note = f"The gradient of {ops} affects {affected}, whose training is therefore not proved equal."
    verdict = replace(verdict, notes=(*verdict.notes, note))
    if all(reason.accepted for reason in verdict.known_reasons):
        return replace(verdict, summary=f"apart from the accepted gradient of {ops}, {verdict.summary}")
    summary = f"the forward values agree, but fluid's own gradient of {ops} is the odd one"
    return replace(verdict, outcome=Outcome.KNOWN_DIFFERENCE, summary=summary)
