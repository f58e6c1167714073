"""Faults on which no installable Paddle fails: those of 1.5 and older, and gradients that are silently wrong."""

from dataclasses import replace
from typing import NamedTuple

from ...analysis.dialects.dialect import FLUID_1_5
from ...analysis.dialects.versions import has_fluid
from ..probe.events import LatentFaultEvent
from ..running.trials import Trial
from ..verdict import Failure, Outcome, Place, Run, Suspect
from .suspects import find_suspects

#: The rules for Paddle 1.5's faults, with what shows each in the backward graph of a later version.
LATENT_SIGNS = {"expand-integer": "an integer expand_grad", "scatter-constant": "a scatter_grad with no X@GRAD output"}
_RULE_OF_OPERATOR = {"expand_grad": "expand-integer", "scatter_grad": "scatter-constant"}


class LatentFault(NamedTuple):
    rule: str
    place: Place | None


def latent_faults(trial: Trial) -> list[LatentFault]:
    found = trial.recording.all(LatentFaultEvent)
    faults = [LatentFault(_RULE_OF_OPERATOR[each.op], trial.place(each.stack)) for each in found]
    # Dygraph keeps no backward graph that can be read, so its trace stands in.
    traced = [each for each in find_suspects(trial, FLUID_1_5) if each.mode == "dygraph" and each.rule in LATENT_SIGNS]
    return faults + [LatentFault(suspect.rule, suspect.place) for suspect in traced]


def latent_suspects(trial: Trial) -> tuple[Suspect, ...]:
    """The arguments behind the `latent_faults`."""
    faults = latent_faults(trial)
    return tuple(each for each in find_suspects(trial, FLUID_1_5) if (each.rule, each.place) in faults)


def latent_warnings(suspects: tuple[Suspect, ...]) -> list[str]:
    warnings = (
        f"{each.place}: the backward graph holds {LATENT_SIGNS[each.rule]}, on which Paddle 1.5 and older fail "
        f"[{each.rule}]."
        for each in suspects
    )
    return list(dict.fromkeys(warnings))


def with_latent_failure(run: Run, faults: list[LatentFault]) -> Run:
    if not faults:
        return run
    rule, place = faults[0]
    error = f"the backward graph holds {LATENT_SIGNS[rule]}, on which Paddle 1.5 and older fail"
    failure = Failure(error, rule.partition("-")[0], place, rule)
    return replace(run, outcome=Outcome.FAILED, summary=error + (f" ({place})" if place else ""), failure=failure)


def silent_fault_warnings(trial: Trial) -> list[str]:
    if not has_fluid(trial.paddle):
        return []
    return [
        f"{each.place}: the stopped `{each.argument}` of {each.op} makes a gradient silently wrong [{each.rule}]."
        for each in find_suspects(trial)
        if each.rule == "silent-gradient"
    ]
