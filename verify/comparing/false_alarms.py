"""Rules out the mismatches that are the comparison's own: wrongly paired parameters, other batches, and rounding."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from ..probe.journal import Event
from ..running.laboratory import Laboratory
from ..running.trials import Pair, Trial
from .measuring import measure
from .observations import Located, load, partners
from .tolerances import VALUE_TOLERANCE, relative_error

#: The relative noise put on the weights: about what one float32 convolution adds.
_JITTER = 1e-6
#: Rounding is never accepted as the cause of a larger error.
_LARGEST_NOISE = 0.05
#: A larger movement under the jitter is no measure of rounding, and is ignored.
_LARGEST_MOVEMENT = 0.5
_NOISE_MARGIN = 4


@dataclass
class Comparison:
    trials: Pair
    measurements: list[Located]
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def wrong(self) -> list[Located]:
        return [each for each in self.measurements if not each.agrees]

    def adopt_if_better(self, retried: Trial) -> bool:
        """Takes another trial of the new program if it agrees with the original for longer."""
        trials = Pair(self.trials.original, retried)
        measurements = measure(trials)
        if _agreeing_start(measurements) <= _agreeing_start(self.measurements):
            return False
        self.trials, self.measurements = trials, measurements
        return True


def rule_out_false_alarms(lab: Laboratory, trials: Pair) -> Comparison:
    comparison = Comparison(trials, measure(trials))
    for retry in (_pair_by_attribute, _lend_batches, _allow_for_rounding):
        if comparison.wrong:
            retry(lab, comparison)
    return comparison


def _agreeing_start(measurements: list[Located]) -> int:
    return next((at for at, each in enumerate(measurements) if not each.agrees), len(measurements))


def _pair_by_attribute(lab: Laboratory, comparison: Comparison) -> None:
    """Layers that were constructed in another order still have their attribute names."""
    original, new = comparison.trials
    first, second = (
        {path: label for event in trial.recording.all("attributes") for path, label in event["paths"].items()}
        for trial in (original, new)
    )
    pairs = {label: first[path] for path, label in second.items() if path in first}
    used = partners(new)
    if len(set(pairs.values())) == len(pairs) and any(used.get(theirs) != label for label, theirs in pairs.items()):
        lab.progress("Running the new program again, with parameters paired by attribute name")
        comparison.adopt_if_better(lab.start_again(new, original, pairs=pairs).wait())


def _lend_batches(lab: Laboratory, comparison: Comparison) -> None:
    """Only for data that is random anyway. Where the original's is fixed, other data is the migration's fault."""
    original, new = comparison.trials
    difference = _first_other_batch(original, new)
    if difference is None:
        return
    batch, new_batch = difference
    lab.progress("Running the new program again, on the original's batches")
    reseeded = lab.start_again(original, original, seed=1)
    lent = lab.start_again(new, original, borrow_batches=True)
    is_random = batch["after_steps"] == 0 and _first_other_batch(original, reseeded.wait(), batch["key"])
    place = new.place(new_batch["stack"])
    if is_random and comparison.adopt_if_better(lent.wait()):
        comparison.warnings.append(
            f"{place}: with the same seeds the programs do not read the same batches, so both were given the "
            "original's. How the new program reads its data is not proved."
        )
    else:
        comparison.notes.append(f"{place}: the new program is given other data here.")
    reseeded.stop()
    lent.stop()


def _first_other_batch(original: Trial, new: Trial, key: str | None = None) -> tuple[Event, Event] | None:
    """The first input of the original for which the new run has others of that kind, but no equal."""
    offered = defaultdict(list)
    for batch in new.recording.all("batch"):
        offered[batch["after_steps"], batch["key"]].append(batch)
    for batch in original.recording.all("batch"):
        others = offered[batch["after_steps"], batch["key"]] if key in (None, batch["key"]) else []
        array = load(original, batch["array"])
        arrays = (load(new, other["array"]) for other in others)
        if others and all(relative_error(array, other) > VALUE_TOLERANCE for other in arrays):
            return batch, others[0]
    return None


def _allow_for_rounding(lab: Laboratory, comparison: Comparison) -> None:
    """In a deep network one ReLU that rounds the other way moves many gradients, in the original itself too."""
    if any(each.error > _LARGEST_NOISE for each in comparison.wrong):
        return
    lab.progress("Measuring how far rounding alone moves the original")
    original = comparison.trials.original
    shaken = lab.start_again(original, original, jitter=_JITTER, borrow_batches=True).wait()
    noise: dict[str, float] = defaultdict(float)
    for each in measure(Pair(original, shaken)):
        noise[each.quantity] = max(noise[each.quantity], each.error if each.error <= _LARGEST_MOVEMENT else 0)
    widened = [
        replace(each, tolerance=max(each.tolerance, min(_LARGEST_NOISE, _NOISE_MARGIN * noise[each.quantity])))
        for each in comparison.measurements
    ]
    if sum(each.agrees for each in widened) > sum(each.agrees for each in comparison.measurements):
        comparison.measurements = widened
        comparison.notes.append(
            f"This model is sensitive to rounding: noise of {_JITTER:g} on the original's weights moves its own "
            f"results by up to {max(noise.values()):.1e}, so the tolerance was widened to {_NOISE_MARGIN} times that."
        )
