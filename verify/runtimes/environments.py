"""Real Paddle runtimes: virtual environments in the user's cache, built on first use."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import platformdirs
import uv
from filelock import FileLock, Timeout

from ..errors import CannotVerify
from .interpreters import clean_environment, find_interpreter, paddle_version_of
from .releases import Release, nearest_release, parse_version

Progress = Callable[[str], None]

CACHE_VARIABLE = "UNFLUID_CACHE_DIR"
_READY = ".ready"
_PADDLE_PACKAGES = ("paddlepaddle", "paddlepaddle-gpu", "paddlepaddle-tiny")


@dataclass(frozen=True)
class Runtime:
    version: str
    python: Path


def quiet(message: str) -> None:
    """The progress callback that shows nothing."""


def runtimes_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("unfluid")).absolute() / "runtimes"


def ensure_runtime(
    version: str,
    *,
    with_packages: Sequence[str] = (),
    requirements: Sequence[Path] = (),
    progress: Progress | None = None,
) -> Runtime:
    """The runtime nearest to `version`. Added packages make an environment of their own beside the plain one."""
    release = nearest_release(version)
    if not with_packages and not requirements and (beside := _beside_unfluid(release)):
        return beside
    home = runtimes_folder() / (release.version + _suffix(with_packages, requirements))
    if not _is_ready(home):
        with _locked(home, progress or quiet):
            if not _is_ready(home):
                _build(release, home, with_packages, requirements, progress or quiet)
    return Runtime(release.version, _python_in(home))


def own_runtime(python: Path) -> Runtime:
    """The user's own environment, given as its interpreter or its folder."""
    found = _python_in(python) if python.is_dir() else Path(shutil.which(python) or python)
    # Not resolved: a virtual environment's interpreter is a link to one that lacks its packages.
    return Runtime(paddle_version_of(found.absolute()), found.absolute())


def installed_runtimes() -> list[Runtime]:
    homes = sorted(runtimes_folder().glob("*/"))
    return [Runtime(home.name.partition("+")[0], _python_in(home)) for home in homes if _is_ready(home)]


def remove_runtime(version: str) -> list[Path]:
    """Removes a runtime and its variants with added packages, and returns their folders."""
    homes = [home for home in runtimes_folder().glob("*") if home.is_dir() and home.name.partition("+")[0] == version]
    for home in homes:
        with _locked(home, quiet):
            (home / _READY).unlink(missing_ok=True)
            shutil.rmtree(home)
    return homes


def _beside_unfluid(release: Release) -> Runtime | None:
    for package in _PADDLE_PACKAGES:
        try:
            version = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
        if parse_version(version).release[:2] == parse_version(release.version).release[:2]:
            return Runtime(version, Path(sys.executable))
    return None


def _suffix(with_packages: Sequence[str], requirements: Sequence[Path]) -> str:
    if not with_packages and not requirements:
        return ""
    digest = hashlib.sha256("\n".join(sorted(with_packages)).encode())
    for path in requirements:
        try:
            digest.update(path.read_bytes())
        except OSError as error:
            raise CannotVerify(f"{path}: {error.strerror}") from error
    return "+" + digest.hexdigest()[:12]


def _python_in(home: Path) -> Path:
    return home / "Scripts" / "python.exe" if os.name == "nt" else home / "bin" / "python"


def _is_ready(home: Path) -> bool:
    return (home / _READY).exists() and _python_in(home).exists()


@contextmanager
def _locked(home: Path, progress: Progress) -> Iterator[None]:
    lock = FileLock(f"{home}.lock")
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress(f"Waiting for another process that is installing Paddle {home.name}")
            lock.acquire()
        yield
    except OSError as error:
        raise CannotVerify(f"cannot write to {home.parent}: {error.strerror}; set {CACHE_VARIABLE}") from error
    finally:
        lock.release()


def _build(
    release: Release, home: Path, with_packages: Sequence[str], requirements: Sequence[Path], progress: Progress
) -> None:
    """The mark is written last, so what an interruption leaves behind is rebuilt and never used."""
    shutil.rmtree(home, ignore_errors=True)
    try:
        progress(f"Installing Paddle {release.version} into {home} (first use only)")
        _create_environment(release, home)
        overrides = home / "overrides.txt"
        overrides.write_text("\n".join(_overrides(release)), encoding="utf-8")
        install = [uv.find_uv_bin(), "pip", "install", "--python", str(_python_in(home))]
        # Relative, because uv splits this option's value at spaces.
        install += ["--overrides", overrides.name]
        install += [f"--requirement={path.absolute()}" for path in requirements]
        packages = [str(Path(name).absolute()) if name.startswith(".") else name for name in with_packages]
        install += ["--", release.paddle, *release.pins, *packages]
        _run(install, home, f"could not install Paddle {release.version}", progress)
        progress(f"Checking that Paddle {release.version} imports")
        _check_import(release, home)
        (home / _READY).touch()
    except BaseException:
        shutil.rmtree(home, ignore_errors=True)
        raise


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
    unwanted = [name for name in _PADDLE_PACKAGES if not release.paddle.startswith(f"{name}==")]
    if any(pin.startswith("opencv-python-headless") for pin in release.pins):
        unwanted.append("opencv-python")
    return [release.paddle, *(f"{name}; sys_platform == 'never'" for name in unwanted)]


def _check_import(release: Release, home: Path) -> None:
    # A file, because Paddle 1.6.1 does not import under `python -c`.
    script = home / "check_import.py"
    script.write_text("import paddle\nif not hasattr(paddle, 'base'):\n    import paddle.fluid\n", encoding="utf-8")
    failure = f"Paddle {release.version} was installed but does not import (on Debian and Ubuntu it needs libgomp1)"
    _run([str(_python_in(home)), str(script)], home, failure, quiet)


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
        raise CannotVerify("\n  ".join([f"{failure}:", *output[-8:]]))
