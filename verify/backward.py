"""Proves that a program's backward pass runs."""

from dataclasses import replace
from typing import Any

from .choosing import substitution_note
from .releases import has_fluid, parse_version
from .runs import read_run, refused_for_lack_of_gpu, run_notes, run_warnings
from .suspects import find_suspects
from .trials import Laboratory, Side, Trial
from .verdict import Failure, Outcome, Place, Run, Verdict

#: Faults that only Paddle 1.5 and older fail on, by the gradient operator that shows them in a later one's graph.
LATENT_RULES = {"expand_grad": "expand-integer", "scatter_grad": "scatter-constant"}
LATENT_SIGNS = {"expand-integer": "an integer expand_grad", "scatter-constant": "a scatter_grad with no X@GRAD output"}


def verify_backward(lab: Laboratory, side: Side, stated: str | None) -> Verdict:
    trial = run_alone(lab, side, inspect=True)
    run = read_run(trial)
    if run.outcome is Outcome.PASSED and stated and parse_version(stated) < parse_version("1.6"):
        run = with_latent_failure(run, latent_faults(trial))
    summary = f"the backward pass runs on Paddle {run.paddle}" if run.outcome is Outcome.PASSED else run.summary
    warnings = [*run_warnings(trial), *graph_warnings(trial, stated)] if run.outcome is Outcome.PASSED else []
    notes = [*substitution_note(stated, side.runtime), *run_notes(trial)]
    return Verdict("backward", run.outcome, summary, (run,), warnings=tuple(warnings), notes=tuple(notes))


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


def graph_warnings(trial: Trial, stated: str | None) -> list[str]:
    """Faults that this run could not show: silent ones, and those of older versions when none is stated."""
    version = trial.side.runtime.version
    if not has_fluid(version):
        return []
    warnings = [
        f"{each.place}: the stopped `{each.argument}` of {each.op} makes a gradient silently wrong [{each.rule}]."
        for each in find_suspects(trial, version)
        if each.rule == "silent-gradient"
    ]
    if stated is None and parse_version(version) >= parse_version("1.8"):
        warnings += [
            f"{each.place}: before Paddle 1.8, `{each.argument}` of {each.op} must be stopped [{each.rule}]; "
            "--paddle 1.7 shows it."
            for each in find_suspects(trial, "1.7")
            if each.rule in ("index-gradient", "label-gradient")
        ]
    return warnings
