"""Compares the weight decay that two optimizers declare, where it is too small to show in an update."""

import math
from collections.abc import Iterator

from ..probe.events import DecayEvent, StepEvent
from ..running.trials import Pair, Trial
from .observations import LocatedMeasurement, Observation, observations, partners
from .tolerances import UPDATE_TOLERANCE, magnitude

#: A decay shows for certain if it is this share of the gradient, and moves a weight by this share of itself.
_OF_THE_GRADIENT, _OF_THE_WEIGHT = 20 * UPDATE_TOLERANCE, 2e-6


def compare_decay(trials: Pair, measured: list[LocatedMeasurement]) -> Iterator[LocatedMeasurement]:
    """One that would show and does not is applied in some other way, such as a term of the loss."""
    differing = {each.name for each in measured if not each.agrees}
    names, (declared, new_declared) = partners(trials.new), map(_declared, trials)
    steps = list(zip(*(observations(trial, StepEvent) for trial in trials), strict=False))
    for label, decays in declared.items():
        for (after_steps, decay), (_, new_decay) in zip(
            decays, new_declared.get(names.get(label, ""), []), strict=False
        ):
            if _are_equal(decay, new_decay) or label in differing:
                continue
            pair = next((pair for pair in steps[after_steps:] if label in pair[0].event.gradients), None)
            coefficients = [each[1] if each else 0.0 for each in (decay, new_decay)]
            if pair and not _would_show(pair[0], label, abs(coefficients[0] - coefficients[1]) or coefficients[0]):
                remark = f"its weight decay is {_describe(new_decay)}, and {_describe(decay)} in the original"
                event, at = pair[0].event, (pair[0].index, pair[1].index)
                yield LocatedMeasurement(
                    "update", event.number, label, names[label], math.inf, 0, remark, at, event.after_steps
                )


_Decay = tuple[str, float] | None


def _declared(trial: Trial) -> dict[str, list[tuple[int, _Decay]]]:
    """For each parameter and each of its optimizers: the steps made before, and the decay."""
    found: dict[str, list[tuple[int, _Decay]]] = {}
    for event in trial.recording.all(DecayEvent):
        for label, decay in event.declared.items():
            found.setdefault(label, []).append((event.after_steps, decay))
    return found


def _are_equal(first: _Decay, second: _Decay) -> bool:
    if first is None or second is None:
        return first is second
    return first[0] == second[0] and math.isclose(first[1], second[1], rel_tol=1e-4)


def _would_show(step: Observation[StepEvent], label: str, coefficient: float) -> bool:
    event = step.event
    if label not in event.before or label not in event.after:
        return True
    weights, after = step.load(event.before[label]), step.load(event.after[label])
    pull, gradient = coefficient * magnitude(weights), magnitude(step.load(event.gradients[label].array))
    share = pull / (pull + gradient) if pull else 0
    # Weights of zero, as a bias has at first, hide any decay. The other parameters then speak for it.
    return not pull or (
        share > _OF_THE_GRADIENT and share * magnitude(after - weights) > _OF_THE_WEIGHT * magnitude(weights)
    )


def _describe(decay: _Decay) -> str:
    return f"{decay[0]} with {decay[1]:g}" if decay else "none"
