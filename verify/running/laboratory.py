"""Starts the trials of one verification, and ends them and all that they started, whatever happens."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import CannotVerify
from ..options import VerifyOptions
from ..probe.isolation.mirror import mirrored
from ..probe.plan import Plan
from ..runtimes import Progress
from ..runtimes.interpreters import clean_environment
from .code import Code
from .entries import parse_input
from .imports import real
from .trials import OUTPUT, Pair, Side, Trial
from .workspace import build_mirror

_LAUNCHER = Path(__file__).parents[1] / "probe" / "launch.py"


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
        self._pretend_cuda = False

    def run_alone(self, side: Side) -> Trial:
        """Runs a program, keeping the graph of each backward pass."""
        self.progress(f"Running {side.code.entry.path} on Paddle {side.runtime.version}")
        trial = self._start(side, inspect=True).wait()
        return self._start(side, inspect=True).wait() if self._gives_in_on_cuda(trial) else trial

    def run_pair(self, original: Side, new: Side, **plan_fields: Any) -> Pair:
        """Both start at once; the new one waits for the original's initial parameters when it creates its own."""
        leader = self._start(original, compare=True, **plan_fields)
        follower = self._start(new, leader, compare=True, **plan_fields)
        if self._gives_in_on_cuda(leader.wait()):
            follower.stop()
            return self.run_pair(original, new, **plan_fields)
        if leader.timed_out and not leader.recording.last("raised"):
            follower.timed_out = True
        return Pair(leader, follower.wait())

    def start_again(self, trial: Trial, leader: Trial, **plan_fields: Any) -> Trial:
        """Starts one side of a pair as before, but from the parameters of `leader` and with these changes."""
        kept = {name: getattr(trial.plan, name) for name in ("compare", "fix_chance", "pairs", "borrow_batches")}
        return self._start(trial.side, leader, **(kept | plan_fields))

    def _gives_in_on_cuda(self, trial: Trial) -> bool:
        """If a program quit on hearing that there is no GPU, later trials are told that there is one."""
        last = trial.recording.last
        refused = last("asked for cuda") and last("error") and not last("step", "output", "graph")
        if self._pretend_cuda or not refused:
            return False
        self._pretend_cuda = True
        return True

    def _start(self, side: Side, leader: Trial | None = None, **plan_fields: Any) -> Trial:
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
            pretend_cuda=self._pretend_cuda,
            **plan_fields,
        )
        (scratch / "plan.json").write_text(json.dumps(asdict(plan)), encoding="utf-8")
        with open(scratch / OUTPUT, "wb") as output:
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
