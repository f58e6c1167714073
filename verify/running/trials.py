"""Starting the probe in a runtime, and ending it and all that it started, whatever happens."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import CannotVerify
from ..options import VerifyOptions
from ..probe.isolation.mirror import mirrored, unmirrored
from ..probe.journal import CLOSED, Recording
from ..probe.plan import Plan
from ..runtimes import Progress, Runtime
from ..runtimes.interpreters import clean_environment
from ..verdict import Place
from .code import Code, real
from .entries import parse_input
from .workspace import build_mirror

_LAUNCHER = Path(__file__).parents[1] / "probe" / "launch.py"
#: Paddle 1.7 can hang for good while an error of its backward pass unwinds.
_SECONDS_TO_UNWIND = 60
_OUTPUT_KEPT = 1 << 16


@dataclass(frozen=True)
class Side:
    label: str
    code: Code
    runtime: Runtime


class Trial:
    """One run of the probe."""

    def __init__(self, side: Side, plan: Plan, process: "subprocess.Popen[bytes]", timeout: float) -> None:
        self.side, self.plan, self.timeout = side, plan, timeout
        self._process = process
        self.timed_out = False

    @property
    def exit_status(self) -> int:
        return self._process.returncode

    @cached_property
    def recording(self) -> Recording:
        return Recording(self.plan.journal)

    @cached_property
    def output(self) -> str:
        """The end of what the program printed."""
        with open(os.path.join(self.plan.scratch, "output.txt"), "rb") as file:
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
        latest = Recording(self.plan.journal).events[-2:]
        return len(latest) == 2 and latest[0]["event"] == "raised" and latest[0]["phase"] == "backward"


class Laboratory(ExitStack):
    """Owns the temporary folder and the processes of one verification."""

    def __init__(self, options: VerifyOptions, progress: Progress) -> None:
        super().__init__()
        if options.steps < 1 or not options.timeout > 0:
            raise CannotVerify("the number of steps and the time-out must be positive")
        self.options, self.progress = options, progress
        self._inputs = [parse_input(text) for text in options.inputs]
        self._folder = real(Path(tempfile.mkdtemp(prefix="unfluid-")))
        self.callback(shutil.rmtree, self._folder, ignore_errors=True)
        self._trials = 0
        #: Set once a program has turned out to refuse to run without a GPU.
        self.pretend_cuda = False

    def start(self, side: Side, leader: Trial | None = None, **wishes: Any) -> Trial:
        self._trials += 1
        scratch = self._folder / str(self._trials)
        for name in ("journal", "tmp"):
            (scratch / name).mkdir(parents=True)
        mirror, code = str(scratch / "root"), side.code
        folder = _working_folder(code)
        build_mirror(Path(mirror), [code.script.parent, folder], code.runnable_files())
        plan = Plan(
            script=mirrored(mirror, str(code.script)),
            journal=str(scratch / "journal"),
            scratch=str(scratch),
            mirror=mirror,
            arguments=list(self.options.arguments),
            callable=code.entry.callable,
            inputs=self._inputs,
            steps=self.options.steps,
            rewritten=[str(path) for path in code.rewritten_files()],
            leader=leader.plan.journal if leader else None,
            pretend_cuda=self.pretend_cuda,
            **wishes,
        )
        (scratch / "plan.json").write_text(json.dumps(asdict(plan)), encoding="utf-8")
        with open(scratch / "output.txt", "wb") as output:
            process = subprocess.Popen(
                [side.runtime.python, _LAUNCHER, scratch / "plan.json"],
                cwd=mirrored(mirror, str(folder)),
                env=_environment(plan),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        trial = Trial(side, plan, process, self.options.timeout)
        self.callback(trial.stop)
        return trial


def _working_folder(code: Code) -> Path:
    """Programs name their data relative to where they are started, as the user would start them from here."""
    here = real(Path.cwd())
    return here if code.script.is_relative_to(here) and not code.source(code.script).is_notebook else code.script.parent


def _environment(plan: Plan) -> dict[str, str]:
    environment = clean_environment()
    folders = [os.path.realpath(entry) for entry in environment.get("PYTHONPATH", "").split(os.pathsep) if entry]
    return environment | {
        "PYTHONPATH": os.pathsep.join(folders),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": str(plan.seed),
        "PYTHONUTF8": "1",
        "PYTHONIOENCODING": "utf-8",
        "TMPDIR": os.path.join(plan.scratch, "tmp"),
        "CPU_NUM": "1",
        # By default fluid reserves 500 MB for its first operator, which takes time.
        "FLAGS_initial_cpu_memory_in_mb": "16",
        "MPLBACKEND": "Agg",
    }
