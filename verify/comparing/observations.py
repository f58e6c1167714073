"""The steps, outputs and evaluations in a journal, and measurements that remember which they come from."""

import math
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ..probe.events import ObservationEvent, ParameterEvent, PlacedEvent
from ..running.trials import Trial
from ..verdict import Measurement, Quantity
from .tolerances import Array

E = TypeVar("E", bound=ObservationEvent, covariant=True)
#: The name of what a training step fetches besides its loss.
FETCHED = "fetched value"


@dataclass(frozen=True)
class Observation(Generic[E]):
    trial: Trial
    #: Its position among the trial's observations of every kind.
    index: int
    event: E

    def load(self, key: str) -> Array:
        return load(self.trial, key)


@dataclass(frozen=True)
class SavedArrays:
    """An array that both programs save."""

    #: As the original knows it.
    name: str
    by_paddle: bool
    #: In each trial's journal.
    keys: tuple[str, str]


@dataclass(frozen=True)
class LocatedMeasurement(Measurement):
    """A measurement, with the index of the observation in each trial that it comes from."""

    observations: tuple[int, int] = (0, 0)
    #: The steps that the original had made before.
    after_steps: int = 0
    #: Whether it lies beyond the first steps, so that the verdict gives it only in sum.
    is_rehearsed: bool = False
    #: Whether it may be nothing but rounding, however large its error.
    may_be_noise: bool = False
    #: For what cannot be traced: where each program prints or saves it.
    stacks: tuple[Any, Any] | None = None
    arrays: SavedArrays | None = None

    @property
    def is_forward(self) -> bool:
        """Whether it could not follow from a differing gradient, as the values of a saved array could."""
        return self.quantity not in ("gradient", "update") and self.arrays is None

    @property
    def is_of_a_step(self) -> bool:
        return self.quantity in ("loss", "gradient", "update") or self.name.startswith(FETCHED)

    @property
    def is_a_count(self) -> bool:
        """Whether it compares how many updates or predictions the programs make, and not the values of one."""
        return self.name in ("updates", "outputs") and not self.new_name

    def plain(self) -> Measurement:
        return Measurement(self.quantity, self.step, self.name, self.new_name, self.error, self.tolerance, self.remark)


def observations(trial: Trial, kind: type[E]) -> list[Observation[E]]:
    events = trial.recording.all(ObservationEvent)
    return [Observation(trial, index, event) for index, event in enumerate(events) if isinstance(event, kind)]


def between(
    quantity: Quantity,
    name: str,
    events: tuple[PlacedEvent | None, PlacedEvent | None],
    error: float,
    tolerance: float,
    remark: str,
) -> LocatedMeasurement:
    """A measurement of two events that are no observations, of which one may be missing."""
    after_steps = next(event.after_steps for event in events if event)
    stacks = (events[0].stack if events[0] else [], events[1].stack if events[1] else [])
    return LocatedMeasurement(
        quantity, after_steps, name, name, error, tolerance, remark, (-1, -1), after_steps, True, False, stacks
    )


def past_the_end(original: Trial, new: Trial) -> tuple[int, int]:
    """Where a measurement is located that concerns an observation that is missing."""
    return len(original.recording.all(ObservationEvent)), len(new.recording.all(ObservationEvent))


def load(trial: Trial, key: str) -> Array:
    return trial.recording.array(key).astype("float64").ravel()


def size_of(key: str) -> int:
    return math.prod(map(int, key.split()[2:]))


def partners(new: Trial) -> dict[str, str]:
    """The new trial's name for each of the original's parameters."""
    return {each.partner: each.label for each in new.recording.all(ParameterEvent) if each.partner}
