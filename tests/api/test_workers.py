import multiprocessing
import os
import signal
from pathlib import Path

import pytest

from kit.modules import write_files
from unfluid.api.batch import Batch
from unfluid.api.workers import map_files

INPUTS = {Path(f"{number:02}.py"): number for number in range(40)}


def double(project, path, number):
    if number == 7 and multiprocessing.parent_process():
        os.kill(os.getpid(), signal.SIGKILL)
    if number == 9:
        raise KeyError("lost")
    return 2 * number


def test_a_killed_worker_or_a_bug_costs_only_its_own_file():
    outcomes = map_files(double, INPUTS, Batch(paths=(), jobs=2))
    assert list(outcomes) == list(INPUTS)
    assert "07.py: was left as it is, because the process that worked on it died" in str(outcomes.pop(Path("07.py")))
    assert "09.py: was left as it is because of a bug in unfluid (KeyError" in str(outcomes.pop(Path("09.py")))
    assert all(outcome == 2 * INPUTS[path] for path, outcome in outcomes.items())
    assert multiprocessing.active_children() == []


def process_number(project, path, number):
    return os.getpid()


def test_the_files_of_a_package_stay_in_one_process(tmp_path):
    sizes = {"first": 10, "second": 18, "third": 12}
    inputs = {tmp_path / name / f"{number}.py": number for name, size in sizes.items() for number in range(size)}
    write_files(tmp_path, {f"{name}/__init__.py": "" for name in sizes})
    outcomes = map_files(process_number, inputs, Batch(paths=(), jobs=2))
    assert len(set(outcomes.values())) == 2
    assert len({(path.parent, process) for path, process in outcomes.items()}) == len(sizes)


def test_ctrl_c_ends_the_workers():
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as kept_alive:
        map_files(double, INPUTS, Batch(paths=(), jobs=2, on_file_done=interrupt))
    assert kept_alive.traceback
    assert multiprocessing.active_children() == []
