"""The steps, outputs and evaluations in a journal, and measurements that remember which they come from."""

from dataclasses import dataclass

from ..probe.journal import OBSERVATIONS, Event
from ..running.trials import Trial
from ..verdict import Measurement
from .tolerances import Array


@dataclass(frozen=True)
class Observation:
    trial: Trial
    #: Its position among the trial's observations of every kind.
    index: int
    event: Event

    def load(self, key: str) -> Array:
        return load(self.trial, key)


@dataclass(frozen=True)
class Located(Measurement):
    """A measurement, with the index of the observation in each trial that it comes from."""

    observations: tuple[int, int] = (0, 0)

    @property
    def is_forward(self) -> bool:
        return self.quantity not in ("gradient", "update")

    def plain(self) -> Measurement:
        return Measurement(self.quantity, self.step, self.name, self.new_name, self.error, self.tolerance, self.remark)


def observations(trial: Trial, kind: str) -> list[Observation]:
    events = trial.recording.all(*OBSERVATIONS)
    return [Observation(trial, index, event) for index, event in enumerate(events) if event["event"] == kind]


def past_the_end(original: Trial, new: Trial) -> tuple[int, int]:
    """Where a measurement is located that concerns an observation that is missing."""
    return len(original.recording.all(*OBSERVATIONS)), len(new.recording.all(*OBSERVATIONS))


def load(trial: Trial, key: str) -> Array:
    return trial.recording.array(key).astype("float64").ravel()


def partners(new: Trial) -> dict[str, str]:
    """The new trial's name for each of the original's parameters."""
    return {each["partner"]: each["label"] for each in new.recording.all("parameter") if each["partner"]}
