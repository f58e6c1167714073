"""The Paddle releases that can be installed, and the pins with which each works."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ...analysis.dialects.versions import fluid_release
from ..errors import CannotVerify
from .relinking import use_cuda_from_wheel, use_public_dlsym

#: The releases with the faults that 1.8 mended, oldest first.
OLDER_RELEASES = ("1.6.1", "1.7.1")
TARGETS = {"2.6": "2.6.2", "3": "3.3.1"}
PADDLE_PACKAGES = ("paddlepaddle", "paddlepaddle-gpu", "paddlepaddle-tiny")

_FLUID_PINS = ("protobuf<3.21", "numpy<1.20", "setuptools")
# Code of its time uses `np.int` and the like, which numpy 1.24 removed.
_PINS_OF_2_4 = ("numpy<1.24", "setuptools", "nvidia-cuda-runtime-cu11==11.8.89")
# Paddle 1.x imports OpenCV, whose default build needs X11 and OpenGL libraries.
_HEADLESS_OPENCV = "opencv-python-headless<=4.2.0.32"
_FIRST_OF_2 = Version("2.0.0rc0")
_MODERN_PYTHONS = ("3.11", "3.12", "3.10", "3.9")


@dataclass(frozen=True)
class Release:
    version: str
    #: The requirement that installs it.
    paddle: str
    #: In order of preference.
    pythons: tuple[str, ...]
    pins: tuple[str, ...]
    #: The size of Paddle's own wheel, where it is large enough to warn of.
    download_mib: int | None = None
    #: What it takes to load, done to the folder that it is installed in.
    relink: Callable[[Path], None] | None = None


RELEASES = {
    release.version: release
    for release in (
        Release("1.6.1", "paddlepaddle-tiny==1.6.1", ("3.7",), _FLUID_PINS),
        Release("1.7.1", "paddlepaddle-gpu==1.7.1.post107", ("3.7",), (*_FLUID_PINS, _HEADLESS_OPENCV)),
        Release("1.8.3", "paddlepaddle-gpu==1.8.3.post107", ("3.7",), (*_FLUID_PINS, _HEADLESS_OPENCV)),
        Release("1.8.5", "paddlepaddle==1.8.5", ("3.8", "3.7"), (*_FLUID_PINS, _HEADLESS_OPENCV)),
        Release("2.0.0b0", "paddlepaddle-gpu==2.0.0b0", ("3.7",), (*_FLUID_PINS, _HEADLESS_OPENCV)),
        Release("2.2.2", "paddlepaddle-gpu==2.2.2", ("3.8", "3.7"), _FLUID_PINS, 415, use_public_dlsym),
        Release("2.4.2", "paddlepaddle-gpu==2.4.2", ("3.8", "3.7"), _PINS_OF_2_4, 558, use_cuda_from_wheel),
        Release("2.6.2", "paddlepaddle==2.6.2", _MODERN_PYTHONS, ("setuptools",)),
        Release("3.3.1", "paddlepaddle==3.3.1", (*_MODERN_PYTHONS, "3.13"), ("setuptools",)),
    )
}


def parse_version(version: str) -> Version:
    try:
        return Version(version)
    except InvalidVersion:
        raise CannotVerify(f"{version!r} is not a Paddle version; these can be run: {', '.join(RELEASES)}") from None


def nearest_release(version: str) -> Release:
    """The installable release that behaves most like `version`, which may be partial, such as "1.8" or "3"."""
    wanted = parse_version(version)
    if wanted.release == (2,) or wanted.release >= (2, 6):
        return RELEASES[TARGETS["2.6" if wanted.major < 3 else "3"]]
    if wanted >= _FIRST_OF_2 or (fluid := fluid_release(version)) is None:
        # 2.5 has too little of fluid left to be a reference for it.
        return RELEASES["2.2.2" if wanted.release < (2, 4) else "2.4.2"]
    # One that cannot be installed gives way to the next.
    return next(release for release in RELEASES.values() if Version(release.version) >= Version(fluid))


def has_stand_in(version: str) -> bool:
    """A bare "2" may mean a release with fluid or one without."""
    release = parse_version(version).release
    return release != (2,) and release < (4,)
