"""Compares each learning rate in the steps that were cut."""

from collections.abc import Iterator
from dataclasses import replace

from ..probe.events import ScheduleEvent, StepEvent
from ..running.trials import Pair
from .observations import LocatedMeasurement, between
from .tolerances import TINY

#: A float32 raised to the power of thousands is this far from a float64.
_TOLERANCE = 2e-3
_SHARE_OF_THE_HIGHEST = 2e-3


def compare_schedules(trials: Pair) -> Iterator[LocatedMeasurement]:
    steps = len(trials.original.recording.all(StepEvent))
    for original, new in _paired(trials):
        if original.unit and original.unit == new.unit and original.updates == new.updates:
            yield from (replace(each, after_steps=steps) for each in _compare(original, new))


def uncompared_schedules(trials: Pair) -> list[ScheduleEvent]:
    return [original for original, new in _paired(trials) if not original.unit or original.unit != new.unit]


def move_differently(trials: Pair) -> bool:
    """Whether one schedule moves with each update and its counterpart with each epoch, which a cut sets apart."""
    return any({original.unit, new.unit} == {"update", "epoch"} for original, new in _paired(trials))


def _paired(trials: Pair) -> list[tuple[ScheduleEvent, ScheduleEvent]]:
    originals, news = ({each.optimizer: each for each in trial.recording.all(ScheduleEvent)} for trial in trials)
    return [(each, news.get(number, ScheduleEvent([], number, updates=0))) for number, each in originals.items()]


def _compare(original: ScheduleEvent, new: ScheduleEvent) -> Iterator[LocatedMeasurement]:
    rates, new_rates = (dict(zip(each.points, each.rates, strict=True)) for each in (original, new))
    least = max(_SHARE_OF_THE_HIGHEST * max(map(abs, rates.values())), TINY)
    name = "learning rate" if original.optimizer <= 1 else f"learning rate of optimizer {original.optimizer}"
    for point, rate in rates.items():
        new_rate = new_rates[point]
        error = abs(rate - new_rate) / max(abs(rate), abs(new_rate), least)
        # In float32 a staircase can take its step one update late.
        is_late = rate == rates.get(point - 1) and abs(rates.get(point + 1, rate) - new_rate) <= _TOLERANCE * new_rate
        error = 0 if is_late and original.divides else error
        when = f"at update {original.updates + point:,}" if original.unit == "update" else f"{point} epochs later"
        remark = (
            f"the {name} {when} would be {new_rate:.4g}, and {rate:.4g} in the original" if error > _TOLERANCE else ""
        )
        yield between("learning rate", f"{name} {when}", (original, new), error, _TOLERANCE, remark)
