"""The record of a run: a line of JSON for each event, flushed at once so that it survives a crash.

step, output, evaluation     what two runs are compared on; an event names each array by its key
printed, saved, exported     what the user would see: a line of text; a file's arrays; an inference model's outputs
parameter, attributes        a parameter with its initial value and partner; the attribute names of a layer's parameters
optimizer, decay, schedule   a new optimizer; the weight decay that it declares; its rates in the steps that were cut
batch, synthetic             an input that the program fed; the change to made-up batches, with its cause
seed, shuffled               a seed that the program set; its first shuffle
first steps over, budget     the steps that are compared in depth have ended; those that run uncut have too
cut, cut loop over, forced   a loop that was cut short; its end; a condition on a counter that was made to come true
graph, gradient operators    what a backward pass starts from; what Paddle 1.5 would fail on in its result
phase, raised                a call into Paddle that can kill the process; an exception that left such a call
error, replay failed         the exception that ended a process; one that ended the replay in evaluation mode
uncontrolled, mended         a random operator that cannot be made to agree; one that fluid computes wrongly
global clipping              one gradient scales every update
refused                      a command that was not started, for lack of isolation
asked for cuda, note         the program asked whether there is a GPU; a remark for the user
end                          the last event of a process, absent if it was killed

Every process of a run appends to the same journal.
"""

from __future__ import annotations

import hashlib
import json
import mmap
import os
import threading
from collections import defaultdict
from typing import TYPE_CHECKING, Any, Dict

import numpy as np

Event = Dict[str, Any]
if TYPE_CHECKING:
    Array = np.ndarray[Any, Any]
    #: File and line of each frame of the user's code, innermost first.
    Stack = list[tuple[str, int]]

EVENTS, ARRAYS = "events.jsonl", "arrays.bin"
#: A line for each rewritten statement that ran: its position among the statements of its file, and the file.
REACHED = "reached.txt"
#: The events that two runs are compared on, and that can be traced.
OBSERVATIONS = ("step", "output", "evaluation")
#: All that Paddle says when the thread of a data reader raises.
READER_DIED = "Blocking queue is killed"


def open_to_append(folder: str, name: str) -> int:
    return os.open(os.path.join(folder, name), os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0))


class Journal:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._keys: dict[bytes, str] = {}
        self._read_up_to = 0
        self.reopen()

    def reopen(self) -> None:
        """A forked process needs file positions of its own."""
        opened = (open_to_append(self._folder, name) for name in (EVENTS, EVENTS, ARRAYS))
        self._events, self._reading, self._arrays = opened
        self._saving = threading.Lock()
        self._own_start = f'{{"process": {os.getpid()},'.encode()

    def write(self, event: str, **fields: Any) -> None:
        os.write(self._events, (json.dumps({"process": os.getpid(), "event": event, **fields}) + "\n").encode())

    def news(self) -> list[Event]:
        """What other processes have written since the last call."""
        size = os.fstat(self._events).st_size
        lines = _read(self._reading, self._read_up_to, size - self._read_up_to).split(b"\n")[:-1]
        self._read_up_to += sum(map(len, lines)) + len(lines)
        return [json.loads(line) for line in lines if not line.startswith(self._own_start)]

    @property
    def stored_bytes(self) -> int:
        return os.fstat(self._arrays).st_size

    def save(self, array: Array) -> str:
        """Stores an array, unless an equal one is stored, and returns its key."""
        layout, data = f"{array.dtype.str} {' '.join(map(str, array.shape))}", array.tobytes()
        identity = hashlib.sha1(data).digest() + layout.encode()
        if identity not in self._keys:
            rest = memoryview(data)
            with self._saving:
                while rest:
                    rest = rest[os.write(self._arrays, rest) :]
                self._keys[identity] = f"{os.lseek(self._arrays, 0, os.SEEK_CUR) - len(data)} {layout}"
        return self._keys[identity]


class Recording:
    """A journal as far as it is written."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.events: list[Event] = [json.loads(line) for line in self._lines(EVENTS)]
        self._by_kind: dict[str, list[Event]] = defaultdict(list)
        for event in self.events:
            self._by_kind[event["event"]].append(event)
        #: Without those of workers.
        self.lines_printed = sum(not each["in_background"] for each in self.all("printed"))
        self._arrays: mmap.mmap | None = None

    def all(self, *kinds: str) -> list[Event]:
        if len(kinds) == 1:
            return self._by_kind[kinds[0]]
        return [event for event in self.events if event["event"] in kinds]

    def last(self, *kinds: str) -> Event | None:
        return next(reversed(self.all(*kinds)), None)

    @property
    def open_phase(self) -> Event | None:
        """The call into Paddle that never returned."""
        phase = self.last("phase")
        return phase if phase and phase["name"] and not self.was_stopped else None

    @property
    def end(self) -> Event | None:
        """How the run ended, unless a process of it was killed inside Paddle or before it could tell."""
        return None if self.open_phase else self.last("end")

    @property
    def was_stopped(self) -> bool:
        """Whether the probe ended the program."""
        return any(end["ending"] == "stopped" for end in self.all("end"))

    @property
    def first_steps(self) -> list[Event]:
        over = self.last("first steps over")
        return self.all("step")[: over["after_steps"]] if over and over["after_steps"] else self.all("step")

    @property
    def idle_optimizers(self) -> int:
        used = {number for step in self.all("step") for number in (step["optimizer"], *step["other_optimizers"])}
        return len({each["number"] for each in self.all("optimizer")} - used)

    def reached(self) -> set[tuple[str, int]]:
        statements = (line.rstrip("\n").split(" ", 1) for line in self._lines(REACHED))
        return {(file, int(position)) for position, file in statements}

    def array(self, key: str) -> Array:
        offset, dtype, *sizes = key.split()
        shape = [int(size) for size in sizes]
        if 0 in shape:
            return np.zeros(shape, dtype)
        if self._arrays is None:
            with open(os.path.join(self.folder, ARRAYS), "rb") as file:
                self._arrays = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.ndarray(shape, dtype, self._arrays, int(offset)).copy()

    def _lines(self, name: str) -> list[str]:
        if not os.path.exists(os.path.join(self.folder, name)):
            return []
        with open(os.path.join(self.folder, name), encoding="utf-8", errors="surrogateescape") as file:
            return [line for line in file if line.endswith("\n")]


def _read(descriptor: int, start: int, size: int) -> bytes:
    os.lseek(descriptor, start, os.SEEK_SET)
    return os.read(descriptor, size)
