"""The files of one run, and how they are worked through."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ..analysis.program.observations import SeenOperation
from ..analysis.program.project import Project
from ..sources.changes import Change
from ..sources.discovery import Discovery, discover
from ..sources.errors import SourceError
from ..sources.paths import absolute
from ..sources.patterns import Exclusion, is_pattern
from ..sources.source import source_from_bytes

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class UsageError(ValueError):
    """An argument that makes no sense. Nothing was read or written."""


@dataclass(frozen=True)
class Workspace:
    """The part of a batch that is sent to each process, which builds its own project from it."""

    roots: tuple[Path, ...]
    content: bytes | None
    repairs: tuple[Change, ...] = ()
    observed: tuple[SeenOperation, ...] = ()

    @cached_property
    def project(self) -> Project:
        project = Project(self.roots, self.observed)
        if self.content is not None and not self.repairs:
            project.add(source_from_bytes(absolute(self.roots[0]), self.content))
        for change in self.repairs:
            project.add(source_from_bytes(absolute(change.path), change.after))
        return project


@dataclass(frozen=True, kw_only=True)
class Batch:
    paths: tuple[Path, ...]
    exclusions: tuple[Exclusion, ...] = ()
    force_exclude: bool = False
    #: What to take as the content of the only path, which need not exist.
    content: bytes | None = field(default=None, repr=False)
    #: Changes that are taken to have been made, although they are not on disk.
    repairs: tuple[Change, ...] = field(default=(), repr=False)
    #: What a run of the files, as they are on disk, has shown.
    observed: tuple[SeenOperation, ...] = field(default=(), repr=False)
    jobs: int = 1
    #: Called with the number of files done, and the number in all.
    on_file_done: Callable[[int, int], None] = lambda done, total: None
    #: Called with what a verification is doing.
    on_message: Callable[[str], None] = lambda message: None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise UsageError(f"the number of jobs must be at least 1, not {self.jobs}")
        for pattern in (pattern for exclusion in self.exclusions for pattern in exclusion.patterns):
            # To .gitignore this is an escaped letter, so a Windows path would silently exclude nothing.
            if re.search(r"\\\w", pattern):
                raise UsageError(f"cannot exclude '{pattern}': write / between folders, also on Windows")
            if not is_pattern(pattern):
                raise UsageError(f"cannot exclude {pattern!r}: it is not a pattern in the syntax of .gitignore")

    @classmethod
    def of(cls, paths: Paths, exclude: Paths, jobs: int) -> "Batch":
        """From the arguments of a public function."""
        exclusion = Exclusion(Path(), as_names(exclude))
        return cls(paths=tuple(map(Path, as_names(paths))), exclusions=(exclusion,), jobs=jobs)

    @cached_property
    def roots(self) -> tuple[Path, ...]:
        """The paths that say where the project is. A missing one has no say; it is reported when it is read."""
        if self.content is not None:
            return self.paths
        return tuple(filter(os.path.exists, self.paths)) or (Path(),)

    @cached_property
    def workspace(self) -> Workspace:
        """Shared by all that runs in this process, so that no file has two syntax trees at once."""
        return Workspace(self.roots, self.content, self.repairs, self.observed)

    @cached_property
    def found(self) -> Discovery:
        return discover(self.paths, self.exclusions, force_exclude=self.force_exclude)

    def lone_file(self, files: Sequence[Path]) -> Path | None:
        """The only one of these files. A package of one module does not count, if it was named by its folder."""
        is_alone = len(files) == 1 and not (files[0].name == "__init__.py" and self.found.folders)
        return files[0] if is_alone else None

    def errors(self, outcomes: Iterable[object]) -> tuple[SourceError, ...]:
        """Those of discovery and those among `outcomes`, in path order."""
        errors = self.found.errors + [outcome for outcome in outcomes if isinstance(outcome, SourceError)]
        return tuple(sorted(errors, key=lambda error: error.path))


def as_names(names: Paths) -> tuple[str, ...]:
    """A single string is one name, not its letters."""
    several = [names] if isinstance(names, str | os.PathLike) else names
    return tuple(name if isinstance(name, str) else Path(name).as_posix() for name in several)


def check_version(paddle: str | None) -> None:
    try:
        if paddle is not None:
            Version(paddle)
    except InvalidVersion:
        raise UsageError(f"{paddle!r} is not a Paddle version; write it like 1.8.5") from None
