"""Finding a Python of a given version, and asking an interpreter which Paddle it has."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import CannotVerify

_CONDA_ROOTS = (".conda", "miniconda3", "anaconda3", "miniforge3", "micromamba", ".local/share/mamba")
_PRINT_VERSION = "import sys; print('%d.%d' % sys.version_info[:2])"
# Reads the file that records the version: importing Paddle takes seconds.
_PRINT_PADDLE = """
import importlib.util, os, re
folder = os.path.dirname(importlib.util.find_spec('paddle').origin)
for name in ('version.py', 'version/__init__.py'):
    if os.path.exists(os.path.join(folder, name)):
        with open(os.path.join(folder, name), encoding='utf-8') as file:
            print(re.search(r"full_version\\s*=\\s*.([\\w.+-]+)", file.read()).group(1))
"""


def find_interpreter(versions: Sequence[str]) -> Path | None:
    """The first working Python of one of `versions`, from pyenv, PATH or conda."""
    for version in versions:
        for candidate in _candidates(version):
            # A pyenv shim is on PATH even when it refuses to run.
            if _ask(candidate, _PRINT_VERSION) == version:
                return candidate
    return None


def paddle_version_of(python: Path) -> str:
    own_version = _ask(python, _PRINT_VERSION)
    if not re.fullmatch(r"\d+\.\d+", own_version):
        raise CannotVerify(f"{python} is not a Python interpreter that runs")
    if tuple(map(int, own_version.split("."))) < (3, 7):
        raise CannotVerify(f"{python} is Python {own_version}; verification needs 3.7 or later")
    version = _ask(python, _PRINT_PADDLE)
    if not version:
        raise CannotVerify(f"{python} has no Paddle installed")
    return version


def absent_modules(python: Path, modules: Sequence[str]) -> list[str]:
    code = f"import importlib.util as u; print(*(m for m in {list(modules)!r} if not u.find_spec(m)))"
    return _ask(python, code).split()


def python_in(home: Path) -> Path:
    return home / "Scripts" / "python.exe" if os.name == "nt" else home / "bin" / "python"


def clean_environment() -> dict[str, str]:
    """This process's environment without what would point another interpreter at this one's files."""
    return {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "VIRTUAL_ENV")}


def _candidates(version: str) -> Iterator[Path]:
    name = f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/{version}.*/bin/{name}"), reverse=True)
    if on_path := shutil.which(name):
        yield Path(on_path)
    for environment in _conda_environments():
        yield from environment.glob(f"bin/{name}")


def _conda_environments() -> Iterator[Path]:
    home = Path.home()
    roots = [home / folder for folder in _CONDA_ROOTS]
    if executable := os.environ.get("CONDA_EXE"):
        roots.insert(0, Path(executable).parent.parent)
    if mamba := os.environ.get("MAMBA_ROOT_PREFIX"):
        roots.insert(0, Path(mamba))
    for root in roots:
        yield root
        yield from sorted(root.glob("envs/*"))
    # conda and mamba list here each environment that they create, wherever it lies.
    with suppress(OSError):
        listed = os.fsdecode((home / ".conda" / "environments.txt").read_bytes())
        yield from (Path(line) for line in listed.splitlines() if os.path.isabs(line))


def _ask(python: Path, code: str) -> str:
    try:
        done = subprocess.run(
            [python, "-c", code], capture_output=True, text=True, timeout=120, env=clean_environment(), check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.strip()
