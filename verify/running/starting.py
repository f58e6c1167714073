"""Lays out a trial's scratch folder, and has a supervisor start the program in it."""

import json
import os
import shlex
import shutil
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import CannotVerify
from ..probe.isolation.mirror import mirrored
from ..probe.plan import Plan
from ..runtimes.interpreters import clean_environment
from ..sandbox.orders import STAGED, Order, Supervised
from ..verdict import Isolation
from .entries import Entry
from .trials import Side, Trial
from .workspace import build_mirror, stage_for_overlay

_LAUNCHER = Path(__file__).parents[1] / "probe" / "launch.py"
_NAMES_OF_PYTHON = ("python", "python2", "python2.7", "python3", *(f"python3.{minor}" for minor in range(5, 15)))


def start_trial(side: Side, scratch: Path, isolation: Isolation, plan_fields: dict[str, Any]) -> Trial:
    for name in ("journal", "tmp"):
        (scratch / name).mkdir(parents=True)
    code, folders = side.code, [side.code.script.parent, side.code.folder]
    if isolation == "overlay":
        mirror = ""
        stage_for_overlay(scratch / STAGED, folders, code.runnable_files())
    else:
        mirror = str(scratch / "root")
        build_mirror(Path(mirror), folders, code.runnable_files())
    probe = [str(side.runtime.python), str(_LAUNCHER), str(scratch / "plan.json")]
    watched: dict[str, list[int]] = defaultdict(list, {str(path): [] for path in code.rewritten_files})
    for statement in side.watched:
        watched[str(statement.path)].append(statement.position)
    plan = Plan(
        journal=str(scratch / "journal"),
        scratch=str(scratch),
        mirror=mirror,
        interpreter=_stand_in_for_python(scratch / "bin", probe),
        callable=code.entry.callable,
        rewritten=dict(watched),
        trees=(str(code.base.root), str(code.root)) if code.base and code.base.root != code.root else None,
        **plan_fields,
    )
    (scratch / "plan.json").write_text(json.dumps(asdict(plan)), encoding="utf-8")
    folder = mirrored(mirror, str(code.folder))
    command = _command(code.entry, mirrored(mirror, str(code.script)), probe)
    environment = _environment(plan, side) | {"PWD": folder}
    awaited = str(_LAUNCHER) if code.entry.shell else None
    order = Order(command, folder, environment, isolation, str(scratch), plan.journal, awaited)
    return Trial(side, plan, Supervised(order))


def _command(entry: Entry, script: str, probe: list[str]) -> list[str]:
    if not entry.shell:
        return [*probe, "first", *(["-m", entry.module] if entry.module else [script]), *entry.arguments]
    if os.name == "nt" or not shutil.which(entry.shell[0]):
        raise CannotVerify(
            f"{entry.path} needs {entry.shell[0]} on Linux or macOS; name the Python command that it runs"
        )
    return [*entry.shell, script, *entry.arguments]


def _stand_in_for_python(folder: Path, probe: list[str]) -> str | None:
    if os.name == "nt":
        return None
    folder.mkdir()
    python = folder / _NAMES_OF_PYTHON[0]
    python.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(probe)} child "$@"\n'))
    python.chmod(0o755)
    for name in _NAMES_OF_PYTHON[1:]:
        (folder / name).symlink_to(python.name)
    return str(python) if os.access(python, os.X_OK) else None


def _environment(plan: Plan, side: Side) -> dict[str, str]:
    environment = clean_environment() | dict(side.code.entry.variables)
    folders = [os.path.realpath(entry) for entry in environment.get("PYTHONPATH", "").split(os.pathsep) if entry]
    programs = [os.path.join(plan.scratch, "bin"), environment.get("PATH", os.defpath)]
    return environment | {
        "PATH": os.pathsep.join(programs),
        "PYTHONPATH": os.pathsep.join(folders),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": str(plan.seed + plan.hash_seed),
        "PYTHONUTF8": "1",
        "PYTHONIOENCODING": "utf-8",
        "TMPDIR": os.path.join(plan.scratch, "tmp"),
        "CPU_NUM": environment.get("CPU_NUM", "1"),
        # By default fluid reserves 500 MB for its first operator, which takes time.
        "FLAGS_initial_cpu_memory_in_mb": "16",
        # Or the threads of the maths libraries spin while the probe works between two operators.
        "OMP_WAIT_POLICY": "passive",
        "KMP_BLOCKTIME": "0",
        "MPLBACKEND": "Agg",
    }
