"""Proves that a migrated program learns what the original did, or finds where it does not."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from ...sources.wording import first_few, plural
from ..comparing.causes import find_cause
from ..comparing.comparison import Comparison
from ..comparing.cuts import first_unlike_cut
from ..comparing.false_alarms import rule_out_false_alarms
from ..comparing.initializers import initializer_warnings
from ..comparing.known import mended_values
from ..comparing.printed import added_lines
from ..comparing.schedules import move_differently, uncompared_schedules
from ..running.endings import crash, early_end, failure_of, missing_module, obstacle
from ..running.laboratory import Laboratory
from ..running.trials import Pair, Side, Trial
from ..verdict import Failure, Outcome, Run, Verdict
from .extent import with_coverage, with_extent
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
        verdict = _with_mended_values(lab, verdict, comparison.trials.original)
    verdict = with_extent(verdict, comparison.trials.original, comparison.measurements)
    if verdict.outcome in (Outcome.PASSED, Outcome.KNOWN_DIFFERENCE):
        return with_coverage(verdict, comparison.trials.new, has_left_fluid=True)
    return verdict


def _comparable_run(trial: Trial) -> Run:
    """For a comparison it is enough that a program predicts."""
    run, predictions = summarise(trial), trial.recording.all("output")
    if run.failure:
        return run
    if trial.recording.last("step"):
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
    is_held_up = trials.new.timed_out or missing_module(trials.new) or trials.new.recording.last("refused")
    if is_held_up and not (new.failure and new.outcome is Outcome.FAILED) and not _got_as_far(trials):
        summary = f"in the new code, {obstacle(trials.new) or early_end(trials.new) or new.summary}"
        return Verdict("comparison", Outcome.COULD_NOT_VERIFY, summary, (original, new))
    if failure := new.failure or crash_of_its_own(trials):
        summary = f"in the new code, {failure.summary}"
        new = replace(new, outcome=Outcome.FAILED, summary=summary, failure=failure)
        return Verdict("comparison", Outcome.FAILED, summary, (original, new))
    return None


def _progress(trial: Trial) -> tuple[int, ...]:
    recording = trial.recording
    return len(recording.all("step")), sum(not each["in_background"] for each in recording.all("printed"))


def _got_as_far(trials: Pair) -> bool:
    """Whether the original could not go on either, and the new program had done all that it had."""
    return bool(early_end(trials.original) and not obstacle(trials.new)) and _progress(trials.new) >= _progress(
        trials.original
    )


def crash_of_its_own(trials: Pair) -> Failure | None:
    """An error of the new program that the original does not have."""
    original, new = trials
    for kind in ("synthetic", "replay failed"):
        originals, own = ((event or {}).get("cause", event) or {} for event in (t.recording.last(kind) for t in trials))
        if own and own["type"] != originals.get("type") and (kind == "synthetic" or not early_end(original)):
            return failure_of(new, own)
    theirs, failure = crash(original), crash(new)
    if failure is None or not _got_as_far(trials):
        return failure
    if theirs is None or _progress(new) > _progress(original) or missing_module(new):
        return None
    # Each version has its own classes for the errors of Paddle itself.
    are_paddles = all((trial.recording.last("error") or {}).get("in_paddle") for trial in trials)
    is_same_line = theirs.place and failure.place and theirs.place.text == failure.place.text
    is_same_kind = theirs.error.partition(":")[0] == failure.error.partition(":")[0]
    return None if is_same_kind or (are_paddles and (is_same_line or "EnforceNotMet" in theirs.error)) else failure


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
        tuple(each.plain() for each in comparison.measurements if not each.is_rehearsed),
        warnings=(*comparison.warnings, *_warnings(trials), *run_warnings(trials.original)),
        notes=tuple(notes),
    )


def _warnings(trials: Pair) -> Iterator[str]:
    yield from initializer_warnings(trials)
    for line in added_lines(trials)[:1]:
        yield f"{trials.new.place(line['stack'])}: only the new program prints this line, so it is not proved."
    exported, new_exported = (trial.recording.all("exported") for trial in trials)
    if len(new_exported) < len(exported):
        place = trials.original.place(exported[-1]["stack"])
        yield f"{place}: the new program's counterpart of this export could not be run, so only its weights are proved."
    for schedule in uncompared_schedules(trials):
        yield (
            f"{trials.original.place(schedule['stack'])}: the learning rate of this optimizer was compared only in the "
            "steps that ran. The program sets it by hand or from its results, or the two count in different units."
        )


def _agreement(comparison: Comparison) -> str:
    original, new = comparison.trials
    agreeing = [each for each in comparison.measurements if each.agrees]
    quantities = {each.quantity for each in agreeing}
    words = [word for quantity, word in _QUANTITY_WORDS.items() if quantity in quantities]
    steps = max((step["number"] for step in original.recording.all("step")), default=0)
    over = f" over {plural(steps, 'step')}" if steps and not original.plan.rehearse else ""
    largest = max((each.error for each in agreeing if not each.is_rehearsed), default=0)
    where = " of the first steps" if steps and original.plan.rehearse else ""
    return (
        f"Paddle {original.paddle} and {new.paddle} agree on {', '.join(words)}{over}; "
        f"the largest error{where} is {largest:.1e}"
    )


def _judge_mismatch(lab: Laboratory, verdict: Verdict, comparison: Comparison) -> Verdict:
    cause = find_cause(lab, comparison.trials, comparison.wrong)
    verdict = replace(verdict, known_reasons=cause.known_reasons, divergence=cause.divergence)
    if cause.divergence is None:
        return _excused(verdict, comparison)
    if doubt := _doubt_about(comparison):
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary=f"the runs differ, but {doubt}")
    return replace(verdict, outcome=Outcome.FAILED, summary=cause.divergence.description)


def _doubt_about(comparison: Comparison) -> str | None:
    """Why the mismatch may be the verification's own doing."""
    trials, first = comparison.trials, comparison.wrong[0]
    original = trials.original
    chance = original.recording.last("uncontrolled")
    if chance and any(each.is_forward for each in comparison.wrong):
        advice = "; --quick compares the first steps, which agree" if first.is_rehearsed else ""
        place = original.place(chance["stack"])
        return f"{chance['op']} at {place} draws random numbers that cannot be made to agree{advice}"
    if _trains_in_parallel(original):
        return "several processes train at once, in an order that cannot be made to agree"
    if trials.new.plan.borrow_batches and all(
        each.stacks and each.after_steps and each.tolerance for each in comparison.wrong
    ):
        return "only in what they print or save, and they do not read their data in the same order"
    unlike, cuts = first_unlike_cut(trials), original.recording.all("cut")
    if unlike and first.after_steps >= unlike["after_steps"] and first.quantity not in ("loop", "learning rate"):
        return "only after their loops were cut short, which are not written alike; --quick compares the first steps"
    if cuts and first.after_steps >= cuts[0]["after_steps"] and move_differently(trials):
        return "only after a loop was cut short, and one schedule counts updates where the other counts epochs"
    return None


def _trains_in_parallel(trial: Trial) -> bool:
    turns = [process for process, _ in groupby(step["process"] for step in trial.recording.all("step"))]
    return len(turns) > len(set(turns))


def _with_mended_values(lab: Laboratory, verdict: Verdict, original: Trial) -> Verdict:
    reasons = mended_values(original, lab.options.accept)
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
    verdict = replace(verdict, notes=(*verdict.notes, note))
    if all(reason.accepted for reason in verdict.known_reasons):
        return replace(verdict, summary=f"apart from the accepted gradient of {ops}, {verdict.summary}")
    summary = f"the forward values agree, but fluid's own gradient of {ops} is the odd one"
    return replace(verdict, outcome=Outcome.KNOWN_DIFFERENCE, summary=summary)
