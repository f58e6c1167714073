"""The time and memory that a command takes."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

UNFLUID = (sys.executable, "-c", "from unfluid.cli.main import main; main()")


@dataclass(frozen=True)
class Cost:
    wall: float
    #: Seconds, summed over the process and its children.
    cpu: float
    #: The peak of the largest process.
    megabytes: float
    exit_code: int


def environment_that_writes_bytecode() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def measure(*command: str | Path) -> Cost:
    start = time.perf_counter()
    # An installed tool has its bytecode. Here the first run writes it.
    environment = environment_that_writes_bytecode()
    nowhere = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode < 0:
        raise RuntimeError(f"{command} was killed by signal {-process.returncode}")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, process.returncode
    )
