"""What a supervisor is asked to run, and what it reports."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ..probe.markers import CLOSED
from ..verdict import Isolation

#: In a trial's scratch folder: what the program prints, and the files that the overlay shows in place of real ones.
OUTPUT, STAGED = "output.txt", "staged"


@dataclass(frozen=True)
class Order:
    command: list[str]
    folder: str
    environment: dict[str, str]
    isolation: Isolation
    #: The trial's own folder. The one above it holds all trials of the verification.
    scratch: str
    #: Where the marker files are.
    journal: str
    #: A process with this word in its command line is waited for, even if the command has ended.
    awaited: str | None = None


@dataclass(frozen=True)
class Report:
    exit_status: int
    can_cut_network: bool = False
    #: Why the command could not be started.
    trouble: str | None = None


class Supervised:
    """A command that runs under a supervisor of its own."""

    def __init__(self, order: Order) -> None:
        self._closed = Path(order.journal, CLOSED)
        with open(os.path.join(order.scratch, OUTPUT), "wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.supervisor"],
                cwd=order.scratch,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        assert self._process.stdin is not None
        self._line = self._process.stdin
        self._line.write(json.dumps(asdict(order)).encode() + b"\n")
        self._line.flush()

    def has_ended(self, within: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(within)
        return self._process.returncode is not None

    def stop(self) -> Report:
        """Returns once the command and all that it started have ended."""
        with suppress(OSError, ValueError), self._line:
            self._line.write(b"stop\n")
        self._process.wait()
        try:
            return Report(**json.loads(self._closed.read_bytes()))
        except (OSError, ValueError):
            with suppress(OSError):
                self._closed.touch()  # a follower waits for it
            return Report(self._process.returncode, trouble="its supervisor or its scratch folder was lost")
