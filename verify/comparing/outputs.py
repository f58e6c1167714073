"""Compares what programs compute without training: fetched values, predictions, and results in evaluation mode."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..probe.graph import sketches_agree
from ..probe.journal import Event
from ..running.trials import Pair
from ..verdict import Quantity
from .observations import Located, Observation, observations, past_the_end
from .tolerances import VALUE_TOLERANCE, Array, relative_error

#: The original's observations, and the new program's.
_BothSides = tuple[list[Observation], list[Observation]]


def compare_outputs(
    quantity: Quantity, step: int, name: str, original: Observation, new: Observation
) -> Iterator[Located]:
    keys, new_keys = original.event.get("outputs", []), new.event.get("outputs", [])
    for position, key in enumerate(keys):
        # A migration by hand may return the same values in another order.
        candidates = [each for each in (*new_keys[position : position + 1], *new_keys) if each]
        if key is None or (not candidates and original.event["event"] == "step"):
            continue
        error = _least_error(original.load(key), map(new.load, candidates))
        label = name if len(keys) == 1 else f"{name} {position + 1}"
        remark = "its size differs, or it is missing" if math.isinf(error) else ""
        yield Located(quantity, step, label, label, error, VALUE_TOLERANCE, remark, (original.index, new.index))


def compare_predictions(trials: Pair) -> Iterator[Located]:
    trains = trials.original.recording.last("step") is not None
    for (after_steps, source), (originals, news) in _group_predictions(trials, trains=trains).items():
        if trains and (source != "run" or len(originals) != len(news)):
            continue
        for number, (original, new) in enumerate(zip(originals, news, strict=False), 1):
            yield from compare_outputs("output", after_steps + 1 if trains else number, "output", original, new)
        if len(news) < len(originals) and source == "run":
            remark = f"the original predicts {len(originals)} times, the new program {len(news)}"
            yield Located("output", len(news) + 1, "outputs", "", math.inf, 0, remark, past_the_end(*trials))


def compare_evaluations(trials: Pair, step: int) -> Iterator[Located]:
    originals, news = (observations(trial, "evaluation") for trial in trials)
    own, new_own = ([each for each in side if each.event.get("own")] for side in (originals, news))
    if len(own) == len(new_own):
        for original, new in zip(own, new_own, strict=True):
            yield from _compare_test_programs(step, original, new)
    replayed, new_replayed = ([each for each in side if not each.event.get("own")] for side in (originals, news))
    yield from _compare_replays(step, replayed, new_replayed)


def _least_error(value: Array, candidates: Iterator[Array]) -> float:
    least = math.inf
    for candidate in candidates:
        least = min(least, relative_error(value, candidate))
        if least <= VALUE_TOLERANCE:
            break
    return least


def _group_predictions(trials: Pair, *, trains: bool) -> dict[tuple[int, str], _BothSides]:
    """By the steps made before them and by source: a static "run", or in dygraph a "layer" or a "value" taken out."""
    groups: dict[tuple[int, str], _BothSides] = defaultdict(lambda: ([], []))
    for side, trial in enumerate(trials):
        for each in observations(trial, "output"):
            groups[each.event["after_steps"], each.event.get("source", "run")][side].append(each)
    # What a dygraph program takes out of Paddle is its result; failing that, what its layers return.
    values, new_values = groups.get((0, "value"), ([], []))
    cut_short = not trains and any(trial.recording.was_stopped for trial in trials)
    values_match = values and new_values and (len(values) == len(new_values) or cut_short)
    groups.pop((0, "layer" if values_match else "value"), None)
    return groups


def _compare_test_programs(step: int, original: Observation, new: Observation) -> Iterator[Located]:
    """Nothing says which results the program will fetch. Those with a counterpart of their size must agree."""
    sizes, new_sizes = ([side.load(key).size for key in side.event["outputs"]] for side in (original, new))
    measurements = compare_outputs("evaluation", step, "test program result", original, new)
    for measurement, size in zip(measurements, sizes, strict=True):
        if new_sizes.count(size) >= sizes.count(size):
            yield measurement


def _compare_replays(step: int, originals: list[Observation], news: list[Observation]) -> Iterator[Located]:
    unclaimed = {each.index: each for each in news}
    for original in originals:
        new = next((each for each in unclaimed.values() if _is_same_call(original.event, each.event)), None)
        if new is None or original.event.get("error"):
            continue
        del unclaimed[new.index]
        error = new.event.get("error")
        for measurement in compare_outputs("evaluation", step, original.event["name"], original, new):
            yield replace(measurement, remark=f"the new program raises {error['type']}") if error else measurement


def _is_same_call(original: Event, new: Event) -> bool:
    """Two calls of layers are the same one if they agreed in training."""
    if "training_sketch" not in original or "training_sketch" not in new:
        return bool(original["name"] == new["name"])
    return sketches_agree(original["training_sketch"], new["training_sketch"], 10 * VALUE_TOLERANCE)
