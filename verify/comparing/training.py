"""Compares training steps: the loss, each gradient and each update."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..probe.events import ParameterEvent, StepEvent
from ..running.trials import Pair
from ..verdict import Quantity
from .observations import FETCHED, LocatedMeasurement, Observation, partners
from .omissions import Omissions
from .outputs import compare_outputs
from .stray_rows import StrayRows
from .tolerances import (
    GRADIENT_TOLERANCE,
    LARGEST_NOISE,
    TINY,
    UPDATE_TOLERANCE,
    VALUE_TOLERANCE,
    Array,
    magnitude,
    relative_error,
)

#: A gradient's scale is at least this share of the largest in its layer, since that of a bias before batch norm is
#: pure rounding, and of its own largest so far, since so is what remains of it at a minimum.
_SMALLEST_GRADIENT_SHARE = 1e-2
#: After the first steps, a gradient or an update is held to its tolerance once it has missed it so often in a row:
#: over hundreds of steps some ReLU is bound to round the other way.
_MISSES_IN_A_ROW = 5
#: How much of a past error an optimizer is taken to remember after another step.
_MEMORY = 0.97
#: A lost decay shows in at least so many elements, and moves this share of them the same way.
_LEAST_DECAYED, _ALIGNED = 16, 0.95
_ROUNDING = float(np.finfo("float32").eps)
#: Adam adds epsilon in another place since fluid, which matters where the second moment is as small.
_ADAM_EPSILON = 1e-8


@dataclass(frozen=True)
class _StepPair:
    original: Observation[StepEvent]
    new: Observation[StepEvent]

    def measurement(
        self, quantity: Quantity, label: str, partner: str, error: float, tolerance: float, remark: str = ""
    ) -> LocatedMeasurement:
        at = (self.original.index, self.new.index)
        event = self.original.event
        return LocatedMeasurement(
            quantity, event.number, label, partner, error, tolerance, remark, at, event.after_steps
        )

    def weights_before(self, label: str, partner: str) -> tuple[Array, Array]:
        return self.original.load(self.original.event.before[label]), self.new.load(self.new.event.before[partner])

    def weights_after(self, label: str, partner: str) -> tuple[Array, Array]:
        return self.original.load(self.original.event.after[label]), self.new.load(self.new.event.after[partner])


class TrainingMeter:
    """Give it the steps in their order."""

    def __init__(self, trials: Pair, stray_rows: StrayRows, omissions: Omissions) -> None:
        self._omissions = omissions
        self._partners = partners(trials.new)
        self._layers = _layers(trials.original.recording.all(ParameterEvent))
        self._first_updates = trials.original.plan.steps
        self._largest_gradients: dict[str, float] = defaultdict(float)
        self._stray_rows = stray_rows
        self._misses: Counter[tuple[str, str]] = Counter()
        #: For each parameter, how far its two gradients have been apart: an optimizer remembers that.
        self._gradient_gaps: dict[str, Array] = {}
        #: For each parameter, its largest move so far: momentum can cancel a gradient, but not that gradient's error.
        self._largest_moves: dict[str, Array] = {}

    def compare(
        self, original: Observation[StepEvent], new: Observation[StepEvent], is_rehearsed: bool
    ) -> Iterator[LocatedMeasurement]:
        for each in self._compare(_StepPair(original, new)):
            kind = (each.quantity, each.name)
            self._misses[kind] = 0 if each.agrees else self._misses[kind] + 1
            is_lenient = (
                not each.is_forward and each.step > self._first_updates and self._misses[kind] < _MISSES_IN_A_ROW
            )
            tolerance = LARGEST_NOISE if is_lenient else each.tolerance
            yield replace(each, is_rehearsed=True, tolerance=tolerance) if is_rehearsed else each

    def _compare(self, step: _StepPair) -> Iterator[LocatedMeasurement]:
        yield from _losses(step)
        yield from self._fetches(step)
        gradients = list(self._gradients(step))
        yield from gradients
        # Clipping by the global norm passes one gradient's error on to every update.
        slack = max((each.error for each in gradients if each.agrees), default=0)
        yield from self._updates(step, UPDATE_TOLERANCE + min(slack, UPDATE_TOLERANCE))

    def _fetches(self, step: _StepPair) -> Iterator[LocatedMeasurement]:
        original, new = step.original, step.new
        keys, new_keys = original.event.outputs, new.event.outputs
        subject = f"what step {original.event.number} fetches"
        if len(keys) == len(new_keys) and any(new_keys):
            yield from compare_outputs("output", original.event.number, FETCHED, original, new)
        elif any(keys) and len(keys) == len(new_keys):
            self._omissions.add(original, "state", subject, "the new program fetches only its state")
        elif any(keys):
            self._omissions.add_counts(original, subject, "fetches", "value", (len(keys), len(new_keys)))

    def _gradients(self, step: _StepPair) -> Iterator[LocatedMeasurement]:
        """From the loss backward, as the gradients are computed."""
        saved = {label: each.array for label, each in step.original.event.gradients.items()}
        sizes = {label: magnitude(np.nan_to_num(step.original.load(key))) for label, key in saved.items()}
        by_layer: dict[int, float] = defaultdict(float)
        for label, size in sizes.items():
            self._largest_gradients[label] = max(self._largest_gradients[label], size)
            layer = self._layers.get(label, -1)
            by_layer[layer] = max(by_layer[layer], self._largest_gradients[label])
        largest = max(by_layer.values(), default=0)
        only_new = [("", label) for label in step.new.event.gradients if label not in self._partners.values()]
        paired = [(label, self._partners.get(label, "")) for label in self._layers]
        for label, partner in reversed(only_new + paired):
            scale = by_layer[self._layers[label]] if sizes.get(label) else largest
            if measured := self._gradient(step, label, partner, scale, largest):
                yield measured

    def _gradient(
        self, step: _StepPair, label: str, partner: str, scale: float, largest: float
    ) -> LocatedMeasurement | None:
        first, second = step.original.event.gradients.get(label), step.new.event.gradients.get(partner)
        in_original, in_new = (bool(each and not each.zero) for each in (first, second))
        remark = f"only the {'original' if in_original else 'new program'} has one"
        one_sided = step.measurement("gradient", label, partner, math.inf, GRADIENT_TOLERANCE, remark)
        if first is None or second is None:
            return one_sided if in_original or in_new else None
        gradient, new_gradient = step.original.load(first.array), step.new.load(second.array)
        error = relative_error(gradient, new_gradient, _SMALLEST_GRADIENT_SHARE * scale)
        measured = step.measurement("gradient", label, partner, error, GRADIENT_TOLERANCE)
        if gradient.size == new_gradient.size:
            remembered = _MEMORY * self._gradient_gaps.get(label, 0.0)
            self._gradient_gaps[label] = np.maximum(remembered, _gap(gradient, new_gradient))
        if measured.agrees:  # also pure rounding, which can be exactly zero on one side
            return measured
        # Beside the model's largest it may be rounding all the same. Only a run with noise can tell.
        is_small = relative_error(gradient, new_gradient, _SMALLEST_GRADIENT_SHARE * largest) <= GRADIENT_TOLERANCE
        return replace(measured, may_be_noise=True) if is_small else one_sided if in_original != in_new else measured

    def _updates(self, step: _StepPair, tolerance: float) -> Iterator[LocatedMeasurement]:
        original, new = step.original.event, step.new.event
        for label in original.after:
            partner = self._partners.get(label, "")
            if partner not in new.after:
                continue
            if label in original.gradients and label in original.before and partner in new.before:
                yield self._update(step, label, partner, tolerance)
            elif error := relative_error(*step.weights_after(label, partner)):
                # State such as running statistics, and what another optimizer trains.
                yield step.measurement("update", label, partner, error, tolerance)

    @np.errstate(invalid="ignore", over="ignore")
    def _update(self, step: _StepPair, label: str, partner: str, tolerance: float) -> LocatedMeasurement:
        before, new_before = step.weights_before(label, partner)
        after, new_after = step.weights_after(label, partner)
        if after.size != new_after.size:
            return step.measurement("update", label, partner, math.inf, tolerance)
        move, new_move = after - before, new_after - new_before
        allowance = self._allowance(step, label, move, new_move) + 2 * _ROUNDING * np.abs(after)
        excess = np.maximum(np.abs(move - new_move) - allowance, 0)
        if excess.any():
            differs = ~(excess <= tolerance * np.abs(np.nan_to_num(move)).max())
            self._stray_rows.notice(step.original, label, differs)
        before, new_before, after, new_after, move, new_move, excess = (
            self._stray_rows.without(label, each)
            for each in (before, new_before, after, new_after, move, new_move, excess)
        )
        if not np.isfinite(excess).all():
            return step.measurement("update", label, partner, relative_error(after, new_after), tolerance)
        error = magnitude(excess) / max(magnitude(move), magnitude(new_move), TINY)
        if error and _is_along_the_weights((move - new_move)[excess > 0], before[excess > 0], before.size):
            remark = "by a share of the weights themselves, as when a weight decay differs"
            return step.measurement("update", label, partner, error, 0, remark)
        # Weights that the program itself changed between steps, by clipping them or by loading.
        return step.measurement("update", label, partner, max(error, relative_error(before, new_before)), tolerance)

    def _allowance(self, step: _StepPair, label: str, move: Array, new_move: Array) -> Array:
        """For each element, how far the two moves may be apart through the gradient's error and Adam's epsilon."""
        larger = np.maximum(np.abs(move), np.abs(new_move))
        largest = self._largest_moves[label] = np.maximum(_MEMORY * self._largest_moves.get(label, 0.0), larger)
        doubt = 4 * self._gradient_gaps.get(label, 0.0) * largest
        cancelled: Array | float = 0.0
        if moment := step.original.event.moments.get(label):
            share = _ADAM_EPSILON / (np.sqrt(step.original.load(moment)) + _ADAM_EPSILON)
            doubt = doubt + 2 * share * larger
            # Decoupled weight decay can cancel Adam's step, which is then larger than the move shows.
            cancelled = share * np.maximum(magnitude(move) - larger, 0)
        # At worst the two moves are opposite.
        allowance: Array = np.minimum(doubt, 2 * larger) + cancelled
        return allowance


def _layers(parameters: list[ParameterEvent]) -> dict[str, int]:
    """A number for the layer of each parameter. A layer begins at a matrix, or on another line."""
    layers: dict[str, int] = {}
    for position, each in enumerate(parameters):
        is_next = not position or len(each.shape) > 1 or each.stack != parameters[position - 1].stack
        layers[each.label] = position if is_next else layers[parameters[position - 1].label]
    return layers


def _is_along_the_weights(gaps: Array, weights: Array, size: int) -> bool:
    return gaps.size >= max(_LEAST_DECAYED, size / 2) and abs(np.sign(gaps * weights).mean()) >= _ALIGNED


def _losses(step: _StepPair) -> Iterator[LocatedMeasurement]:
    losses, new_losses = ([side.load(key) for key in side.event.losses] for side in (step.original, step.new))
    if len(losses) != len(new_losses):  # one program adds them up before its backward pass
        losses, new_losses = [_total(losses)], [_total(new_losses)]
    optimizer = step.original.event.optimizer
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
