"""Compares what programs compute without training: fetched values, predictions, and results in evaluation mode."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..probe.events import AttributesEvent, EvaluationEvent, ObservationEvent, OutputEvent, StepEvent
from ..probe.graph import sketches_agree
from ..running.endings import is_unfinished
from ..running.trials import Pair, Trial
from ..verdict import Quantity
from .observations import LocatedMeasurement, Observation, observations, partners, past_the_end
from .tolerances import VALUE_TOLERANCE, Array, relative_error

_FIRST_PREDICTIONS = 24
#: The original's observations, and the new program's.
_BothSides = tuple[list[Observation[OutputEvent]], list[Observation[OutputEvent]]]
_Evaluation = Observation[EvaluationEvent]


def compare_outputs(
    quantity: Quantity,
    step: int,
    name: str,
    original: Observation[ObservationEvent],
    new: Observation[ObservationEvent],
) -> Iterator[LocatedMeasurement]:
    keys, new_keys = original.event.outputs, new.event.outputs
    is_test_program = isinstance(original.event, EvaluationEvent) and original.event.is_own
    for position, key in enumerate(keys):
        # Where one program gives more values than the other, their positions say nothing.
        is_in_order = len(keys) == len(new_keys) and not is_test_program
        candidates = [each for each in (new_keys[position : position + 1] if is_in_order else new_keys) if each]
        if key is None or (not any(new_keys) and isinstance(original.event, StepEvent)):
            continue
        error = _least_error(original.load(key), map(new.load, candidates))
        label = name if len(keys) == 1 else f"{name} {position + 1}"
        remark = "its size differs, or it is missing" if math.isinf(error) else ""
        lod, new_lod = (_lod_at(side.event, position) for side in (original, new))
        if is_in_order and lod and new_lod is not None and lod != new_lod and not remark:
            error, remark = math.inf, f"its LoD is {_shown(new_lod)}, and was {_shown(lod)}"
        at, after_steps = (original.index, new.index), original.event.after_steps
        yield LocatedMeasurement(quantity, step, label, label, error, VALUE_TOLERANCE, remark, at, after_steps)


def _lod_at(event: ObservationEvent, position: int) -> list[list[int]] | None:
    """None where no LoD was looked for."""
    lods = event.lods if isinstance(event, StepEvent | OutputEvent) else []
    return lods[position] if position < len(lods) else None


def _shown(lod: list[list[int]]) -> str:
    return textwrap.shorten(str(lod), 60, placeholder=" ...") if lod else "missing"


def compare_predictions(trials: Pair) -> Iterator[LocatedMeasurement]:
    recording = trials.original.recording
    trains = recording.last(StepEvent) is not None
    for (after_steps, source), (originals, news) in _group_predictions(trials, trains=trains).items():
        is_cut_off = after_steps == len(recording.all(StepEvent)) and is_unfinished(trials.original)
        if trains and (source != "run" or (len(originals) != len(news) and not is_cut_off)):
            continue
        for number, (original, new) in enumerate(zip(originals, news, strict=False), 1):
            found = compare_outputs("output", after_steps + 1 if trains else number, "output", original, new)
            is_early = after_steps < len(recording.first_steps) if trains else number <= _FIRST_PREDICTIONS
            yield from (replace(each, is_rehearsed=not is_early and trials.new.plan.rehearse) for each in found)
        if len(news) < len(originals) and source == "run" and not trains:
            remark = f"the original predicts {len(originals)} times, the new program {len(news)}"
            yield LocatedMeasurement("output", len(news) + 1, "outputs", "", math.inf, 0, remark, past_the_end(*trials))


def compare_model_calls(trials: Pair) -> Iterator[LocatedMeasurement]:
    """What the models of a dygraph program give in its evaluation loops."""
    steps, names = len(trials.original.recording.all(StepEvent)), partners(trials.new)
    calls, new_calls = (_calls_by_model(trial) for trial in trials)
    for labels, by_step in calls.items():
        new_by_step = new_calls.get(frozenset(names.get(each, "") for each in labels), {})
        for position, (after_steps, originals) in enumerate(by_step.items()):
            news = new_by_step.get(after_steps, [])
            found = [
                (each, original.event.is_testing or after_steps == steps)
                for original, new in zip(originals, news if len(news) == len(originals) else [], strict=False)
                for each in compare_outputs("evaluation", after_steps, original.event.name, original, new)
            ]
            if position == 0 and not (found and found[0][0].agrees):
                break  # it does another share of the work, as when an activation has moved out of it
            yield from (replace(each, is_rehearsed=True) for each, is_evaluation in found if is_evaluation)


def _calls_by_model(trial: Trial) -> dict[frozenset[str], dict[int, list[Observation[OutputEvent]]]]:
    """By the labels of the model's parameters, and the steps made before."""
    calls: dict[frozenset[str], dict[int, list[Observation[OutputEvent]]]] = defaultdict(lambda: defaultdict(list))
    labels = {each.model: frozenset(each.paths.values()) for each in trial.recording.all(AttributesEvent)}
    for each in observations(trial, OutputEvent):
        if each.event.source == "model":
            calls[labels[each.event.model]][each.event.after_steps].append(each)
    return calls


def compare_evaluations(trials: Pair, step: int) -> Iterator[LocatedMeasurement]:
    if len({len(trial.recording.first_steps) for trial in trials}) > 1:  # they were replayed on other weights
        return
    originals, news = (observations(trial, EvaluationEvent) for trial in trials)
    own, new_own = ([each for each in side if each.event.is_own] for side in (originals, news))
    if len(own) == len(new_own):
        for original, new in zip(own, new_own, strict=True):
            yield from _compare_test_programs(step, original, new)
    replayed, new_replayed = ([each for each in side if not each.event.is_own] for side in (originals, news))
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
        for each in observations(trial, OutputEvent):
            groups[each.event.after_steps, each.event.source][side].append(each)
    # What a dygraph program takes out of Paddle is its result; failing that, what its layers return.
    values, new_values = groups.get((0, "value"), ([], []))
    cut_short = not trains and any(trial.recording.was_stopped for trial in trials)
    values_match = values and new_values and (len(values) == len(new_values) or cut_short)
    groups.pop((0, "layer" if values_match else "value"), None)
    return groups


def _compare_test_programs(step: int, original: _Evaluation, new: _Evaluation) -> Iterator[LocatedMeasurement]:
    """Nothing says which results the program will fetch. Those with a counterpart of their size must agree."""
    sizes, new_sizes = ([side.load(key).size for key in side.event.outputs if key] for side in (original, new))
    measurements = compare_outputs("evaluation", step, "test program result", original, new)
    for measurement, size in zip(measurements, sizes, strict=True):
        if new_sizes.count(size) >= sizes.count(size):
            yield measurement


def _compare_replays(step: int, originals: list[_Evaluation], news: list[_Evaluation]) -> Iterator[LocatedMeasurement]:
    unclaimed = {each.index: each for each in news}
    for original in originals:
        new = next((each for each in unclaimed.values() if _is_same_call(original.event, each.event)), None)
        if new is None or original.event.error:
            continue
        del unclaimed[new.index]
        error = new.event.error
        for measurement in compare_outputs("evaluation", step, original.event.name, original, new):
            yield replace(measurement, remark=f"the new program raises {error.type}") if error else measurement


def _is_same_call(original: EvaluationEvent, new: EvaluationEvent) -> bool:
    """Two calls of layers are the same one if they agreed in training."""
    if original.training_sketch is None or new.training_sketch is None:
        return original.name == new.name
    return sketches_agree(original.training_sketch, new.training_sketch, 10 * VALUE_TOLERANCE)
