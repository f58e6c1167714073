"""What `check`, `fix` and `migrate` return.

Lines and columns count from 1, in characters. In a notebook `cell` counts all cells from 1, and `line` counts from
the top of the cell; in other files `cell` is None.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..codemods.findings import Finding
from ..sources.changes import Change
from ..sources.errors import SourceError
from ..verify.verdict import Verdict

PIN_RULE = "paddle-pin"

_Key = TypeVar("_Key", str, Path)


@dataclass(frozen=True, kw_only=True)
class Use:
    """One use of a fluid API, by its place before the migration."""

    path: Path
    cell: int | None
    line: int
    column: int
    api: str
    rewritten: bool
    #: Whether the new code takes it from the support module, or from a pasted helper.
    through_helper: bool
    #: Why it was left, and what to do; empty if it was rewritten.
    message: str


@dataclass(frozen=True)
class Tally:
    """A count of fluid uses."""

    rewritten: int
    left: int


@dataclass(frozen=True, kw_only=True)
class SourcePaddle:
    """The Paddle that some files were taken to be written for."""

    paddle: str
    reason: str
    files: tuple[Path, ...]


@dataclass(frozen=True, kw_only=True)
class Result:
    #: Every file that was looked at, including those in `errors`.
    files: tuple[Path, ...]
    findings: tuple[Finding, ...]
    #: The files that could not be read, parsed, rewritten or written. The others were processed.
    errors: tuple[SourceError, ...]
    #: What is worth knowing: differences, assumptions, faults that may never show. They do not change the exit code.
    notes: tuple[Finding, ...] = ()

    @property
    def exit_code(self) -> int:
        """The command line's: 0 if all is well, 1 if something is left to do, 2 if something could not be done."""
        return 2 if self.errors else int(bool(self.findings))


@dataclass(frozen=True, kw_only=True)
class CheckResult(Result):
    """`findings` holds every fault."""

    #: Each Paddle version that was taken from a pin, with the file that has the pin.
    pinned: tuple[tuple[str, Path], ...] = ()
    #: Imported files that have faults, but were not among the paths.
    faults_elsewhere: tuple[Path, ...] = ()
    #: The files that were written for a Paddle to which no rule applies, each after that version.
    unchecked: tuple[tuple[str, Path], ...] = ()


@dataclass(frozen=True, kw_only=True)
class RewriteResult(Result):
    changes: tuple[Change, ...] = ()
    #: The paths of the changes that were written, in place or into the copy.
    written: tuple[Path, ...] = ()
    #: None unless verification was asked for.
    verdict: Verdict | None = None

    @property
    def left(self) -> tuple[Finding, ...]:
        """What a person still has to do."""
        return tuple(finding for finding in self.findings if not finding.fixable)

    @property
    def exit_code(self) -> int:
        return max(2 if self.errors else int(bool(self.left)), self.verdict.exit_code if self.verdict else 0)


@dataclass(frozen=True, kw_only=True)
class FixResult(RewriteResult, CheckResult):
    """`findings` holds every fault, at its place before the repair; the fixable ones are repaired in `changes`."""


@dataclass(frozen=True, kw_only=True)
class MigrateResult(RewriteResult):
    """`findings` holds what is left for a person, at its place before the migration."""

    target: str
    #: The one with the most files comes first.
    source_versions: tuple[SourcePaddle, ...] = ()
    uses: tuple[Use, ...] = ()

    @property
    def total(self) -> Tally:
        return _tally(self.uses)

    @property
    def by_api(self) -> dict[str, Tally]:
        """The APIs with the most uses left come first, then the most used."""
        return self._tallies(lambda use: use.api)

    @property
    def by_file(self) -> dict[Path, Tally]:
        return self._tallies(lambda use: use.path)

    def _tallies(self, key: Callable[[Use], _Key]) -> dict[_Key, Tally]:
        groups: dict[_Key, list[Use]] = defaultdict(list)
        for use in self.uses:
            groups[key(use)].append(use)
        tallies = [(name, _tally(groups[name])) for name in sorted(groups)]
        return dict(sorted(tallies, key=lambda item: (-item[1].left, -item[1].rewritten)))


def _tally(uses: Iterable[Use]) -> Tally:
    rewritten = [use.rewritten for use in uses]
    return Tally(rewritten=rewritten.count(True), left=rewritten.count(False))
