"""What a comparison had to leave out. Its verdict warns of each."""

from ...sources.wording import plural
from ..probe.events import ObservationEvent
from ..verdict import Place
from .observations import Observation


class Omissions:
    def __init__(self) -> None:
        self._found: dict[tuple[Place | None, str], str] = {}

    def add(self, first: Observation[ObservationEvent], kind: str, subject: str, cause: str) -> None:
        """A line in a loop is named once for each kind of omission."""
        place = first.trial.place(first.event.stack)
        text = f"{subject} was not compared: {cause}."
        self._found.setdefault((place, kind), f"{place}: {text}" if place else text[0].upper() + text[1:])

    def add_counts(
        self, first: Observation[ObservationEvent], subject: str, verb: str, noun: str, counts: tuple[int, int]
    ) -> None:
        """The two programs do something a different number of times, so nothing says which to hold against which."""
        cause = f"the original {verb} {plural(counts[0], noun)}, the new program {counts[1]:,}"
        self.add(first, noun, subject, cause)

    def warnings(self) -> list[str]:
        return list(self._found.values())
