"""The CPU time of a training step of each sample program on each target, over the original's on 1.8.5.

Usage: python benchmarks/training_steps.py [PROGRAM...]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import print_head, print_row

from unfluid.analysis.dialects.versions import REFERENCE
from unfluid.api import migrate
from unfluid.verify.runtimes import ensure_runtime
from unfluid.verify.runtimes.releases import TARGETS

PROGRAMS = Path(__file__).parents[1] / "fixtures" / "migrate"
TIMED_STEPS = Path(__file__).with_name("timed_steps.py")


def step_seconds(program: Path, target: str | None) -> float:
    """None stands for the original."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(shutil.copy(program, folder))
        if target:
            migrate(script, target=target, write=True)
        command = [ensure_runtime(TARGETS[target] if target else REFERENCE).python, TIMED_STEPS, script]
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONPATH": ""}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{program} fails on {target or REFERENCE}:\n{done.stderr[-2000:]}")
    return float(done.stdout.rpartition("STEP")[2])


def main(programs: list[Path]) -> None:
    print_head("program", f"{REFERENCE}, ms", *(f"{version}, ratio" for version in TARGETS.values()))
    for program in programs or sorted(PROGRAMS.glob("*.py")):
        original = step_seconds(program, None)
        ratios = (step_seconds(program, target) / original for target in TARGETS)
        print_row(program.stem, f"{original * 1000:.2f}", *(f"{ratio:.1f}" for ratio in ratios))


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
