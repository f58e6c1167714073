"""Rules out the mismatches that are the comparison's own: wrongly paired parameters, other batches, and rounding."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from ..running.trials import Laboratory, Trial
from .measuring import VALUE_TOLERANCE, Event, Located, measure_located, partners, relative_error

#: The relative noise put on the weights: about what one float32 convolution adds.
_JITTER = 1e-6
#: Rounding is never accepted as the cause of a larger error.
_LARGEST_NOISE = 0.05
_NOISE_MARGIN = 4


@dataclass
class Settled:
    new: Trial
    measurements: list[Located]
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def wrong(self) -> list[Located]:
        return [each for each in self.measurements if not each.agrees]


def settle(lab: Laboratory, original: Trial, new: Trial) -> Settled:
    settled = Settled(new, measure_located(original, new))
    for retry in (_pair_by_attribute, _lend_batches, _allow_for_rounding):
        if settled.wrong:
            retry(lab, original, settled)
    return settled


def _start(lab: Laboratory, trial: Trial, leader: Trial, **wishes: Any) -> Trial:
    earlier = {"pairs": trial.plan.pairs, "borrow_batches": trial.plan.borrow_batches}
    return lab.start(trial.side, leader, compare=True, fix_chance=True, **(earlier | wishes))


def _pair_by_attribute(lab: Laboratory, original: Trial, settled: Settled) -> None:
    """Layers that were constructed in another order still have their attribute names."""
    first, second = (
        {path: label for event in trial.recording.all("attributes") for path, label in event["paths"].items()}
        for trial in (original, settled.new)
    )
    pairs = {label: first[path] for path, label in second.items() if path in first}
    used = partners(settled.new)
    if len(set(pairs.values())) == len(pairs) and any(used.get(theirs) != label for label, theirs in pairs.items()):
        lab.progress("Running the new program again, with parameters paired by attribute name")
        _adopt_if_better(original, settled, _start(lab, settled.new, original, pairs=pairs).wait())


def _lend_batches(lab: Laboratory, original: Trial, settled: Settled) -> None:
    """Only for data that is random anyway. Where the original's is fixed, other data is the migration's fault."""
    difference = first_other_batch(original, settled.new)
    if difference is None:
        return
    lab.progress("Running the new program again, on the original's batches")
    reseeded = _start(lab, original, original, seed=1)
    lent = _start(lab, settled.new, original, borrow_batches=True)
    from_the_start = difference[0]["after_steps"] == 0
    if (
        from_the_start
        and first_other_batch(original, reseeded.wait(), difference[0]["key"])
        and _adopt_if_better(original, settled, lent.wait())
    ):
        settled.warnings.append(
            f"{lent.place(difference[1]['stack'])}: with the same seeds the programs do not read the same batches, so "
            "both were given the original's. How the new program reads its data is not proved."
        )
    else:
        settled.notes.append(f"{settled.new.place(difference[1]['stack'])}: the new program is given other data here.")
    reseeded.stop()
    lent.stop()


def first_other_batch(original: Trial, new: Trial, key: str | None = None) -> tuple[Event, Event] | None:
    """The first input of the original for which the new run has others of that kind, but no equal."""
    offered = defaultdict(list)
    for batch in new.recording.all("batch"):
        offered[batch["after_steps"], batch["key"]].append(batch)
    for batch in original.recording.all("batch"):
        others = offered[batch["after_steps"], batch["key"]] if key in (None, batch["key"]) else []
        array = original.recording.array(batch["array"]).astype("float64").ravel()
        arrays = (new.recording.array(other["array"]).astype("float64").ravel() for other in others)
        if others and all(relative_error(array, other) > VALUE_TOLERANCE for other in arrays):
            return batch, others[0]
    return None


def _adopt_if_better(original: Trial, settled: Settled, retried: Trial) -> bool:
    """Better means that it agrees for longer."""
    measurements = measure_located(original, retried)
    agreeing = [
        next((at for at, each in enumerate(rows) if not each.agrees), len(rows))
        for rows in (settled.measurements, measurements)
    ]
    if agreeing[1] > agreeing[0]:
        settled.new, settled.measurements = retried, measurements
    return agreeing[1] > agreeing[0]


def _allow_for_rounding(lab: Laboratory, original: Trial, settled: Settled) -> None:
    """In a deep network one ReLU that rounds the other way moves many gradients, in the original itself too."""
    if any(each.error > _LARGEST_NOISE for each in settled.wrong):
        return
    lab.progress("Measuring how far rounding alone moves the original")
    shaken = _start(lab, original, original, jitter=_JITTER, borrow_batches=True).wait()
    noise: dict[str, float] = defaultdict(float)
    for each in measure_located(original, shaken):
        noise[each.quantity] = max(noise[each.quantity], each.error if each.error <= _LARGEST_NOISE * 10 else 0)
    widened = [
        replace(each, tolerance=max(each.tolerance, min(_LARGEST_NOISE, _NOISE_MARGIN * noise[each.quantity])))
        for each in settled.measurements
    ]
    if sum(each.agrees for each in widened) > sum(each.agrees for each in settled.measurements):
        settled.measurements = widened
        settled.notes.append(
            f"This model is sensitive to rounding: noise of {_JITTER:g} on the original's weights moves its own "
            f"results by up to {max(noise.values()):.1e}, so the tolerance was widened to {_NOISE_MARGIN} times that."
        )
