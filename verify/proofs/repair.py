"""Proves a repair: the backward pass runs after it, and where the unrepaired code runs too, both learn the same."""

from collections.abc import Collection
from dataclasses import replace

from ...analysis.dialects.dialect import dialect_of
from ...analysis.dialects.versions import REFERENCE
from ...sources.wording import plural
from ..comparing.comparison import Comparison
from ..comparing.consequences import without_consequences
from ..comparing.crashes import crash_of_its_own
from ..comparing.false_alarms import rule_out_false_alarms
from ..comparing.mismatches import describe_mismatch
from ..comparing.observations import LocatedMeasurement
from ..diagnosis import diagnose
from ..errors import CannotVerify
from ..faults.latent import (
    LATENT_SIGNS,
    latent_faults,
    latent_suspects,
    latent_warnings,
    silent_fault_warnings,
    with_latent_failure,
)
from ..probe.events import GraphEvent
from ..running.code import UserCode
from ..running.trial_runner import TrialRunner
from ..running.trials import Pair, Side, Trial
from ..runtimes import Runtime
from ..runtimes.releases import OLDER_RELEASES
from ..verdict import Outcome, Run, Verdict
from .extent import with_coverage, with_extent
from .lost import lost_warnings, with_lost_gradients
from .runtime_choice import (
    fluid_version,
    is_too_old,
    managed_runtime,
    older_runtimes,
    sole_runtime,
    stands_for_1_5,
    stated_version,
    substitution_note,
)
from .summaries import run_notes, run_warnings, summarise

_ONLY_BEFORE_1_8 = {"index-gradient", "label-gradient", *LATENT_SIGNS}
_MODAL_OPERATORS = ("dropout", "batch_norm", "sync_batch_norm")


def verify_repaired(
    runner: TrialRunner, before: UserCode, after: UserCode, rules: Collection[str], changes_learning: bool
) -> Verdict:
    stated = stated_version(before, runner.options)
    free_to_choose = stated is None and runner.options.python is None
    needs_old_paddle = rules and _ONLY_BEFORE_1_8.issuperset(rules)
    version = fluid_version(before, runner.options, OLDER_RELEASES[0] if needs_old_paddle else REFERENCE)
    trials = _run_both(runner, before, after, sole_runtime(runner, version))
    notes = substitution_note(stated, trials.original.side.runtime)
    if free_to_choose and version == OLDER_RELEASES[0]:
        trials = _on_the_oldest_that_suits(runner, trials, notes)

    unrepaired, repaired = _judge_latent_faults(trials, rules, notes)
    repaired = with_lost_gradients(runner, repaired, trials.new)
    if changes_learning:
        unrepaired = with_lost_gradients(runner, unrepaired, trials.original)
    latent = latent_suspects(trials.new) if free_to_choose or stands_for_1_5(stated) else ()
    summary, runs = f"after the repair, {repaired.summary}", (unrepaired, repaired)
    verdict = Verdict("repair", repaired.outcome, summary, runs, latent_suspects=latent)
    if repaired.passed:
        verdict = _compare_gradients(runner, verdict, trials, rules, changes_learning)
        warnings = (*run_warnings(trials.new), *silent_fault_warnings(trials.new), *latent_warnings(latent))
        verdict = replace(verdict, warnings=(*verdict.warnings, *warnings))
    verdict = replace(verdict, warnings=(*verdict.warnings, *lost_warnings(repaired)))
    if verdict.outcome is Outcome.PASSED and free_to_choose and repaired.paddle == REFERENCE:
        verdict = _also_before_1_8(runner, verdict, trials)
    if verdict.outcome is Outcome.PASSED:
        corrects = changes_learning or "silent-gradient" in rules
        if rules and not corrects and all(run.passed for run in verdict.runs):
            notes.append(f"The unrepaired code runs on Paddle {repaired.paddle} too, so the fault did not show here.")
        verdict = _with_coverage(verdict, trials.new)
    return replace(verdict, notes=(*notes, *verdict.notes, *run_notes(trials.new)))


