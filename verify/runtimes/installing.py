"""Builds a virtual environment with one Paddle release in it, through uv."""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import uv

from ..errors import CannotVerify
from .interpreters import clean_environment, find_interpreter, python_in
from .releases import PADDLE_PACKAGES, Release

Progress = Callable[[str], None]

_LINES_OF_A_FAILURE = 8


def quiet(message: str) -> None:
    """The progress callback that shows nothing."""


def install(
    release: Release, home: Path, with_packages: Sequence[str], requirements: Sequence[Path], progress: Progress
) -> None:
    progress(f"Installing Paddle {release.version} into {home} (first use only)")
    if release.download_mib:
        progress(f"  This downloads {release.download_mib} MiB for Paddle itself, unless uv has it in its cache")
    _create_environment(release, home)
    overrides = home / "overrides.txt"
    overrides.write_text("\n".join(_overrides(release)), encoding="utf-8")
    command = [uv.find_uv_bin(), "pip", "install", "--python", str(python_in(home))]
    # In the singular, which every uv knows. Relative, because uv splits this option's value at spaces.
    command += ["--override", overrides.name]
    if release.relink:
        # A link would carry the change into uv's cache, and so into other environments.
        command += ["--link-mode", "copy"]
    command += [f"--requirement={path.absolute()}" for path in requirements]
    packages = [str(Path(name).absolute()) if name.startswith(".") else name for name in with_packages]
    command += ["--", release.paddle, *release.pins, *packages]
    _run(command, home, f"could not install Paddle {release.version}", progress)
    if release.relink:
        release.relink(next(home.glob("lib/python*/site-packages"), home))
    progress(f"Checking that Paddle {release.version} imports")
    _check_import(release, home)


def _create_environment(release: Release, home: Path) -> None:
    # Given a bare version, uv looks among the interpreters that it manages, then downloads one.
    python = find_interpreter(release.pythons) or release.pythons[0]
    failure = (
        f"Paddle {release.version} needs Python {' or '.join(release.pythons)}, and none was found on PATH or "
        f"through pyenv, conda or uv; install one, or give --python"
    )
    _run([uv.find_uv_bin(), "venv", "--no-project", "--python", str(python), str(home)], home.parent, failure, quiet)


def _overrides(release: Release) -> list[str]:
    """Keeps a project's requirements from replacing the Paddle under test."""
    unwanted = [name for name in PADDLE_PACKAGES if not release.paddle.startswith(f"{name}==")]
    if any(pin.startswith("opencv-python-headless") for pin in release.pins):
        unwanted.append("opencv-python")
    return [release.paddle, *(f"{name}; sys_platform == 'never'" for name in unwanted)]


def _check_import(release: Release, home: Path) -> None:
    # A file, because Paddle 1.6.1 does not import under `python -c`.
    script = home / "check_import.py"
    script.write_text("import paddle\nif not hasattr(paddle, 'base'):\n    import paddle.fluid\n", encoding="utf-8")
    failure = f"Paddle {release.version} was installed but does not import (on Debian and Ubuntu it needs libgomp1)"
    _run([str(python_in(home)), str(script)], home, failure, quiet)


def _run(command: list[str], folder: Path, failure: str, progress: Progress) -> None:
    environment = clean_environment()
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        environment.pop(name, None)
    output = []
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                output.append(line.rstrip())
                if line.lstrip().startswith(("Resolved", "Downloading", "Building", "Installed")):
                    progress(f"  {line.strip()}")
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise CannotVerify("\n  ".join([f"{failure}:", *output[-_LINES_OF_A_FAILURE:]]))
