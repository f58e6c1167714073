"""Patterns in the syntax of `.gitignore`, from ignore files and from `exclude`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from .paths import absolute


class Patterns:
    """Patterns with a slash count from `base`."""

    def __init__(self, base: Path, lines: Iterable[str]) -> None:
        self._base = absolute(base)
        self._spec = GitIgnoreSpec.from_lines(lines)

    def matches(self, path: Path, *, is_folder: bool) -> bool | None:
        """Whether the absolute `path` is matched; None if no pattern speaks of it."""
        if path == self._base or not path.is_relative_to(self._base):
            return None
        name = path.relative_to(self._base).as_posix()
        return self._spec.check_file(f"{name}/" if is_folder else name).include


@dataclass(frozen=True)
class Exclusion:
    """Patterns that the user gave, and the folder that they were written for."""

    base: Path
    patterns: Sequence[str]

    def for_folder(self, folder: Path) -> Patterns:
        base = absolute(self.base)
        if not folder.is_relative_to(base):
            base = folder
        # Shell completion gives ./vendor or an absolute path, where .gitignore would have /vendor.
        prefix = re.compile(rf"^(\.|{re.escape(base.as_posix())})/")
        return Patterns(base, [prefix.sub("/", pattern) for pattern in self.patterns])


def is_matched(path: Path, layers: Sequence[Patterns], *, is_folder: bool) -> bool:
    """The last layer that speaks of the absolute `path` decides."""
    for patterns in reversed(layers):
        matches = patterns.matches(path, is_folder=is_folder)
        if matches is not None:
            return matches
    return False


def is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except Exception:  # pathspec's errors, and those of `re`, differ between its releases
        return False
    return True
