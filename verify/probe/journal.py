"""The record of a run: a line of JSON for each event, flushed at once so that it survives a crash.

Every process of a run appends to the same journal. `events` says what it can hold.
"""

from __future__ import annotations

import hashlib
import json
import mmap
import os
import threading
from collections import defaultdict
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .events import (
    CaughtError,
    CrashEvent,
    EndEvent,
    Event,
    FirstStepsOverEvent,
    GraphEvent,
    OptimizerEvent,
    OutputEvent,
    PhaseEvent,
    PrintedEvent,
    SeedEvent,
    StepEvent,
    event_from_json,
)

E = TypeVar("E", bound=Event)
if TYPE_CHECKING:
    from .events import Mode

    Array = np.ndarray[Any, Any]
    #: File and line of each frame of the user's code, innermost first.
    Stack = list[tuple[str, int]]

EVENTS, ARRAYS = "events.jsonl", "arrays.bin"
#: A line for each rewritten statement that ran: its position among the statements of its file, and the file.
REACHED = "reached.txt"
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
        self._saving = threading.RLock()  # a signal handler may save too
        self._own_start = f'{{"process": {os.getpid()},'.encode()

    def write(self, event: Event, after_steps: int) -> None:
        fields = {"process": os.getpid(), "event": type(event).__name__, "after_steps": after_steps, **vars(event)}
        os.write(self._events, (json.dumps(fields, default=vars) + "\n").encode())

    def news(self) -> list[Event]:
        """What other processes have written since the last call."""
        size = os.fstat(self._events).st_size
        lines = _read(self._reading, self._read_up_to, size - self._read_up_to).split(b"\n")[:-1]
        self._read_up_to += sum(map(len, lines)) + len(lines)
        return [event_from_json(json.loads(line)) for line in lines if not line.startswith(self._own_start)]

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
        self.events: list[Event] = [event_from_json(json.loads(line)) for line in self._lines(EVENTS)]
        self._by_kind: dict[type, list[Any]] = defaultdict(list)
        for event in self.events:
            for kind in type(event).__mro__:
                self._by_kind[kind].append(event)
        #: Without those of workers.
        self.lines_printed = sum(not each.in_background for each in self.all(PrintedEvent))
        self._arrays: mmap.mmap | None = None

    def all(self, kind: type[E]) -> list[E]:
        return self._by_kind[kind]

    def last(self, kind: type[E]) -> E | None:
        return next(reversed(self.all(kind)), None)

    @property
    def open_phase(self) -> PhaseEvent | None:
        """The call into Paddle that never returned."""
        phase = self.last(PhaseEvent)
        return phase if phase and phase.name and not self.was_stopped else None

    @property
    def end(self) -> EndEvent | None:
        """How the run ended, unless a process of it was killed inside Paddle or before it could tell."""
        return None if self.open_phase else self.last(EndEvent)

    @property
    def fatal_error(self) -> CaughtError | None:
        """The last exception that ended a process or a thread."""
        crash = self.last(CrashEvent)
        return crash.error if crash else None

    @property
    def was_stopped(self) -> bool:
        """Whether the probe ended the program."""
        return any(end.was_stopped for end in self.all(EndEvent))

    @property
    def mode(self) -> Mode | None:
        """That of its first step, prediction or backward pass."""
        return next((each.mode for each in self.events if isinstance(each, (StepEvent, OutputEvent, GraphEvent))), None)

    @property
    def first_steps(self) -> list[StepEvent]:
        over = self.last(FirstStepsOverEvent)
        return self.all(StepEvent)[: over.after_steps] if over and over.after_steps else self.all(StepEvent)

    @property
    def idle_optimizers(self) -> int:
        used = {number for step in self.all(StepEvent) for number in step.optimizers}
        return len({each.number for each in self.all(OptimizerEvent)} - used)

    @property
    def trained(self) -> list[str]:
        """The labels that got a gradient other than zero, in any step."""
        steps = self.all(StepEvent)
        return list(dict.fromkeys(label for step in steps for label, each in step.gradients.items() if not each.zero))

    @property
    def seeds(self) -> dict[str, int]:
        """Those that the program set, by their position."""
        return {each.position: each.value for each in self.all(SeedEvent)}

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
