"""Version bounds: which release stands for which versions, and the spans of versions that the tables name."""

from collections.abc import Collection
from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

REFERENCE = "1.8.5"
"""The fluid that migrations are measured against."""
BETA = "2.0.0b0"
"""The only release with both fluid's names and those of 2.0."""

# Each release stands for the versions below its bound, which have the same faults.
_FLUID_BOUNDS = {
    "1.5": "1.6",
    "1.6.1": "1.7",
    "1.7.1": "1.8",
    "1.8.0": "1.8.3",
    "1.8.3": "1.8.4",
    REFERENCE: "2.0.0a0",
    BETA: "2.0.0rc0",
}
_SECOND_SERIES_BOUNDS = {"2.0.2": "2.1.0a0", "2.2.2": "2.4.0a0", "2.4.2": "2.5.0a0", "2.5.2": "2.6.0a0"}

NONE = "<0"
ALL = f"<={BETA}"
BEFORE_1_6 = "<1.6"
BEFORE_1_8 = "<1.8"
SINCE_1_7 = ">=1.7"
SINCE_1_8 = ">=1.8"
_WORDS = {
    ALL: "every 1.x version and 2.0 beta",
    BEFORE_1_6: "1.5 and older",
    BEFORE_1_8: "1.7 and older",
    SINCE_1_7: "1.7, 1.8 and 2.0 beta",
    SINCE_1_8: "1.8 and 2.0 beta",
}


def fluid_release(version: str) -> str | None:
    """The release that stands for a version, which may be partial, such as "1.8". None after 2.0 beta."""
    wanted = Version(version)
    if not wanted.is_prerelease and wanted.release in ((1,), (1, 8)):
        return REFERENCE
    return next((release for release, bound in _FLUID_BOUNDS.items() if wanted < Version(bound)), None)


def second_series_release(version: str) -> str | None:
    """As `fluid_release`, for a version after 2.0 beta. None from 2.6 on. "2" alone means 2.4."""
    wanted = Version("2.4" if version == "2" else version)
    return next((release for release, bound in _SECOND_SERIES_BOUNDS.items() if wanted < Version(bound)), None)


def has_fluid(version: str) -> bool:
    return Version(version) < Version("2.5")


@cache
def includes(span: str, release: str) -> bool:
    return SpecifierSet(span).contains(release, prereleases=True)


def span_in_words(span: str) -> str:
    return _WORDS[span]


def releases_in_words(releases: Collection[str]) -> str:
    for span, words in _WORDS.items():
        if set(releases) == {release for release in _FLUID_BOUNDS if includes(span, release)}:
            return words
    return ", ".join(releases)
