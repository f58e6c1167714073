"""Proving a script, a repair or a migration on real Paddle. Nothing here writes to the user's tree."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..sources.changes import Change
from ..sources.errors import SourceError
from ..verify.errors import CannotVerify
from ..verify.options import VerifyOptions
from ..verify.verdict import Outcome, Verdict

if TYPE_CHECKING:
    from ..verify.running.trial_runner import TrialRunner

Progress = Callable[[str], None]


def verify(
    script: str | Path,
    *,
    against: str | Path | None = None,
    options: VerifyOptions | None = None,
    progress: Progress | None = None,
) -> Verdict:
    """Run the backward pass of a script, a notebook, `module.py:callable` or a command on real Paddle.

    With `against`, the fluid program that it was migrated from, compare what the two learn. Whatever keeps a program
    from running is a verdict of "could not verify", not an exception. `progress` receives messages for a person.
    """
    from ..verify.proofs import requests

    options = options or VerifyOptions()
    if against is None:
        return _run("backward", options, progress, lambda runner: requests.of_script(runner, script))
    return _run("comparison", options, progress, lambda runner: requests.of_pair(runner, against, script))


def verify_repair(
    changes: Collection[Change],
    rules: Collection[str],
    options: VerifyOptions,
    progress: Progress | None = None,
    *,
    changes_learning: bool = False,
) -> Verdict:
    """Run the entry before and after `changes`, which repair faults of `rules`.

    `changes` may be empty when `options.entry` is given: the verdict's `suspects` are then what analysis missed.
    With `changes_learning`, as for an unsafe repair, only the first forward pass must stay the same.
    """
    from ..verify.proofs import requests

    return _run(
        "repair", options, progress, lambda runner: requests.of_repair(runner, changes, rules, changes_learning)
    )


def verify_migration(
    changes: Collection[Change],
    options: VerifyOptions,
    progress: Progress | None = None,
    *,
    repairs: Collection[Change] = (),
    are_conversions: bool = False,
) -> Verdict:
    """Compare the entry as it is, on fluid, with the entry after `changes`, on `options.target`.

    `repairs` are made to the original alone. `changes`, and their source maps, then start from the repaired text.
    With `are_conversions` they are from Python 2, or mend outdated code.
    """
    from ..verify.proofs import requests

    return _run(
        "comparison", options, progress, lambda runner: requests.of_migration(runner, changes, repairs, are_conversions)
    )


def _run(
    kind: Literal["backward", "repair", "comparison"],
    options: VerifyOptions,
    progress: Progress | None,
    verification: Callable[["TrialRunner"], Verdict],
) -> Verdict:
    # Imported late, like the verifications: commands that verify nothing should not load numpy.
    from ..verify.running.trial_runner import TrialRunner
    from ..verify.runtimes import quiet

    try:
        with TrialRunner(options, progress or quiet) as runner:
            return _with_protection(verification(runner), runner)
    except (CannotVerify, SourceError) as error:
        return Verdict(kind, Outcome.COULD_NOT_VERIFY, str(error))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return Verdict(kind, Outcome.COULD_NOT_VERIFY, cause)


def _with_protection(verdict: Verdict, runner: "TrialRunner") -> Verdict:
    isolation = runner.protection.isolation if runner.protection else None
    return replace(verdict, isolation=isolation, warnings=(*verdict.warnings, *runner.warnings))
