"""The record of a run: a line of JSON for each event, flushed at once so that it survives a crash."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    Array = np.ndarray[Any, Any]
    Event = dict[str, Any]
    #: File and line of each frame of the user's code, innermost first.
    Stack = list[tuple[str, int]]

EVENTS = "events.jsonl"
#: Made by unfluid once the process has ended, however it ended.
CLOSED = "closed"
#: The events that two runs are compared on.
OBSERVATIONS = ("step", "output", "evaluation")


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

    def array(self, key: str) -> Array:
        return load_array(self.folder, key)


def load_array(folder: str, key: str) -> Array:
    array: Array = np.load(os.path.join(folder, key), allow_pickle=False)
    return array
