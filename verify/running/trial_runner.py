"""Starts the trials of one verification, and ends them and all that they started, whatever happens."""

import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..errors import CannotVerify
from ..options import VerifyOptions
from ..probe.events import AskedForCudaEvent, FirstStepsOverEvent, ParameterEvent, RaisedEvent, StepEvent
from ..runtimes import Progress
from ..sandbox.levels import Protection, find_protection
from ..sandbox.scratch import remove_folder
from .entries import parse_input
from .imports import real
from .starting import start_trial
from .trials import Pair, Side, Trial

#: What a trial that is started again keeps of its plan.
_KEPT = "compare fix_random_ops fix_order pairs borrow_batches borrow_values borrow_seeds".split()
_TICK = 0.01
#: Of the time-out, so that a module that hangs leaves time for the others.
_SHARE_OF_ONE_IMPORT = 0.25


class TrialRunner(ExitStack):
    """Owns the temporary folder and the processes of one verification."""

    def __init__(self, options: VerifyOptions, progress: Progress) -> None:
        super().__init__()
        if options.steps < 1 or not options.timeout > 0:
            raise CannotVerify("the number of steps and the time-out must be positive")
        self.options, self.progress = options, progress
        #: Known once something has been run.
        self.protection: Protection | None = None
        #: What the system cannot guard against. Each was also given as progress, before anything ran.
        self.warnings: list[str] = []
        self._common: dict[str, Any] = {
            "inputs": [parse_input(text) for text in options.inputs],
            "steps": options.steps,
            "rehearse": not options.quick,
            "timeout": options.timeout,
            "clock": (time.time(), _TICK),
        }
        self._folder = real(Path(tempfile.mkdtemp(prefix="unfluid-")))
        self.callback(remove_folder, self._folder)
        self._trials = 0

    def run_alone(self, side: Side) -> Trial:
        """Runs a program, keeping the graph of each backward pass."""
        self._protect()
        self.progress(f"Running {side.code.entry.path} on Paddle {side.runtime.version}")
        trial = self._start(side, inspect=True).wait()
        return self._start(side, inspect=True).wait() if self._gives_in_on_cuda(trial) else trial

    def run_poisoned(self, trial: Trial, stack: Sequence[tuple[str, int]], rehearse: bool) -> Trial:
        """Runs a program again, with NaN in place of what the program takes out of Paddle at `stack`."""
        self.progress(f"Running it again, to see whether the array of {trial.place(stack)} comes back into the loss")
        return self._start(trial.side, inspect=True, rehearse=rehearse, poison=[line for _, line in stack]).wait()

    def run_pair(self, original: Side, new: Side, **plan_fields: Any) -> Pair:
        """Both start at once; the new one waits for the original's initial parameters when it creates its own.

        The graphs of the original's first steps are always kept.
        """
        inspection = {"inspect": True, "inspect_later": plan_fields.get("inspect", False)}
        leader = self._start(original, compare=True, **(plan_fields | inspection))
        follower = self._start(new, leader, compare=True, **plan_fields)
        leader.sides = follower.sides = [original, new]
        if self._gives_in_on_cuda(leader.wait()):
            follower.stop()
            return self.run_pair(original, new, **plan_fields)
        if leader.timed_out and not (leader.recording.last(RaisedEvent) or leader.recording.last(FirstStepsOverEvent)):
            follower.timed_out = True
        return Pair(leader, follower.wait())

    def run_imports(self, libraries: list[tuple[Side, list[str]]]) -> list[Trial]:
        """Imports these modules of each side, all sides at once."""
        if not hasattr(os, "fork"):
            raise CannotVerify("importing a library needs Linux or macOS; name a script to run with --entry")
        if not (self._protect().can_cut_network or self.options.no_isolation):
            raise CannotVerify(
                "this system cannot cut a library off from the network while it is imported; "
                "--no-isolation imports it all the same"
            )
        trials, limit = [], self.options.timeout * _SHARE_OF_ONE_IMPORT
        for side, modules in libraries:
            assert side.code.entry.library
            packages = {each.name: str(real(each.parent)) for each in side.code.entry.library.packages}
            trials.append(
                self._start(side, modules=modules, packages=packages, seconds_to_import=limit, rehearse=False)
            )
        return [trial.wait() for trial in trials]

    def start_again(self, trial: Trial, leader: Trial | None, **plan_fields: Any) -> Trial:
        """Starts one side of a pair as before, but following `leader` and with these changes."""
        return self._start(trial.side, leader, **({name: getattr(trial.plan, name) for name in _KEPT} | plan_fields))

    def repeat(self, original: Trial, **plan_fields: Any) -> Trial:
        """Starts the original again, with all that chance gave it the first time."""
        recording = original.recording
        borrowed = {
            "borrow_values": [each.label for each in recording.all(ParameterEvent)],
            "borrow_seeds": recording.seeds,
            "borrow_batches": True,
        }
        return self.start_again(original, original, **(borrowed | plan_fields))

    def run_on_another_day(self, original: Trial) -> Trial:
        """Repeats it with what no program controls changed: the time, the machine's speed, and the order of sets.

        A program that trains for a set time does not get as far on a slower machine, and then all its results
        would seem to differ from run to run. It keeps its speed.
        """
        start, tick = original.plan.clock
        start += 1234567.891
        slower = self.repeat(original, clock=(start, tick * 373.7), hash_seed=7).wait()
        if len(slower.recording.all(StepEvent)) == len(original.recording.all(StepEvent)):
            return slower
        return self.repeat(original, clock=(start, tick), hash_seed=7).wait()

    def _gives_in_on_cuda(self, trial: Trial) -> bool:
        """If a program quit on hearing that there is no GPU, later trials are told that there is one."""
        recording = trial.recording
        refused = recording.last(AskedForCudaEvent) and recording.fatal_error and recording.mode is None
        if trial.plan.pretend_cuda or not refused:
            return False
        self._common["pretend_cuda"] = True
        return True

    def _protect(self) -> Protection:
        if self.protection is None:
            self.protection = find_protection(self._folder)
            self.warnings = list(_gaps(self.protection, self.options))
            for warning in self.warnings:
                self.progress(f"Warning: {warning}")
        return self.protection

    def _start(self, side: Side, leader: Trial | None = None, **plan_fields: Any) -> Trial:
        isolation = self._protect().isolation
        refuses = isolation == "none" and not self.options.no_isolation
        if refuses and side.code.entry.shell:
            raise CannotVerify(
                f"{side.code.entry.path} is a shell script, and this system cannot keep it from your files; "
                "name the Python command that it runs, or give --no-isolation"
            )
        self._trials += 1
        fields = self._common | {"leader": leader and leader.plan.journal, "refuse_commands": refuses} | plan_fields
        trial = start_trial(side, self._folder / str(self._trials), isolation, fields)
        self.callback(trial.stop)
        return trial


def _gaps(protection: Protection, options: VerifyOptions) -> list[str]:
    gaps = []
    if protection.isolation == "none":
        commands = "run unguarded" if options.no_isolation else "are refused unless --no-isolation is given"
        gaps.append(
            "This system allows no isolation, neither an overlay nor Landlock. Writes through Python and Paddle are "
            f"redirected, but another native library can change your files, and shell commands {commands}."
        )
    if not protection.can_cut_network and not options.quick:
        gaps.append(
            "This system cannot cut the program off from the network, so the rehearsal may reach an upload. "
            "--quick stops after the first steps."
        )
    return gaps
