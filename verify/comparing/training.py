"""Compares training steps: the loss, each gradient and each update."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..running.trials import Pair
from ..verdict import Quantity
from .observations import Located, Observation, partners
from .outputs import compare_outputs
from .tolerances import GRADIENT_TOLERANCE, TINY, UPDATE_TOLERANCE, VALUE_TOLERANCE, Array, magnitude, relative_error

#: A gradient's scale is at least this share of the largest: that of a bias before batch norm is pure rounding.
_SMALLEST_GRADIENT_SHARE = 1e-2
_ROUNDING = float(np.finfo("float32").eps)
#: Adam adds epsilon in another place since fluid, which matters where the second moment is as small.
_ADAM_EPSILON = 1e-8


@dataclass(frozen=True)
class _Step:
    original: Observation
    new: Observation

    def measurement(
        self, quantity: Quantity, label: str, partner: str, error: float, tolerance: float, remark: str = ""
    ) -> Located:
        at = (self.original.index, self.new.index)
        return Located(quantity, self.original.event["number"], label, partner, error, tolerance, remark, at)

    def weights(self, when: str, label: str, partner: str) -> tuple[Array, Array]:
        return self.original.load(self.original.event[when][label]), self.new.load(self.new.event[when][partner])


class TrainingMeter:
    """Give it the steps in their order."""

    def __init__(self, trials: Pair) -> None:
        self._partners = partners(trials.new)
        self._labels = [each["label"] for each in trials.original.recording.all("parameter")]
        #: For each parameter, how far its two gradients have been apart: an optimizer remembers that.
        self._gradient_gaps: dict[str, Array] = {}
        #: For each parameter, its largest move so far: momentum can cancel a gradient, but not that gradient's error.
        self._largest_moves: dict[str, Array] = {}

    def compare(self, original: Observation, new: Observation) -> Iterator[Located]:
        step = _Step(original, new)
        yield from _losses(step)
        if len(original.event.get("outputs", ())) == len(new.event.get("outputs", ())):
            yield from compare_outputs("output", original.event["number"], "fetched value", original, new)
        gradients = list(self._gradients(step))
        yield from gradients
        # Clipping by the global norm passes one gradient's error on to every update.
        slack = max((each.error for each in gradients if each.agrees), default=0)
        yield from self._updates(step, UPDATE_TOLERANCE + min(slack, UPDATE_TOLERANCE))

    def _gradients(self, step: _Step) -> Iterator[Located]:
        """From the loss backward, as the gradients are computed."""
        saved = [each["array"] for each in step.original.event["gradients"].values()]
        largest = max((magnitude(np.nan_to_num(step.original.load(key))) for key in saved), default=0)
        only_new = [("", label) for label in step.new.event["gradients"] if label not in self._partners.values()]
        paired = [(label, self._partners.get(label, "")) for label in self._labels]
        for label, partner in reversed(only_new + paired):
            if measured := self._gradient(step, label, partner, _SMALLEST_GRADIENT_SHARE * largest):
                yield measured

    def _gradient(self, step: _Step, label: str, partner: str, least_scale: float) -> Located | None:
        first, second = step.original.event["gradients"].get(label), step.new.event["gradients"].get(partner)
        in_original, in_new = (bool(each and not each["zero"]) for each in (first, second))
        remark = f"only the {'original' if in_original else 'new program'} has one"
        one_sided = step.measurement("gradient", label, partner, math.inf, GRADIENT_TOLERANCE, remark)
        if first is None or second is None:
            return one_sided if in_original or in_new else None
        gradient, new_gradient = step.original.load(first["array"]), step.new.load(second["array"])
        error = relative_error(gradient, new_gradient, least_scale)
        # Within the tolerance it is pure rounding, which can be exactly zero on one side.
        if in_original != in_new and error > GRADIENT_TOLERANCE:
            return one_sided
        if gradient.size == new_gradient.size:
            self._gradient_gaps[label] = np.maximum(self._gradient_gaps.get(label, 0), _gap(gradient, new_gradient))
        return step.measurement("gradient", label, partner, error, GRADIENT_TOLERANCE)

    def _updates(self, step: _Step, tolerance: float) -> Iterator[Located]:
        original, new = step.original.event, step.new.event
        for label in original["after"]:
            partner = self._partners.get(label, "")
            if partner not in new["after"]:
                continue
            if label in original["gradients"] and label in original["before"] and partner in new["before"]:
                yield step.measurement("update", label, partner, self._update_error(step, label, partner), tolerance)
            elif error := relative_error(*step.weights("after", label, partner)):
                # State such as running statistics, and what another optimizer trains.
                yield step.measurement("update", label, partner, error, tolerance)

    def _update_error(self, step: _Step, label: str, partner: str) -> float:
        before, new_before = step.weights("before", label, partner)
        after, new_after = step.weights("after", label, partner)
        if after.size != new_after.size or not (np.isfinite(after).all() and np.isfinite(new_after).all()):
            return relative_error(after, new_after)
        move, new_move = after - before, new_after - new_before
        allowance = self._allowance(step, label, move, new_move) + 2 * _ROUNDING * np.abs(after)
        excess = np.maximum(np.abs(move - new_move) - allowance, 0)
        error = magnitude(excess) / max(magnitude(move), magnitude(new_move), TINY)
        # Weights that the program itself changed between steps, by clipping them or by loading.
        return max(error, relative_error(before, new_before))

    def _allowance(self, step: _Step, label: str, move: Array, new_move: Array) -> Array:
        """For each element, how far the two moves may be apart through the gradient's error and Adam's epsilon."""
        larger = np.maximum(np.abs(move), np.abs(new_move))
        largest = self._largest_moves[label] = np.maximum(self._largest_moves.get(label, 0), larger)
        doubt = 4 * self._gradient_gaps.get(label, 0.0) * largest
        cancelled: Array | float = 0.0
        if moment := step.original.event["moments"].get(label):
            share = _ADAM_EPSILON / (np.sqrt(step.original.load(moment)) + _ADAM_EPSILON)
            doubt = doubt + 2 * share * larger
            # Decoupled weight decay can cancel Adam's step, which is then larger than the move shows.
            cancelled = share * np.maximum(magnitude(move) - larger, 0)
        # At worst the two moves are opposite.
        allowance: Array = np.minimum(doubt, 2 * larger) + cancelled
        return allowance


def _losses(step: _Step) -> Iterator[Located]:
    losses, new_losses = ([side.load(key) for key in side.event["losses"]] for side in (step.original, step.new))
    if len(losses) != len(new_losses):  # one program adds them up before its backward pass
        losses, new_losses = [_total(losses)], [_total(new_losses)]
    optimizer = step.original.event["optimizer"]
    name = "loss" if optimizer <= 1 else f"loss of optimizer {optimizer}"
    for first, second in zip(losses, new_losses, strict=True):
        yield step.measurement("loss", name, name, relative_error(first, second), VALUE_TOLERANCE)


def _total(losses: list[Array]) -> Array:
    return np.array([sum(loss.sum() for loss in losses)], "float64")


def _gap(first: Array, second: Array) -> Array:
    """For each element, the share of the gradient that is in doubt."""
    with np.errstate(invalid="ignore"):
        gap: Array = np.nan_to_num(np.abs(first - second) / np.maximum(np.abs(first), np.abs(second)))
    return gap
