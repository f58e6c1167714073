"""Compares what programs compute without training: fetched values, predictions, and results in evaluation mode."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..probe.events import AttributesEvent, EvaluationEvent, LimitEvent, ObservationEvent, OutputEvent, StepEvent
from ..probe.graph import sketches_agree
from ..running.endings import is_unfinished
from ..running.trials import Pair, Trial
from ..verdict import Quantity
from .observations import LocatedMeasurement, Observation, observations, partners, past_the_end
from .omissions import Omissions
from .tolerances import VALUE_TOLERANCE, Array, relative_error

_FIRST_PREDICTIONS = 24
#: The original's observations, and the new program's.
_BothSides = tuple[list[Observation[OutputEvent]], list[Observation[OutputEvent]]]
_CallsByStep = dict[int, list[Observation[OutputEvent]]]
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


def compare_predictions(trials: Pair, omissions: Omissions) -> Iterator[LocatedMeasurement]:
    recording = trials.original.recording
    trains = recording.last(StepEvent) is not None
    for (after_steps, source), (originals, news) in _group_predictions(trials, omissions, trains=trains).items():
        if trains and source != "run":
            continue
        counts = len(originals), len(news)
        if trains and counts[0] != counts[1] and _is_beyond_the_limit(trials, after_steps):
            continue
        if counts[0] != counts[1] and not _is_cut_off(trials, after_steps):
            first, noun = (originals or news)[0], "run" if source == "run" else "call"
            if trains:
                omissions.add_counts(first, _evaluation_after(after_steps), "makes", noun, counts)
                continue
            surplus = (originals[len(news) :] or news[len(originals) :])[0]
            omissions.add_counts(surplus, "what is predicted from here on", "makes", noun, counts)
        for number, (original, new) in enumerate(zip(originals, news, strict=False), 1):
            found = compare_outputs("output", after_steps + 1 if trains else number, "output", original, new)
            is_early = after_steps < len(recording.first_steps) if trains else number <= _FIRST_PREDICTIONS
            yield from (replace(each, is_rehearsed=not is_early and trials.new.plan.rehearse) for each in found)
        if len(news) < len(originals) and source == "run" and not trains:
            remark = f"the original predicts {len(originals)} times, the new program {len(news)}"
            yield LocatedMeasurement("output", len(news) + 1, "outputs", "", math.inf, 0, remark, past_the_end(*trials))


def _is_cut_off(trials: Pair, after_steps: int) -> bool:
    """Whether the original ended early here. The verdict says so, and the counts then mean nothing."""
    return after_steps == len(trials.original.recording.all(StepEvent)) and is_unfinished(trials.original)


def _is_beyond_the_limit(trials: Pair, after_steps: int) -> bool:
    """Whether a recording was full by then. That has its own warning, and the counts are not the programs'."""
    limits = (each for trial in trials for each in trial.recording.all(LimitEvent))
    return any(each.kind == "evaluation" and each.after_steps <= after_steps for each in limits)


def _evaluation_after(steps: int) -> str:
    return f"the evaluation after step {steps}" if steps else "the evaluation before training"


def compare_model_calls(trials: Pair, omissions: Omissions) -> Iterator[LocatedMeasurement]:
    """What the models of a dygraph program give in its evaluation loops."""
    names = partners(trials.new)
    calls, new_calls = (_calls_by_model(trial) for trial in trials)
    for labels, by_step in calls.items():
        new_by_step = new_calls.get(frozenset(names.get(each, "") for each in labels), {})
        yield from _compare_calls(trials, by_step, new_by_step, omissions)


def _compare_calls(
    trials: Pair, by_step: _CallsByStep, new_by_step: _CallsByStep, omissions: Omissions
) -> Iterator[LocatedMeasurement]:
    steps = len(trials.original.recording.all(StepEvent))
    does_the_same = _does_the_same_work(by_step, new_by_step)
    for after_steps, originals in by_step.items():
        news = new_by_step.get(after_steps, [])
        evaluating = [at for at, each in enumerate(originals) if each.event.is_testing or after_steps == steps]
        if not evaluating:
            continue
        first, subject = originals[evaluating[0]], _evaluation_after(after_steps)
        name, counts = first.event.name, (len(originals), len(news))
        if does_the_same and counts[0] == counts[1]:
            for at in evaluating:
                found = compare_outputs("evaluation", after_steps, name, originals[at], news[at])
                yield from (replace(each, is_rehearsed=True) for each in found)
        elif counts[0] == counts[1] or not new_by_step:
            omissions.add(first, "work", subject, f"no model of the new program gives what {name} gives")
        elif not (_is_cut_off(trials, after_steps) or _is_beyond_the_limit(trials, after_steps)):
            omissions.add_counts(first, subject, "makes", f"{name} call", counts)


def _does_the_same_work(by_step: _CallsByStep, new_by_step: _CallsByStep) -> bool:
    """Told by the first calls that can be paired. A model does another share when an activation has moved out of it."""
    for after_steps, originals in by_step.items():
        news = new_by_step.get(after_steps, [])
        if len(news) == len(originals):
            first = next(compare_outputs("evaluation", after_steps, "", originals[0], news[0]), None)
            return first is None or first.agrees
    return False


