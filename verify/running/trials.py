"""A trial is one process of the probe. Its journal names files in the mirror; the trial gives the user's own."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..probe.isolation.mirror import unmirrored
from ..probe.journal import CLOSED, Recording
from ..probe.plan import Plan
from ..runtimes import Runtime
from ..verdict import Place
from .code import Code

#: The file in a trial's scratch folder that receives what the program prints.
OUTPUT = "output.txt"
#: Paddle 1.7 can hang for good while an error of its backward pass unwinds.
_SECONDS_TO_UNWIND = 60
_OUTPUT_KEPT = 1 << 16


@dataclass(frozen=True)
class Side:
    """One version of the code on one runtime."""

    label: str
    code: Code
    runtime: Runtime


class Trial:
    def __init__(self, side: Side, plan: Plan, process: "subprocess.Popen[bytes]", timeout: float) -> None:
        self.side, self.plan, self.timeout = side, plan, timeout
        self._process = process
        self.timed_out = False

    @property
    def paddle(self) -> str:
        return self.side.runtime.version

    @property
    def exit_status(self) -> int:
        return self._process.returncode

    @cached_property
    def recording(self) -> Recording:
        return Recording(self.plan.journal)

    @cached_property
    def output(self) -> str:
        """The end of what the program printed."""
        with open(os.path.join(self.plan.scratch, OUTPUT), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_KEPT))
            return self.in_users_terms(file.read().decode(errors="replace"))

    def in_users_terms(self, text: str) -> str:
        return text.replace(self.plan.mirror, "")

    def path(self, file: str) -> Path:
        return Path(unmirrored(self.plan.mirror, file))

    def frames(self, stack: Sequence[Sequence[Any]]) -> list[tuple[Path, int]]:
        return self.side.code.own_frames((self.path(file), line) for file, line in stack)

    def place(self, stack: Sequence[Sequence[Any]]) -> Place | None:
        frames = self.frames(stack)
        return self.side.code.place(*frames[0]) if frames else None

    def unreached_lines(self) -> tuple[Place, ...]:
        end = self.recording.last("end")
        reached = end["reached"] if end else {}
        return self.side.code.unreached({self.path(file): lines for file, lines in reached.items()})

    def wait(self) -> "Trial":
        deadline = time.monotonic() + self.timeout
        while self._process.poll() is None and not self.timed_out:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(0, min(_SECONDS_TO_UNWIND, deadline - time.monotonic())))
            self.timed_out = self._process.poll() is None and (time.monotonic() >= deadline or self._is_stuck())
        self.stop()
        return self

    def stop(self) -> None:
        closed = Path(self.plan.journal, CLOSED)
        if closed.exists():
            return
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        closed.touch()

    def _is_stuck(self) -> bool:
        """Whether nothing has happened since an error left the backward pass, but the end of that phase."""
        latest = Recording(self.plan.journal).events[-2:]
        return len(latest) == 2 and latest[0]["event"] == "raised" and latest[0]["phase"] == "backward"


class Pair(NamedTuple):
    """Two trials that are compared: before and after a repair, or the two sides of a migration."""

    original: Trial
    new: Trial
