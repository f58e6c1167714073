"""Puts a measurement that disagrees into words, with the line in each program that it belongs to."""

import math

from ..probe.events import ObservationEvent, ParameterEvent, StepEvent
from ..running.trials import Pair, Trial
from ..verdict import Divergence, Place
from .observations import LocatedMeasurement


def describe_mismatch(measurement: LocatedMeasurement, trials: Pair) -> Divergence:
    """A mismatch by itself: placed at the parameter, or at the call that trains or predicts."""
    if measurement.stacks:
        return Divergence(measurement.remark, *map(Trial.place, trials, measurement.stacks))
    if measurement.is_a_count:
        return Divergence(measurement.remark)
    name = measurement.name or measurement.new_name
    subject = {
        "gradient": f"the gradient of {name}",
        "update": f"the update of {name}",
        "evaluation": name,
    }.get(measurement.quantity, f"the {name}")
    amount = f"differs by {measurement.error:.2g} of its size" if math.isfinite(measurement.error) else "differs"
    remark = f": {measurement.remark}" if measurement.remark else ""
    place = _place_of(measurement, measurement.name, trials.original, measurement.observations[0])
    new_place = _place_of(measurement, measurement.new_name, trials.new, measurement.observations[1])
    return Divergence(f"{subject} {amount} {moment_of(measurement)}{remark}", place, new_place)


def moment_of(measurement: LocatedMeasurement) -> str:
    if measurement.quantity == "evaluation" and not measurement.is_rehearsed:
        return "in evaluation mode"
    if measurement.is_of_a_step or not measurement.after_steps:
        return f"in step {measurement.step}"
    return f"in the evaluation after step {measurement.after_steps}"


def _place_of(measurement: LocatedMeasurement, label: str, trial: Trial, observation: int) -> Place | None:
    event = trial.recording.all(ObservationEvent)[observation]
    if measurement.quantity == "update" and isinstance(event, StepEvent) and label in event.gradients:
        return trial.place(event.update_stack)
    if measurement.quantity in ("gradient", "update"):
        created = [each for each in trial.recording.all(ParameterEvent) if each.label == label]
        return trial.place(created[0].stack) if created else None
    return trial.place(event.stack)
