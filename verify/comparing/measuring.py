"""How far apart the values of two runs are."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..probe.graph import sketches_agree
from ..probe.journal import OBSERVATIONS
from ..running.trials import Trial
from ..verdict import Measurement, Quantity

Array = NDArray[np.float64]
Event = dict[str, Any]

VALUE_TOLERANCE = 1e-4
GRADIENT_TOLERANCE = 1e-3
UPDATE_TOLERANCE = 2e-4
#: A value's scale is taken to be at least this, since near zero only rounding is left.
_SMALLEST_SCALE = 1e-2
#: Likewise for a gradient, as a share of the largest: that of a bias before batch norm is pure rounding.
_SMALLEST_GRADIENT_SHARE = 1e-2
_ROUNDING = float(np.finfo("float32").eps)
#: Adam adds epsilon in another place since fluid, which matters where the second moment is as small.
_ADAM_EPSILON = 1e-8


@dataclass(frozen=True)
class Located(Measurement):
    """A measurement, with the observation in each run that it comes from."""

    observations: tuple[int, int] = (0, 0)


def measure(original: Trial, new: Trial) -> list[Measurement]:
    return [plain(each) for each in measure_located(original, new)]


def plain(each: Measurement) -> Measurement:
    return Measurement(each.quantity, each.step, each.name, each.new_name, each.error, each.tolerance, each.remark)


def measure_located(original: Trial, new: Trial) -> list[Located]:
    """Every comparison, in the order in which the original computed the values."""
    found = list(_Meter(original, new).measurements())
    return sorted(found, key=lambda each: each.observations[0])


def partners(new: Trial) -> dict[str, str]:
    """The new run's name for each of the original's parameters."""
    return {each["partner"]: each["label"] for each in new.recording.all("parameter") if each["partner"]}


def relative_error(first: Array, second: Array, least_scale: float = _SMALLEST_SCALE) -> float:
    """The size of the difference over the size of the larger, each as a root mean square."""
    if first.size != second.size:
        return math.inf
    finite = np.isfinite(first) & np.isfinite(second)
    if not np.array_equal(first[~finite], second[~finite], equal_nan=True):
        return math.inf
    first, second = first[finite], second[finite]
    return _size(first - second) / max(_size(first), _size(second), least_scale, 1e-30)


def _size(array: Array) -> float:
    return float(np.sqrt(np.mean(np.square(array)))) if array.size else 0.0


class _Meter:
    def __init__(self, original: Trial, new: Trial) -> None:
        self._trials = (original, new)
        self._partners = partners(new)
        self._events = [
            [event | {"index": index} for index, event in enumerate(trial.recording.all(*OBSERVATIONS))]
            for trial in self._trials
        ]
        #: For each parameter, how far its two gradients have been apart: an optimizer remembers that.
        self._gradient_gaps: dict[str, Array] = {}

    def measurements(self) -> Iterator[Located]:
        steps, new_steps = self._of_kind("step")
        for pair in zip(steps, new_steps, strict=False):
            yield from self._step(*pair)
        if len(steps) != len(new_steps) and (
            len(steps) > len(new_steps) or not self._trials[0].recording.last("error")
        ):
            remark = f"the original makes {len(steps)} updates, the new program {len(new_steps)}"
            at = (len(self._events[0]), len(self._events[1]))
            yield Located("update", min(len(steps), len(new_steps)) + 1, "updates", "", math.inf, 0, remark, at)
        yield from self._predictions(trains=bool(steps))
        yield from self._evaluations(max((step["number"] for step in steps), default=0))

    def _of_kind(self, kind: str) -> tuple[list[Event], list[Event]]:
        original, new = ([event for event in events if event["event"] == kind] for events in self._events)
        return original, new

    def _load(self, side: int, key: str) -> Array:
        return self._trials[side].recording.array(key).astype("float64").ravel()

    def _step(self, original: Event, new: Event) -> Iterator[Located]:
        def row(
            quantity: Quantity, names: tuple[str, str], error: float, tolerance: float, remark: str = ""
        ) -> Located:
            return Located(
                quantity, original["number"], *names, error, tolerance, remark, (original["index"], new["index"])
            )

        losses = [[self._load(side, key) for key in event["losses"]] for side, event in enumerate((original, new))]
        if len(losses[0]) != len(losses[1]):
            losses = [[np.array([sum(loss.sum() for loss in each)], "float64")] for each in losses]
        name = "loss" if original["optimizer"] <= 1 else f"loss of optimizer {original['optimizer']}"
        for first, second in zip(*losses, strict=True):
            yield row("loss", (name, name), relative_error(first, second), VALUE_TOLERANCE)
        if len(original.get("outputs", ())) == len(new.get("outputs", ())):
            yield from self._outputs("output", original["number"], "fetched value", original, new)

        errors = dict(self._gradients(original, new))
        for names, (error, remark) in errors.items():
            yield row("gradient", names, error, GRADIENT_TOLERANCE, remark)
        # Clipping by the global norm passes one gradient's error on to every update.
        slack = max((error for error, _ in errors.values() if error <= GRADIENT_TOLERANCE), default=0)
        for label in original["after"]:
            partner = self._partners.get(label, "")
            if partner in new["after"] and (change := self._update_error(label, partner, original, new)) is not None:
                yield row("update", (label, partner), change, UPDATE_TOLERANCE + min(slack, UPDATE_TOLERANCE))

    def _gradients(self, original: Event, new: Event) -> Iterator[tuple[tuple[str, str], tuple[float, str]]]:
        """From the loss backward, as the gradients are computed."""
        sizes = [_size(np.nan_to_num(self._load(0, each["array"]))) for each in original["gradients"].values()]
        least_scale = _SMALLEST_GRADIENT_SHARE * max(sizes, default=0)
        pairs = [
            (each["label"], self._partners.get(each["label"], ""))
            for each in self._trials[0].recording.all("parameter")
        ]
        pairs = [("", label) for label in new["gradients"] if label not in self._partners.values()] + pairs
        for label, partner in reversed(pairs):
            first, second = original["gradients"].get(label), new["gradients"].get(partner)
            present = [self._load(side, each["array"]) for side, each in enumerate((first, second)) if each]
            if not present:
                continue
            arrays = present if first and second else [present[0], np.zeros_like(present[0])]
            error = relative_error(arrays[0], arrays[1], least_scale)
            has = [bool(each and not each["zero"]) for each in (first, second)]
            absent = not (first and second)
            # A gradient of pure rounding can be exactly zero on one side.
            if has[0] != has[1] and (absent or error > GRADIENT_TOLERANCE):
                yield (label, partner), (math.inf, f"only the {'original' if has[0] else 'new program'} has one")
            elif not absent:
                if arrays[0].size == arrays[1].size:
                    self._gradient_gaps[label] = np.maximum(self._gradient_gaps.get(label, 0), _gap(*arrays))
                yield (label, partner), (error, "")

    def _update_error(self, label: str, partner: str, original: Event, new: Event) -> float | None:
        after = self._load(0, original["after"][label]), self._load(1, new["after"][partner])
        if label not in original["before"] or partner not in new["before"] or label not in original["gradients"]:
            # State such as running statistics, and what another optimizer trains.
            error = relative_error(*after)
            return error if error else None
        before = self._load(0, original["before"][label]), self._load(1, new["before"][partner])
        if after[0].size != after[1].size or not (np.isfinite(after[0]).all() and np.isfinite(after[1]).all()):
            return relative_error(*after)
        moves = after[0] - before[0], after[1] - before[1]
        doubt: Array | float = 4 * self._gradient_gaps.get(label, 0.0)
        steps = np.maximum(*map(np.abs, moves))
        cancelled: Array | float = 0.0
        if moment := original["moments"].get(label):
            share = _ADAM_EPSILON / (np.sqrt(self._load(0, moment)) + _ADAM_EPSILON)
            doubt = doubt + 2 * share
            # Decoupled weight decay can cancel Adam's step, which is then larger than the move shows.
            cancelled = share * np.maximum(_size(moves[0]) - steps, 0)
        allowance = np.minimum(doubt, 2) * steps + cancelled + 2 * _ROUNDING * np.abs(after[0])
        excess = np.maximum(np.abs(moves[0] - moves[1]) - allowance, 0)
        moved = _size(excess) / max(_size(moves[0]), _size(moves[1]), 1e-30)
        # Weights that the program itself changed between steps, by clipping them or by loading.
        return max(moved, relative_error(*before))

    def _outputs(self, quantity: Quantity, step: int, name: str, original: Event, new: Event) -> Iterator[Located]:
        keys, new_keys = original.get("outputs", []), new.get("outputs", [])
        at = (original["index"], new["index"])
        for position, key in enumerate(keys):
            label = name if len(keys) == 1 else f"{name} {position + 1}"
            if key is None:
                continue
            # A migration by hand may return the same values in another order.
            candidates = [each for each in (*new_keys[position : position + 1], *new_keys) if each]
            first, error = self._load(0, key), math.inf
            for candidate in candidates:
                error = min(error, relative_error(first, self._load(1, candidate)))
                if error <= VALUE_TOLERANCE:
                    break
            if candidates or original["event"] != "step":
                remark = "its size differs, or it is missing" if math.isinf(error) else ""
                yield Located(quantity, step, label, label, error, VALUE_TOLERANCE, remark, at)

    def _predictions(self, trains: bool) -> Iterator[Located]:
        groups: dict[tuple[int, str], tuple[list[Event], list[Event]]] = defaultdict(lambda: ([], []))
        for side, events in enumerate(self._of_kind("output")):
            for event in events:
                groups[event["after_steps"], event.get("source", "run")][side].append(event)
        values = groups.get((0, "value"), ([], []))
        # What a dygraph program takes out of Paddle is its result; failing that, what its layers return.
        cut_short = any((trial.recording.last("end") or {}).get("ending") == "stopped" for trial in self._trials)
        alike = all(values) and (len(values[0]) == len(values[1]) or (cut_short and not trains))
        groups.pop((0, "layer" if alike else "value"), None)
        for (after_steps, source), (originals, news) in groups.items():
            if trains and (source != "run" or len(originals) != len(news)):
                continue
            for number, pair in enumerate(zip(originals, news, strict=False), 1):
                yield from self._outputs("output", after_steps + 1 if trains else number, "output", *pair)
            if not trains and len(news) < len(originals) and source == "run":
                remark = f"the original predicts {len(originals)} times, the new program {len(news)}"
                at = (len(self._events[0]), len(self._events[1]))
                yield Located("output", len(news) + 1, "outputs", "", math.inf, 0, remark, at)

    def _evaluations(self, step: int) -> Iterator[Located]:
        originals, news = self._of_kind("evaluation")
        yield from self._own_evaluations(
            step, *([each for each in side if each.get("own")] for side in (originals, news))
        )
        originals, news = ([each for each in side if not each.get("own")] for side in (originals, news))
        for original in originals:
            new = next((each for each in news if _is_same_call(original, each)), None)
            if new is None or original.get("error"):
                continue
            news.remove(new)
            for row in self._outputs("evaluation", step, original["name"], original, new):
                error = new.get("error")
                yield replace(row, remark=f"the new program raises {error['type']}") if error else row

    def _own_evaluations(self, step: int, originals: list[Event], news: list[Event]) -> Iterator[Located]:
        """Nothing says which results the program will fetch. Those with a counterpart of their size must agree."""
        for original, new in zip(originals, news, strict=True) if len(originals) == len(news) else ():
            sizes = [
                [self._load(side, key).size for key in each["outputs"]] for side, each in enumerate((original, new))
            ]
            rows = self._outputs("evaluation", step, "test program result", original, new)
            yield from (
                row for row, size in zip(rows, sizes[0], strict=True) if sizes[1].count(size) >= sizes[0].count(size)
            )


def _gap(first: Array, second: Array) -> Array:
    """For each element, the share of the gradient that is in doubt."""
    with np.errstate(invalid="ignore"):
        gap: Array = np.nan_to_num(np.abs(first - second) / np.maximum(np.abs(first), np.abs(second)))
    return gap


def _is_same_call(original: Event, new: Event) -> bool:
    """Two calls of layers are the same one if they agreed in training."""
    if "training_sketch" not in original or "training_sketch" not in new:
        return bool(original["name"] == new["name"])
    return sketches_agree(original["training_sketch"], new["training_sketch"], 10 * VALUE_TOLERANCE)