def _run_both(runner: TrialRunner, before: UserCode, after: UserCode, runtime: Runtime) -> Pair:
    runner.progress(f"Running {before.entry.path} before and after the repair on Paddle {runtime.version}")
    return runner.run_pair(Side("before", before, runtime), Side("after", after, runtime), inspect=True)


def _run_again(runner: TrialRunner, trials: Pair, runtime: Runtime) -> Pair:
    return _run_both(runner, trials.original.side.code, trials.new.side.code, runtime)


def _on_the_oldest_that_suits(runner: TrialRunner, trials: Pair, notes: list[str]) -> Pair:
    for later in (*OLDER_RELEASES[1:], REFERENCE):
        repaired = summarise(trials.new)
        if not (repaired.failure and is_too_old(repaired)):
            break
        notes.append(f"Paddle {repaired.paddle} cannot run this code, so {later} was used.")
        trials = _run_again(runner, trials, managed_runtime(runner, later))
    return trials


def _also_before_1_8(runner: TrialRunner, verdict: Verdict, trials: Pair) -> Verdict:
    """With no version stated, the faults that only older versions have must be gone too."""
    warnings = list(verdict.warnings)
    for runtime in older_runtimes(runner, trials, warnings):
        before, after = map(summarise, _run_again(runner, trials, runtime))
        if is_too_old(after):
            continue
        summary = f"{verdict.summary}; it runs on {after.paddle} too"
        if not after.passed:
            summary = f"after the repair, {after.summary}"
        return replace(verdict, outcome=after.outcome, summary=summary, runs=(*verdict.runs, before, after))
    return replace(verdict, warnings=tuple(warnings))


def _judge_latent_faults(trials: Pair, rules: Collection[str], notes: list[str]) -> tuple[Run, Run]:
    before, after = (summarise(trial) for trial in trials)
    for rule in sorted(LATENT_SIGNS.keys() & set(rules)):
        earlier, later = ([fault for fault in latent_faults(trial) if fault.rule == rule] for trial in trials)
        if not earlier:
            continue
        notes.append(
            f"{rule} fails only on Paddle 1.5 and older, which cannot be installed. It was verified by finding "
            f"{LATENT_SIGNS[rule]} in the real backward graph: {len(earlier)} before the repair, {len(later)} after."
        )
        if before.passed:
            before = with_latent_failure(before, earlier)
        if len(later) >= len(earlier) and after.passed:
            after = with_latent_failure(after, later)
    return before, after


def _compare_gradients(
    runner: TrialRunner, verdict: Verdict, trials: Pair, rules: Collection[str], changes_learning: bool
) -> Verdict:
    summary = f"after the repair, the backward pass runs on Paddle {trials.new.paddle}"
    try:
        pair = _where_the_unrepaired_code_runs(runner, trials, changes_learning)
    except CannotVerify as error:
        summary += "; learning changed on purpose" if changes_learning else ""
        verdict = replace(verdict, summary=summary, notes=(f"Gradients were not compared: {error}.",))
        return with_extent(verdict, trials.new)
    where = f"on Paddle {pair.original.paddle}"
    if failure := crash_of_its_own(pair):
        return replace(verdict, outcome=Outcome.FAILED, summary=f"only after the repair, {where} {failure.summary}")
    if changes_learning:
        return _compare_first_forward_pass(runner, replace(verdict, summary=summary), pair, rules)
    comparison = rule_out_false_alarms(runner, pair)
    # A repair changes the graph, so what a program prints about that may change too.
    wrong = [each for each in comparison.wrong if each.quantity != "printed"]
    warnings = [*comparison.warnings, *comparison.omissions.warnings()]
    if comparison.wrong and not wrong:
        printed = describe_mismatch(comparison.wrong[0], comparison.trials)
        warnings.append(f"{printed.new or printed.original}: {printed.description}")
    shown = tuple(each.plain() for each in comparison.measurements if not each.is_rehearsed)
    verdict = replace(verdict, measurements=shown, warnings=tuple(warnings), notes=tuple(comparison.notes))
    wrong = without_consequences(comparison.trials, wrong)
    unexplained = [each for each in wrong if each.is_forward or each.arrays] if "silent-gradient" in rules else wrong
    if not wrong:
        summary += f", and {where} the loss and gradients are those of the unrepaired code"
    elif not unexplained:
        changed = sorted({each.name or each.new_name for each in wrong if each.quantity == "gradient"})
        note = f"The repair corrects a silently wrong gradient, which changed for: {', '.join(changed)}."
        remarked = [each if each.agrees else replace(each, remark="corrected") for each in verdict.measurements]
        verdict = replace(verdict, measurements=tuple(remarked), notes=(*verdict.notes, note))
    else:
        divergence = describe_mismatch(unexplained[0], comparison.trials)
        summary = f"the repaired code runs, but {where} it does not train as before: {divergence.description}"
        verdict = replace(verdict, outcome=Outcome.FAILED, divergence=divergence)
    return with_extent(replace(verdict, summary=summary), comparison.trials.original, comparison.measurements)


