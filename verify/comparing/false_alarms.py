"""Rules out the mismatches that are the comparison's own: wrongly paired parameters, chance, times, and rounding."""

from collections import defaultdict
from dataclasses import replace

from ..probe.events import AttributesEvent
from ..running.trial_runner import TrialRunner
from ..running.trials import Pair
from .comparison import Comparison
from .lending import lend_batches, lend_initial_values, lend_order, lend_seeds
from .measuring import measure
from .observations import LocatedMeasurement, partners
from .tolerances import LARGEST_NOISE

#: The relative noise put on the weights: about what one float32 convolution adds.
_JITTER = 1e-6
#: A larger movement under the jitter is no measure of rounding, and is ignored.
_LARGEST_MOVEMENT = 0.5
_NOISE_MARGIN = 4


def rule_out_false_alarms(runner: TrialRunner, trials: Pair) -> Comparison:
    comparison = Comparison(runner, trials)
    lending = (lend_seeds, lend_order, _pair_by_attribute, lend_initial_values, lend_batches)
    for retry in (*lending, _drop_what_is_unsteady, _allow_for_rounding):
        if comparison.wrong:
            retry(comparison)
    return comparison


def _pair_by_attribute(comparison: Comparison) -> None:
    """Layers that were constructed in another order still have their attribute names."""
    first, second = (
        {path: label for event in trial.recording.all(AttributesEvent) for path, label in event.paths.items()}
        for trial in comparison.trials
    )
    pairs = {label: first[path] for path, label in second.items() if path in first}
    used = partners(comparison.trials.new)
    if len(set(pairs.values())) == len(pairs) and any(used.get(theirs) != label for label, theirs in pairs.items()):
        comparison.retry("with parameters paired by attribute name", pairs=pairs)


def _drop_what_is_unsteady(comparison: Comparison) -> None:
    """What is printed or saved, and differs between two runs of the original too: a time, a process number."""
    shown = [each for each in comparison.wrong if each.quantity in ("printed", "saved")]
    if not shown or any(
        each.error > LARGEST_NOISE and not (each.stacks or each.may_be_noise) for each in comparison.wrong
    ):
        return
    again = measure(Pair(comparison.trials.original, comparison.control()))
    unsteady = [each for each in again if each.error > each.tolerance / 10 and each.quantity in ("printed", "saved")]
    names = {_identity(each) for each in unsteady}
    comparison.measurements = [each for each in comparison.measurements if _identity(each) not in names]
    if any(each.name.startswith("numbers") for each in unsteady):
        comparison.warnings.append(
            "Two runs of the original show different amounts of numbers, so not all were compared."
        )


def _identity(measurement: LocatedMeasurement) -> tuple[str, str, int]:
    return measurement.quantity, measurement.name, measurement.after_steps


def _allow_for_rounding(comparison: Comparison) -> None:
    """In a deep network one ReLU that rounds the other way moves many gradients, in the original itself too."""
    if any(not (each.error <= LARGEST_NOISE or each.may_be_noise) for each in comparison.wrong):
        return
    comparison.runner.progress("Measuring how far rounding alone moves the original")
    original = comparison.trials.original
    shaken = measure(Pair(original, comparison.runner.repeat(original, jitter=_JITTER).wait()))
    _excuse_pure_noise(comparison, shaken)
    steady = set(map(_identity, comparison.measurements))
    noise: dict[tuple[object, ...], float] = defaultdict(float)
    for each in shaken:
        if each.error <= _LARGEST_MOVEMENT and not each.may_be_noise and _identity(each) in steady:
            noise[_kind(each)] = max(noise[_kind(each)], each.error)
    widened = [
        replace(each, tolerance=max(each.tolerance, min(LARGEST_NOISE, _NOISE_MARGIN * noise[_kind(each)])))
        for each in comparison.measurements
    ]
    if sum(each.agrees for each in widened) > sum(each.agrees for each in comparison.measurements):
        comparison.measurements = widened
        comparison.notes.append(
            f"This model is sensitive to rounding: noise of {_JITTER:g} on the original's weights moves its own "
            f"results by up to {max(noise.values()):.1e}, so the tolerance was widened to {_NOISE_MARGIN} times that."
        )


def _kind(measurement: LocatedMeasurement) -> tuple[object, ...]:
    """Noise in hundreds of later steps says nothing of the first ones, nor that of one printed line of another."""
    return measurement.quantity, measurement.is_rehearsed, str(measurement.stacks and measurement.stacks[0][:1])


def _excuse_pure_noise(comparison: Comparison, shaken: list[LocatedMeasurement]) -> None:
    """A gradient that is nothing but rounding changes altogether under the jitter, and so does what is saved of it."""
    movements: dict[tuple[str, str], float] = defaultdict(float)
    for each in shaken:
        movements[each.quantity, each.name] = max(movements[each.quantity, each.name], each.error)
    comparison.measurements = [
        each
        for each in comparison.measurements
        if each.agrees or not each.may_be_noise or each.error > _NOISE_MARGIN * movements[each.quantity, each.name]
    ]
