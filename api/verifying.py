"""Proving a script, a repair or a migration on real Paddle. Nothing here writes to the user's tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..verify.options import VerifyOptions
from ..verify.runtimes import Progress
from ..verify.verdict import Outcome, Verdict

__all__ = ["Outcome", "Repaired", "Verdict", "VerifyOptions", "verify", "verify_migration", "verify_repair"]


@dataclass(frozen=True)
class Repaired:
    """A finding of `fix`, by its place in the unrepaired file."""

    rule: str
    path: Path
    line: int


def verify(
    script: str | Path,
    *,
    against: str | Path | None = None,
    options: VerifyOptions | None = None,
    progress: Progress | None = None,
) -> Verdict:
    """Runs the backward pass of a script, a notebook or `module.py:callable`, or compares it with `against`."""
    return Verdict("backward", Outcome.COULD_NOT_VERIFY, "running a program is not available")


def verify_repair(
    changes: Mapping[Path, bytes],
    options: VerifyOptions,
    paddle: str | None = None,
    progress: Progress | None = None,
    *,
    findings: Sequence[Repaired] = (),
) -> Verdict:
    """Runs the entry before and after `changes`, the new content of each file.

    `paddle` is the version that the user or the project's pin names, if any. `changes` may be empty when
    `options.entry` is given: the verdict's `suspects` are then the faults that analysis missed.
    """
    return Verdict("repair", Outcome.COULD_NOT_VERIFY, "running a program is not available")


def verify_migration(
    changes: Mapping[Path, bytes], options: VerifyOptions, progress: Progress | None = None
) -> Verdict:
    """Compares the entry as it is, on fluid, with the entry after `changes`, on `options.target`."""
    return Verdict("comparison", Outcome.COULD_NOT_VERIFY, "running a program is not available")