def _compare_first_forward_pass(runner: TrialRunner, verdict: Verdict, trials: Pair, rules: Collection[str]) -> Verdict:
    """For a repair that is meant to change what is learnt."""
    if "eval-stops-training" in rules and _depends_on_the_mode(trials.new):
        note = "The first forward pass was not compared: dropout or batch norm now runs in training mode."
        summary = f"{verdict.summary}; learning changed on purpose"
        return with_extent(replace(verdict, summary=summary, notes=(note,)), trials.new)
    comparison = Comparison(runner, trials)
    if not all(each.agrees for each in _first_forward_pass(comparison)):
        comparison = rule_out_false_alarms(runner, trials)
    first = _first_forward_pass(comparison)
    verdict = replace(verdict, measurements=tuple(each.plain() for each in first), warnings=tuple(comparison.warnings))
    if wrong := [each for each in first if not each.agrees]:
        divergence = describe_mismatch(wrong[0], comparison.trials)
        summary = f"the repair changes the first forward pass: {divergence.description}"
        return replace(verdict, outcome=Outcome.FAILED, summary=summary, divergence=divergence)
    summary = f"{verdict.summary}; its first forward pass is as before, and learning changed on purpose"
    return with_extent(replace(verdict, summary=summary), trials.new)


def _first_forward_pass(comparison: Comparison) -> list[LocatedMeasurement]:
    return [each for each in comparison.measurements if each.is_forward and each.is_of_a_step and not each.after_steps]


def _depends_on_the_mode(trial: Trial) -> bool:
    graphs = (each.graph for each in trial.recording.all(GraphEvent))
    return any(node.op in _MODAL_OPERATORS for graph in graphs for node in graph.nodes)


def _where_the_unrepaired_code_runs(runner: TrialRunner, trials: Pair, may_learn_nothing: bool) -> Pair:
    run = summarise(trials.original)
    if run.passed or (may_learn_nothing and run.losses and not run.failure):
        return trials
    diagnosis = diagnose(run.failure.error) if run.failure else None
    version = diagnosis.runs_on if diagnosis else None
    rules = {suspect.rule for suspect in run.failure.suspects} if run.failure else set()
    dialect = dialect_of(run.paddle)
    if rules and rules <= _ONLY_BEFORE_1_8 and dialect and dialect.differentiates_index_makers:
        version = REFERENCE
    if version is None or version == run.paddle:
        raise CannotVerify("the unrepaired code has no backward pass that runs")
    pair = _run_again(runner, trials, managed_runtime(runner, version))
    if not summarise(pair.original).passed:
        raise CannotVerify(f"the unrepaired code does not run on Paddle {version} either")
    return pair


def _with_coverage(verdict: Verdict, after: Trial) -> Verdict:
    verdict = with_coverage(verdict, after, has_left_fluid=False)
    if verdict.unreached and len(verdict.unreached) == verdict.rewritten_lines:
        summary = f"the backward pass runs, but reaches none of the {plural(verdict.rewritten_lines, 'repaired line')}"
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary=f"{summary}; choose another --entry")
    return verdict
