"""Proves a repair: the backward pass runs after it, and where the unrepaired code runs too, both learn the same."""

from collections.abc import Collection
from dataclasses import replace

from ..comparing.divergence import describe_mismatch
from ..comparing.measuring import measure
from ..diagnosis import diagnose
from ..errors import CannotVerify
from ..running.code import Code
from ..running.trials import Laboratory, Side, Trial
from ..runtimes import Runtime
from ..runtimes.releases import REFERENCE, parse_version
from ..verdict import Outcome, Run, Verdict
from .backward import LATENT_SIGNS, is_too_old, latent_faults, older_runtimes, silent_faults, with_latent_failure
from .choosing import fluid_version, managed_runtime, sole_runtime, stated_version, substitution_note
from .migration import run_pair, unreached_lines
from .summaries import count, read_run, run_notes, run_warnings

_ONLY_BEFORE_1_8 = {"index-gradient", "label-gradient", *LATENT_SIGNS}


def verify_repaired(lab: Laboratory, before: Code, after: Code, rules: Collection[str]) -> Verdict:
    options = lab.options
    stated = stated_version(before, options)
    free_to_choose = stated is None and options.python is None
    version = fluid_version(before, options, "1.6.1" if rules and _ONLY_BEFORE_1_8.issuperset(rules) else REFERENCE)
    trials = _run_both(lab, before, after, sole_runtime(version, options, lab.progress))
    notes = substitution_note(stated, trials[0].side.runtime)
    if free_to_choose and version == "1.6.1":
        for later in ("1.7.1", REFERENCE):
            repaired = read_run(trials[1])
            if not (repaired.failure and is_too_old(repaired)):
                break
            notes.append(f"Paddle {trials[1].side.runtime.version} cannot run this code, so {later} was used.")
            trials = _run_both(lab, before, after, managed_runtime(later, options, lab.progress))
    runs = _judge_latent_faults(trials, rules, notes)
    verdict = Verdict("repair", runs[1].outcome, f"after the repair, {runs[1].summary}", runs)
    if verdict.outcome is Outcome.PASSED:
        verdict = _compare_gradients(lab, verdict, trials, "silent-gradient" in rules)
        verdict = replace(verdict, warnings=(*run_warnings(trials[1]), *silent_faults(trials[1])))
    if verdict.outcome is Outcome.PASSED and free_to_choose and runs[0].paddle == REFERENCE:
        verdict = _also_before_1_8(lab, verdict, trials)
    if verdict.outcome is Outcome.PASSED:
        if rules and "silent-gradient" not in rules and all(run.outcome is Outcome.PASSED for run in verdict.runs):
            notes.append(f"The unrepaired code runs on Paddle {runs[0].paddle} too, so the fault did not show here.")
        verdict = _with_coverage(verdict, trials[1])
    return replace(verdict, notes=(*notes, *verdict.notes, *run_notes(trials[1])))


def _run_both(lab: Laboratory, before: Code, after: Code, runtime: Runtime) -> tuple[Trial, Trial]:
    lab.progress(f"Running {before.entry.path} before and after the repair on Paddle {runtime.version}")
    return run_pair(lab, Side("before", before, runtime), Side("after", after, runtime), inspect=True)


def _also_before_1_8(lab: Laboratory, verdict: Verdict, trials: tuple[Trial, Trial]) -> Verdict:
    """With no version stated, the faults that only older versions have must be gone too."""
    warnings = list(verdict.warnings)
    for runtime in older_runtimes(lab, trials, warnings):
        before, after = map(read_run, _run_both(lab, trials[0].side.code, trials[1].side.code, runtime))
        if not is_too_old(after):
            passed = after.outcome is Outcome.PASSED
            summary = (
                f"{verdict.summary}; it runs on {runtime.version} too"
                if passed
                else f"after the repair, {after.summary}"
            )
            return replace(verdict, outcome=after.outcome, summary=summary, runs=(*verdict.runs, before, after))
    return replace(verdict, warnings=tuple(warnings))


