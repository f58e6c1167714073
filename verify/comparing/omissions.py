"""What a comparison had to leave out. Its verdict warns of each."""

from ...sources.wording import plural
from ..probe.events import LimitEvent, ObservationEvent
from ..running.trials import Pair
from ..verdict import Place
from .observations import Observation


class Omissions:
    def __init__(self) -> None:
        self._found: dict[tuple[Place | None, str], str] = {}

    def add(self, first: Observation[ObservationEvent], kind: str, subject: str, cause: str) -> None:
        """A line in a loop is named once for each kind of omission."""
        self._add(first.trial.place(first.event.stack), kind, f"{subject} was not compared: {cause}.")

    def add_counts(
        self, first: Observation[ObservationEvent], subject: str, verb: str, noun: str, counts: tuple[int, int]
    ) -> None:
        """The two programs do something a different number of times, so nothing says which to hold against which."""
        cause = f"the original {verb} {plural(counts[0], noun)}, the new program {counts[1]:,}"
        self.add(first, noun, subject, cause)

    def add_limits(self, trials: Pair) -> None:
        """Each limit of a recording, where it was reached first."""
        reached = [(trial, event) for trial in trials for event in trial.recording.all(LimitEvent)]
        for kind in dict.fromkeys(event.kind for _, event in reached):
            alike = (each for each in reached if each[1].kind == kind)
            trial, event = min(alike, key=lambda each: each[1].after_steps)
            self._add(trial.place(event.stack), kind, event.text)

    def warnings(self) -> list[str]:
        return list(self._found.values())

    def _add(self, place: Place | None, kind: str, text: str) -> None:
        self._found.setdefault((place, kind), f"{place}: {text}" if place else text[0].upper() + text[1:])