def _calls_by_model(trial: Trial) -> dict[frozenset[str], _CallsByStep]:
    """By the labels of the model's parameters, and the steps made before."""
    calls: dict[frozenset[str], _CallsByStep] = defaultdict(lambda: defaultdict(list))
    labels = {each.model: frozenset(each.paths.values()) for each in trial.recording.all(AttributesEvent)}
    for each in observations(trial, OutputEvent):
        if each.event.source == "model":
            calls[labels[each.event.model]][each.event.after_steps].append(each)
    return calls


def compare_evaluations(trials: Pair, step: int, omissions: Omissions) -> Iterator[LocatedMeasurement]:
    if len({len(trial.recording.first_steps) for trial in trials}) > 1:  # they were replayed on other weights
        return
    originals, news = (observations(trial, EvaluationEvent) for trial in trials)
    own, new_own = ([each for each in side if each.event.is_own] for side in (originals, news))
    if len(own) == len(new_own):
        for original, new in zip(own, new_own, strict=True):
            yield from _compare_test_programs(step, original, new)
    else:
        yield from _match_test_programs(step, own, new_own, omissions)
    replayed, new_replayed = ([each for each in side if not each.event.is_own] for side in (originals, news))
    yield from _compare_replays(step, replayed, new_replayed, omissions)


def _least_error(value: Array, candidates: Iterator[Array]) -> float:
    least = math.inf
    for candidate in candidates:
        least = min(least, relative_error(value, candidate))
        if least <= VALUE_TOLERANCE:
            break
    return least


def _group_predictions(trials: Pair, omissions: Omissions, *, trains: bool) -> dict[tuple[int, str], _BothSides]:
    """By the steps made before them and by source: a static "run", or in dygraph a "layer" or a "value" taken out."""
    groups: dict[tuple[int, str], _BothSides] = defaultdict(lambda: ([], []))
    for side, trial in enumerate(trials):
        for each in observations(trial, OutputEvent):
            groups[each.event.after_steps, each.event.source][side].append(each)
    # What a dygraph program takes out of Paddle is its result; failing that, what its layers return.
    values, new_values = groups.get((0, "value"), ([], []))
    cut_short = not trains and any(trial.recording.was_stopped for trial in trials)
    values_match = values and new_values and (len(values) == len(new_values) or cut_short)
    # A single number may leave by `item` or `float`, which are not recorded.
    arrays = [each for each in values if any(each.load(key).size > 1 for key in each.event.outputs if key)]
    if arrays and not (values_match or trains):
        counts = len(values), len(new_values)
        omissions.add_counts(arrays[0], "what is taken out of Paddle", "takes out", "array", counts)
    groups.pop((0, "layer" if values_match else "value"), None)
    return groups


def _compare_test_programs(step: int, original: _Evaluation, new: _Evaluation) -> Iterator[LocatedMeasurement]:
    """Nothing says which results the program will fetch. Those with a counterpart of their size must agree."""
    sizes, new_sizes = ([side.load(key).size for key in side.event.outputs if key] for side in (original, new))
    measurements = compare_outputs("evaluation", step, "test program result", original, new)
    for measurement, size in zip(measurements, sizes, strict=True):
        if new_sizes.count(size) >= sizes.count(size):
            yield measurement


def _match_test_programs(
    step: int, originals: list[_Evaluation], news: list[_Evaluation], omissions: Omissions
) -> Iterator[LocatedMeasurement]:
    """Where one program builds more of them, as the helper for an export does, each is known by its results."""
    for original in originals:
        candidates = (list(_compare_test_programs(step, original, new)) for new in news)
        equal = max((found for found in candidates if all(each.agrees for each in found)), key=len, default=[])
        yield from equal
        if not equal:
            omissions.add_counts(
                original, "what a test program gives", "builds", "program", (len(originals), len(news))
            )


def _compare_replays(
    step: int, originals: list[_Evaluation], news: list[_Evaluation], omissions: Omissions
) -> Iterator[LocatedMeasurement]:
    unclaimed = {each.index: each for each in news}
    for original in originals:
        new = next((each for each in unclaimed.values() if _is_same_call(original.event, each.event)), None)
        name, failure = original.event.name, original.event.error
        if new is None or failure:
            cause = (
                f"it raises {failure.type} in the original"
                if failure
                else "no call of the new program gives the same in training"
            )
            omissions.add(original, "replay", f"{name} in evaluation mode", cause)
            continue
        del unclaimed[new.index]
        error = new.event.error
        for measurement in compare_outputs("evaluation", step, name, original, new):
            yield replace(measurement, remark=f"the new program raises {error.type}") if error else measurement


def _is_same_call(original: EvaluationEvent, new: EvaluationEvent) -> bool:
    """Two calls of layers are the same one if they agreed in training."""
    if original.training_sketch is None or new.training_sketch is None:
        return original.name == new.name
    return sketches_agree(original.training_sketch, new.training_sketch, 10 * VALUE_TOLERANCE)
