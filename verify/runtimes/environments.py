"""The runtimes in the user's cache, each built on first use, and the environments that the user brings."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from ..errors import CannotVerify
from .installing import Progress, install, quiet
from .interpreters import paddle_version_of, python_in
from .releases import PADDLE_PACKAGES, Release, nearest_release, parse_version

CACHE_VARIABLE = "UNFLUID_CACHE_DIR"
_READY = ".ready"


@dataclass(frozen=True)
class Runtime:
    version: str
    python: Path


def runtimes_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("unfluid")).absolute() / "runtimes"


def ensure_runtime(
    version: str,
    *,
    with_packages: Sequence[str] = (),
    requirements: Sequence[Path] = (),
    progress: Progress = quiet,
) -> Runtime:
    """The runtime nearest to `version`. Added packages make an environment of their own beside the plain one."""
    release = nearest_release(version)
    if not with_packages and not requirements and (beside := _beside_unfluid(release)):
        return beside
    home = runtimes_folder() / (release.version + _suffix(with_packages, requirements))
    if not _is_ready(home):
        with _locked(home, progress):
            if not _is_ready(home):
                _build(release, home, with_packages, requirements, progress)
    return Runtime(release.version, python_in(home))


def own_runtime(python: Path) -> Runtime:
    """The user's own environment, given as its interpreter or its folder."""
    found = python_in(python) if python.is_dir() else Path(shutil.which(python) or python)
    # Not resolved: a virtual environment's interpreter is a link to one that lacks its packages.
    return Runtime(paddle_version_of(found.absolute()), found.absolute())


def installed_runtimes() -> list[Runtime]:
    homes = sorted(runtimes_folder().glob("*/"))
    return [Runtime(home.name.partition("+")[0], python_in(home)) for home in homes if _is_ready(home)]


def remove_runtime(version: str) -> list[Path]:
    """Removes a runtime and its variants with added packages, and returns their folders."""
    homes = [home for home in runtimes_folder().glob("*") if home.is_dir() and home.name.partition("+")[0] == version]
    for home in homes:
        with _locked(home, quiet):
            (home / _READY).unlink(missing_ok=True)
            shutil.rmtree(home)
    return homes


def _beside_unfluid(release: Release) -> Runtime | None:
    for package in PADDLE_PACKAGES:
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


def _is_ready(home: Path) -> bool:
    return (home / _READY).exists() and python_in(home).exists()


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
        install(release, home, with_packages, requirements, progress)
        (home / _READY).touch()
    except BaseException:
        shutil.rmtree(home, ignore_errors=True)
        raise