def _judge_latent_faults(trials: tuple[Trial, Trial], rules: Collection[str], notes: list[str]) -> tuple[Run, Run]:
    before, after = (read_run(trial) for trial in trials)
    for rule in sorted(LATENT_SIGNS.keys() & set(rules)):
        earlier, later = ([fault for fault in latent_faults(trial) if fault[0] == rule] for trial in trials)
        if not earlier:
            continue
        notes.append(
            f"{rule} fails only on Paddle 1.5 and older, which cannot be installed. It was verified by finding "
            f"{LATENT_SIGNS[rule]} in the real backward graph: {len(earlier)} before the repair, {len(later)} after."
        )
        if before.outcome is Outcome.PASSED:
            before = with_latent_failure(before, earlier)
        if len(later) >= len(earlier) and after.outcome is Outcome.PASSED:
            after = with_latent_failure(after, later)
    return before, after


def _compare_gradients(lab: Laboratory, verdict: Verdict, trials: tuple[Trial, Trial], corrects: bool) -> Verdict:
    summary = f"after the repair, the backward pass runs on Paddle {verdict.runs[1].paddle}"
    pair, reason = (trials, "") if read_run(trials[0]).outcome is Outcome.PASSED else _run_elsewhere(lab, trials)
    if pair is None:
        return replace(verdict, summary=summary, notes=(f"Gradients were not compared: {reason}.",))
    measurements = measure(*pair)
    wrong = [each for each in measurements if not each.agrees]
    where = f"on Paddle {pair[0].side.runtime.version}"
    if not wrong:
        summary += f", and {where} the loss and gradients are those of the unrepaired code"
        return replace(verdict, summary=summary, measurements=tuple(measurements))
    if corrects and all(each.quantity in ("gradient", "update") for each in wrong):
        changed = sorted({each.name or each.new_name for each in wrong if each.quantity == "gradient"})
        note = f"The repair corrects a silently wrong gradient, which changed for: {', '.join(changed)}."
        remarked = [each if each.agrees else replace(each, remark="corrected") for each in measurements]
        return replace(verdict, summary=summary, measurements=tuple(remarked), notes=(note,))
    divergence = describe_mismatch(wrong[0], *pair)
    summary = f"the repaired code runs, but {where} it does not train as before: {divergence.description}"
    return replace(
        verdict, outcome=Outcome.FAILED, summary=summary, measurements=tuple(measurements), divergence=divergence
    )


def _run_elsewhere(lab: Laboratory, trials: tuple[Trial, Trial]) -> tuple[tuple[Trial, Trial] | None, str]:
    """Both versions of the code on a runtime that runs the unrepaired one, or why there is none."""
    run = read_run(trials[0])
    diagnosis = diagnose(run.failure.error) if run.failure else None
    version = diagnosis.runs_on if diagnosis else None
    if run.failure and run.failure.suspects and parse_version(run.paddle) < parse_version("1.8"):
        version = REFERENCE if _ONLY_BEFORE_1_8.issuperset(each.rule for each in run.failure.suspects) else version
    if version is None or version == run.paddle:
        return None, "the unrepaired code has no backward pass that runs"
    try:
        runtime = managed_runtime(version, lab.options, lab.progress)
    except CannotVerify as error:
        return None, str(error)
    pair = _run_both(lab, trials[0].side.code, trials[1].side.code, runtime)
    if read_run(pair[0]).outcome is not Outcome.PASSED:
        return None, f"the unrepaired code does not run on Paddle {version} either"
    return pair, ""


def _with_coverage(verdict: Verdict, after: Trial) -> Verdict:
    unreached = unreached_lines(after)
    if unreached and verdict.outcome is Outcome.PASSED and len(unreached) == len(after.side.code.unreached({})):
        summary = f"the backward pass runs, but reaches none of the {count(len(unreached), 'repaired line')}"
        summary += "; choose another --entry"
        verdict = replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary=summary)
    return replace(verdict, unreached=unreached)
