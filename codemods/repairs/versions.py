"""The Paddle releases whose backward faults differ."""

from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

NONE = "<0"
ALL = "<=2.0.0b0"
OLD = "<1.8"
UNINSTALLABLE = "<1.6"
SINCE_1_8 = ">=1.8"
_WORDS = {
    ALL: "every 1.x version and 2.0 beta",
    OLD: "1.7 and older",
    UNINSTALLABLE: "1.5 and older",
    SINCE_1_8: "1.8 and 2.0 beta",
}

# Each release stands for the versions below its bound.
_BOUNDS = {
    "1.5": "1.6",
    "1.6.1": "1.7",
    "1.7.1": "1.8",
    "1.8.0": "1.8.3",
    "1.8.3": "1.8.4",
    "1.8.5": "2.0.0a0",
    "2.0.0b0": "2.0.0rc0",
}
_ONLY_IF_NAMED = ("1.8.0", "1.8.3")
"""1.8.5 has all their faults, but for one that is reported only when 1.8.3 is named."""


def releases_for(paddle: str | None) -> list[str]:
    """The releases to consider, newest first."""
    if paddle is None:
        return [release for release in reversed(_BOUNDS) if release not in _ONLY_IF_NAMED]
    version = Version(paddle)
    if not version.is_prerelease and version.release in ((1,), (1, 8)):
        return ["1.8.5"]
    return [release for release, bound in _BOUNDS.items() if version < Version(bound)][:1]


@cache
def includes(versions: str, release: str) -> bool:
    return SpecifierSet(versions).contains(release, prereleases=True)


def in_words(versions: str) -> str:
    return _WORDS.get(versions, versions.removeprefix("=="))
