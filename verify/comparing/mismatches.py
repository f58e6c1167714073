"""Puts a measurement that disagrees into words, with the line in each program that it belongs to."""

import math

from ..running.trials import Pair, Trial
from ..verdict import Divergence, Measurement, Place


def describe_mismatch(measurement: Measurement, trials: Pair) -> Divergence:
    """A mismatch by itself: placed at the parameter, or at the call that trains or predicts."""
    name = measurement.name or measurement.new_name
    if name in ("updates", "outputs") and measurement.remark:  # it is their number that differs
        return Divergence(measurement.remark)
    subject = {
        "gradient": f"the gradient of {name}",
        "update": f"the update of {name}",
        "evaluation": f"{name} in evaluation mode",
    }.get(measurement.quantity, f"the {name}")
    amount = f"differs by {measurement.error:.2g} of its size" if math.isfinite(measurement.error) else "differs"
    remark = f": {measurement.remark}" if measurement.remark else ""
    place = _place_of(measurement, measurement.name, trials.original)
    new_place = _place_of(measurement, measurement.new_name, trials.new)
    return Divergence(f"{subject} {amount} in step {measurement.step}{remark}", place, new_place)


def _place_of(measurement: Measurement, label: str, trial: Trial) -> Place | None:
    steps = [step for step in trial.recording.all("step") if step["number"] == measurement.step]
    trained = next((step for step in steps if label in step["gradients"]), None)
    if measurement.quantity == "update" and trained:
        return trial.place(trained["update_stack"])
    if measurement.quantity in ("gradient", "update"):
        created = [each for each in trial.recording.all("parameter") if each["label"] == label]
        return trial.place(created[0]["stack"]) if created else None
    events = trial.recording.all(measurement.quantity) or steps
    return trial.place(events[0]["stack"]) if events else None
