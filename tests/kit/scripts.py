"""Running whole programs on real Paddle."""

import os
import subprocess

from .runtimes import python_of


def results_of(version, folder, *command):
    """The words after RESULT on each such line that a script prints. The script must succeed."""
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "CPU_NUM": "1", "PYTHONPATH": ""}
    done = subprocess.run(
        [python_of(version), *command], cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("RESULT ")]
