"""The things that can be verified, each with its choice of code and runtimes."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ...analysis.dialects.versions import has_fluid
from ...sources.changes import Change
from ...sources.paths import shortest
from ...sources.wording import first_few
from ..comparing.known_differences import check_accepted
from ..errors import CannotVerify
from ..missing_fluid import NO_FLUID
from ..running.code import UserCode
from ..running.entries import entry_of, parse_entry
from ..running.trial_runner import TrialRunner
from ..running.trials import Side
from ..runtimes import own_runtime
from ..verdict import Verdict
from .backward import verify_backward
from .library import verify_imports
from .migration import compare_programs
from .repair import verify_repaired
from .runtime_choice import (
    fluid_version,
    managed_runtime,
    original_version,
    sole_runtime,
    stated_version,
    substitution_note,
    target_version,
    uses_fluid,
)


def of_script(runner: TrialRunner, script: str | Path) -> Verdict:
    return _alone(runner, UserCode(parse_entry(script, runner.options.arguments)))


def of_pair(runner: TrialRunner, original: str | Path, new: str | Path) -> Verdict:
    before = UserCode(parse_entry(original, runner.options.arguments))
    after = UserCode(parse_entry(new, runner.options.arguments), base=before)
    return _compare(runner, before, after)


def of_repair(
    runner: TrialRunner, changes: Collection[Change], rules: Collection[str], changes_learning: bool
) -> Verdict:
    before = UserCode(entry_of(changes, replace(runner.options, modules=())))
    if before.entry.library:
        raise CannotVerify("importing a library proves no repair; name a script that trains with --entry")
    if not changes:
        return _alone(runner, before)
    return verify_repaired(runner, before, UserCode(before.entry, changes, before), rules, changes_learning)


def of_migration(
    runner: TrialRunner, changes: Collection[Change], repairs: Collection[Change], are_conversions: bool = False
) -> Verdict:
    before = UserCode(entry_of(changes or repairs, runner.options), repairs)
    verdict = _compare(runner, before, UserCode(before.entry, changes, before)) if changes else _alone(runner, before)
    if not repairs:
        return verdict
    files = first_few([str(shortest(path)) for path in before.changes])
    if are_conversions:
        note = f"The original was modernized first, in memory, which is itself not proved: {files}."
        return replace(verdict, notes=(note, *verdict.notes))
    note = f"The original was repaired first, in memory, as `unfluid fix` would repair it: {files}."
    return replace(
        verdict, summary=f"with the original repaired first, {verdict.summary}", notes=(note, *verdict.notes)
    )


def _alone(runner: TrialRunner, code: UserCode) -> Verdict:
    code.check_entry()
    if code.entry.library:
        return verify_imports(runner, Side("new", code, sole_runtime(runner, target_version(runner.options))))
    if not uses_fluid(code):
        side = Side("script", code, sole_runtime(runner, target_version(runner.options)))
        verdict = verify_backward(runner, side, None)
        failure = verdict.runs[0].failure
        # An import that its name does not reveal may still lead to fluid.
        if runner.options.python or not (failure and NO_FLUID.search(failure.error)):
            return verdict
    side = Side("script", code, sole_runtime(runner, fluid_version(code, runner.options)))
    return verify_backward(runner, side, stated_version(code, runner.options))


def _compare(runner: TrialRunner, before: UserCode, after: UserCode) -> Verdict:
    options = runner.options
    check_accepted(options.accept)
    before.check_entry()
    after.check_entry()
    if bool(before.entry.library) != bool(after.entry.library):
        raise CannotVerify("a library can be compared only with a library, and a script with a script")
    own = own_runtime(options.python) if options.python else None
    old, new = (own, None) if own and has_fluid(own.version) else (None, own)
    old = old or managed_runtime(runner, original_version(before, options))
    new = new or managed_runtime(runner, target_version(options))
    original, migrated = Side("original", before, old), Side("new", after, new)
    if after.entry.library:
        verdict = verify_imports(runner, migrated, original)
    else:
        verdict = compare_programs(runner, original, migrated)
    return replace(verdict, notes=(*substitution_note(stated_version(before, options), old), *verdict.notes))
