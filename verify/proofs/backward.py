"""Proves that a program's backward pass runs."""

from dataclasses import replace

from ...analysis.dialects.dialect import FLUID_1_5, dialect_of
from ...analysis.dialects.versions import REFERENCE
from ..faults.latent import latent_faults, latent_suspects, latent_warnings, silent_fault_warnings, with_latent_failure
from ..running.endings import fault_of_the_code
from ..running.trial_runner import TrialRunner
from ..running.trials import Side, Trial
from ..verdict import Outcome, Run, Verdict
from .extent import with_extent
from .lost import lost_warnings, with_lost_gradients
from .runtime_choice import is_too_old, older_runtimes, stands_for_1_5, substitution_note
from .summaries import run_notes, run_warnings, summarise


def verify_backward(runner: TrialRunner, side: Side, stated: str | None) -> Verdict:
    """With no version stated, the faults of every version count."""
    trial = runner.run_alone(side)
    first = with_lost_gradients(runner, summarise(trial), trial)
    any_version = stated is None and runner.options.python is None and trial.paddle == REFERENCE
    latent = latent_suspects(trial) if any_version or stands_for_1_5(stated) else ()
    notes = (*substitution_note(stated, side.runtime), *run_notes(trial))
    if not first.passed:
        chosen = (*run_warnings(trial), *lost_warnings(first)) if first.lost_gradients else ()
        return Verdict("backward", first.outcome, first.summary, (first,), warnings=chosen, notes=notes)

    warnings = [*run_warnings(trial), *silent_fault_warnings(trial), *lost_warnings(first)]
    older = _run_before_1_8(runner, trial, warnings) if any_version else None
    includes_1_5 = any_version or (stated is not None and dialect_of(stated) is FLUID_1_5)
    if includes_1_5 and (older is None or older.passed):
        first = with_latent_failure(first, latent_faults(trial))
    else:
        warnings += latent_warnings(latent)
    runs: tuple[Run, ...] = (first, older) if older else (first,)

    summary = f"the backward pass runs on Paddle {' and '.join(run.paddle for run in runs)}"
    verdict = Verdict(
        "backward", Outcome.PASSED, summary, runs, warnings=tuple(warnings), notes=notes, latent_suspects=latent
    )
    failed = next((run for run in runs if not run.passed), None)
    if failed is None and trial.plan.rehearse and (failure := fault_of_the_code(trial)):
        runs = (replace(first, outcome=Outcome.FAILED, summary=failure.summary, failure=failure), *runs[1:])
        verdict = replace(verdict, outcome=Outcome.FAILED, summary=f"{summary}, but then {failure.summary}", runs=runs)
    if failed is None:
        return with_extent(verdict, trial)
    if any_version:
        notes += (f"No version was stated, so those before 1.8 count too. With --paddle {REFERENCE} this passes.",)
    return replace(verdict, outcome=failed.outcome, summary=failed.summary, notes=notes)


def _run_before_1_8(runner: TrialRunner, trial: Trial, warnings: list[str]) -> Run | None:
    """The run on the oldest Paddle that suits the code, if its graph gives cause for one."""
    for runtime in older_runtimes(runner, [trial], warnings):
        run = summarise(runner.run_alone(replace(trial.side, runtime=runtime)))
        if not is_too_old(run):
            return run
    return None
