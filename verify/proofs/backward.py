"""Proves that a program's backward pass runs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..errors import CannotVerify
from ..faults.suspects import find_suspects
from ..running.trials import Laboratory, Side, Trial
from ..runtimes import Runtime
from ..runtimes.releases import REFERENCE, has_fluid, parse_version
from ..verdict import Failure, Outcome, Place, Run, Verdict
from .choosing import managed_runtime, substitution_note
from .summaries import read_run, refused_for_lack_of_gpu, run_notes, run_warnings

#: Faults that only Paddle 1.5 and older fail on, by the gradient operator that shows them in a later one's graph.
LATENT_RULES = {"expand_grad": "expand-integer", "scatter_grad": "scatter-constant"}
LATENT_SIGNS = {"expand-integer": "an integer expand_grad", "scatter-constant": "a scatter_grad with no X@GRAD output"}


def verify_backward(lab: Laboratory, side: Side, stated: str | None) -> Verdict:
    """With no version stated, the faults of every version count."""
    trial = run_alone(lab, side, inspect=True)
    runs = [read_run(trial)]
    notes = [*substitution_note(stated, side.runtime), *run_notes(trial)]
    warnings = [*run_warnings(trial), *silent_faults(trial)] if runs[0].outcome is Outcome.PASSED else []
    any_version = stated is None and lab.options.python is None and side.runtime.version == REFERENCE
    if runs[0].outcome is Outcome.PASSED and any_version:
        for runtime in older_runtimes(lab, [trial], warnings):
            older = read_run(run_alone(lab, replace(side, runtime=runtime), inspect=True))
            if not is_too_old(older):
                runs.append(older)
                break
    if runs[-1].outcome is Outcome.PASSED and (
        any_version or (stated and parse_version(stated) < parse_version("1.6"))
    ):
        runs[0] = with_latent_failure(runs[0], latent_faults(trial))
    deciding = next((run for run in runs if run.outcome is not Outcome.PASSED), None)
    if deciding is None:
        summary = f"the backward pass runs on Paddle {' and '.join(run.paddle for run in runs)}"
        return Verdict("backward", Outcome.PASSED, summary, tuple(runs), warnings=tuple(warnings), notes=tuple(notes))
    if any_version and read_run(trial).outcome is Outcome.PASSED:
        notes.append(f"No version was stated, so those before 1.8 count too. With --paddle {REFERENCE} this passes.")
    return Verdict(
        "backward", deciding.outcome, deciding.summary, tuple(runs), warnings=tuple(warnings), notes=tuple(notes)
    )


def older_runtimes(lab: Laboratory, trials: Iterable[Trial], warnings: list[str]) -> Iterator[Runtime]:
    """The runtimes before 1.8, oldest first, if a graph has a fault that only they would show."""
    suspects = [
        each for trial in trials for each in set(find_suspects(trial, "1.6")) - set(find_suspects(trial, REFERENCE))
    ]
    for version in ("1.6.1", "1.7.1") if suspects else ():
        try:
            yield managed_runtime(version, lab.options, lab.progress)
        except CannotVerify as error:
            warnings.append(f"{suspects[0].place}: {suspects[0].op} may fail before Paddle 1.8, but {error}")
            return


def is_too_old(run: Run) -> bool:
    """Whether the code failed for something other than a fault that a rule repairs."""
    return run.outcome is not Outcome.PASSED and (run.failure is None or run.failure.rule is None)


def run_alone(lab: Laboratory, side: Side, **wishes: Any) -> Trial:
    lab.progress(f"Running {side.code.entry.path} on Paddle {side.runtime.version}")
    trial = lab.start(side, **wishes).wait()
    if refused_for_lack_of_gpu(trial) and not lab.pretend_cuda:
        lab.pretend_cuda = True
        return lab.start(side, **wishes).wait()
    return trial


def latent_faults(trial: Trial) -> list[tuple[str, Place | None]]:
    found = [each for event in trial.recording.all("gradient operators") for each in event["found"]]
    faults = [(LATENT_RULES[each["op"]], trial.place(each["stack"])) for each in found]
    # Dygraph keeps no backward graph that can be read, so its trace stands in.
    traced = [each for each in find_suspects(trial, "1.5") if each.mode == "dygraph" and each.rule in LATENT_SIGNS]
    return faults + [(suspect.rule, suspect.place) for suspect in traced]


def with_latent_failure(run: Run, faults: list[tuple[str, Place | None]]) -> Run:
    if not faults:
        return run
    rule, place = faults[0]
    error = f"the backward graph holds {LATENT_SIGNS[rule]}, on which Paddle 1.5 and older fail"
    failure = Failure(error, rule.partition("-")[0], place, rule)
    return replace(run, outcome=Outcome.FAILED, summary=error + (f" ({place})" if place else ""), failure=failure)


def silent_faults(trial: Trial) -> list[str]:
    version = trial.side.runtime.version
    return [
        f"{each.place}: the stopped `{each.argument}` of {each.op} makes a gradient silently wrong [{each.rule}]."
        for each in (find_suspects(trial, version) if has_fluid(version) else ())
        if each.rule == "silent-gradient"
    ]
