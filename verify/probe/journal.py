"""The record of a run: a line of JSON for each event, flushed at once so that it survives a crash.

step, output, evaluation     what two runs are compared on; each array is a file, named in the event by its key
parameter, attributes        a parameter with its initial value and partner; the attribute names of a layer's parameters
batch, synthetic             an input that the program fed; the change to made-up batches, with its cause
graph, gradient operators    what a backward pass starts from; what Paddle 1.5 would fail on in its result
phase, raised                a call into Paddle that can kill the process; an exception that left such a call
error, replay failed         the exception that ended the program; one that ended the replay in evaluation mode
uncontrolled                 a random operator that two versions cannot be made to agree on
global clipping              one gradient scales every update
asked for cuda, note         the program asked whether there is a GPU; a remark for the user
end                          the last event, absent if the process was killed
"""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, Dict

import numpy as np

Event = Dict[str, Any]
if TYPE_CHECKING:
    Array = np.ndarray[Any, Any]
    #: File and line of each frame of the user's code, innermost first.
    Stack = list[tuple[str, int]]

EVENTS = "events.jsonl"
#: Made by unfluid once the process has ended, however it ended.
CLOSED = "closed"
#: The events that two runs are compared on.
OBSERVATIONS = ("step", "output", "evaluation")
#: All that Paddle says when the thread of a data reader raises.
READER_DIED = "Blocking queue is killed"


class Journal:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._events = os.open(os.path.join(folder, EVENTS), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._process = os.getpid()
        self._saved = 0
        self._latest: dict[str, str] = {}

    @property
    def in_own_process(self) -> bool:
        """False in a worker that the program forked."""
        return os.getpid() == self._process

    def write(self, event: str, **fields: Any) -> None:
        if self.in_own_process:
            os.write(self._events, (json.dumps({"event": event, **fields}) + "\n").encode())

    def save(self, array: Array, series: str | None = None) -> str:
        """Stores an array and returns its key. An unchanged value of a series is stored once."""
        latest = self._latest.get(series or "")
        if latest and np.array_equal(load_array(self._folder, latest), array):
            return latest
        self._saved += 1
        key = f"{self._saved}.npy"
        np.save(os.path.join(self._folder, key), array, allow_pickle=False)
        if series:
            self._latest[series] = key
        return key


class Recording:
    """A finished journal."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.events: list[Event] = []
        if os.path.exists(os.path.join(folder, EVENTS)):
            with open(os.path.join(folder, EVENTS), encoding="utf-8") as file:
                self.events = [json.loads(line) for line in file if line.endswith("\n")]

    def all(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event["event"] in kinds]

    def last(self, *kinds: str) -> Event | None:
        return next(reversed(self.all(*kinds)), None)

    @property
    def was_stopped(self) -> bool:
        """Whether the probe cut the program short, having seen enough."""
        end = self.last("end")
        return end is not None and end["ending"] == "stopped"

    def array(self, key: str) -> Array:
        return load_array(self.folder, key)


def load_array(folder: str, key: str) -> Array:
    array: Array = np.load(os.path.join(folder, key), allow_pickle=False)
    return array
