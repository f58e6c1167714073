"""Migrating a batch of files to Paddle 2.6 or 3."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.dialects.context import TARGETS
from ..analysis.dialects.versions import REFERENCE
from ..codemods.migrations import (
    SupportNeeds,
    SupportPlan,
    Target,
    registry,
)
from ..sources.copying import check_destination, write_copy
from ..sources.errors import SourceError
from ..sources.limits import room_for_deep_trees
from ..sources.paths import absolute, common_folder
from ..sources.support_marks import is_support_module
from ..verify.options import VerifyOptions
from ..verify.verdict import Outcome
from .batch import Batch, Paths, UsageError
from .checking import check_version
from .config_files import fluid_in_configs
from .delivering import may_write, verification_asked, with_default_entry, write_in_place
from .file_migration import FileMigration, Goal, migrate_file
from .locations import in_reading_order
from .outside_code import pin_notes
from .processes import fewer_collections
from .python2_files import (
    Conversion,
    Conversions,
    bystander_notes,
    changes_of,
    convert_python2,
    mends_to_try,
    neighbour_notes,
)
from .repairing_first import counted_from_before, from_the_original, repairs_to_try
from .requirements import first_of_each
from .results import MigrateResult, SourcePaddle
from .support_modules import SupportDelivery
from .verifying import verify_migration
from .workers import map_files


def migrate(
    paths: Paths,
    *,
    target: Target = "2.6",
    write: bool = False,
    output: str | os.PathLike[str] | None = None,
    verify: bool | VerifyOptions = False,
    exclude: Paths = (),
    jobs: int = 1,
    inline_helpers: bool = False,
    paddle: str | None = None,
    modernize: bool = False,
) -> MigrateResult:
    """Rewrite fluid code for modern Paddle. Files change only with `write`; `output` is a new folder for a copy.

    `verify` compares the original with the rewrite on real Paddle; then nothing is written unless they agree. The
    rewrite runs on `target`, whatever the options name. If the original's backward pass fails, it is repaired first.
    `inline_helpers` pastes helpers into each file that uses them, in place of one support module. `paddle` is the
    version that the code was written for; by default that of `verify`, of each file's pin, or else what the code shows.
    `modernize` also converts Python 2, and mends what a newer Python, NumPy and the like have removed.
    """
    destination = None if output is None else Path(output)
    batch = Batch.of(paths, exclude, jobs)
    return migrate_batch(
        batch,
        target,
        verification_asked(verify),
        write=write,
        output=destination,
        inline_helpers=inline_helpers,
        paddle=paddle,
        modernize=modernize,
    )


def migrate_batch(
    batch: Batch,
    target: Target,
    verification: VerifyOptions | None,
    *,
    write: bool,
    output: Path | None,
    inline_helpers: bool = False,
    paddle: str | None = None,
    modernize: bool = False,
) -> MigrateResult:
    _check_arguments(target, write, output)
    paddle = paddle or (verification.paddle if verification else None)
    check_version(paddle)
    ceiling = common_folder(batch.roots) if output else None  # A copy holds only what was named.
    goal = Goal(target, paddle, modernize)
    conversions = convert_python2(batch) if modernize else {}
    converted = changes_of(conversions)
    batch = replace(batch, repairs=converted) if converted else batch
    result, needs = _migrated(batch, goal, ceiling, inline_helpers, conversions)
    if verification:
        options = replace(with_default_entry(verification, batch), target=target)
        options = replace(options, paddle=paddle or _version_to_run(result))
        verdict = verify_migration(result.changes, options, batch.on_message, repairs=converted, are_conversions=True)
        if verdict.observed and not converted:
            informed, its_needs = _migrated(
                replace(batch, observed=verdict.observed), goal, ceiling, inline_helpers, {}
            )
            if [each.after for each in informed.changes] != [each.after for each in result.changes]:
                batch.on_message("The run shows operators that need a rewrite; making those and verifying again")
                result, needs = informed, its_needs
                verdict = verify_migration(result.changes, options, batch.on_message)
        if modernize and (mended := mends_to_try(batch, conversions, verdict)):
            first = changes_of(mended)
            result, needs = _migrated(replace(batch, repairs=first), goal, ceiling, inline_helpers, mended)
            verdict = verify_migration(result.changes, options, batch.on_message, repairs=first, are_conversions=True)
        elif not converted and (fixed := repairs_to_try(batch, options, verdict)):
            repaired, its_needs = _migrated(replace(batch, repairs=fixed.changes), goal, ceiling, inline_helpers, {})
            repaired = from_the_original(repaired, fixed)
            second = verify_migration(repaired.changes, options, batch.on_message, repairs=fixed.changes)
            if verdict.outcome is not Outcome.FAILED or second.outcome is Outcome.PASSED:
                result, needs, verdict = repaired, its_needs, second
        result = replace(result, verdict=verdict)
    if output and ceiling and may_write(result):
        homes = sorted({each.path for each in needs.values() if each.path.is_relative_to(ceiling)})
        return _write_to(output, result, [*batch.paths, *homes])
    if write and may_write(result):
        return _write_support_first(result, needs)
    return result


def _migrated(
    batch: Batch,
    goal: Goal,
    ceiling: Path | None,
    inline_helpers: bool,
    conversions: Conversions,
) -> tuple[MigrateResult, dict[Path, SupportNeeds]]:
    target = goal.target
    files = [path for path in batch.found.files if not is_support_module(path)]
    pastes = _pastes(files, batch, inline_helpers)
    with fewer_collections(), room_for_deep_trees():
        plan = SupportPlan(batch.workspace.project, files, target, pastes=pastes, ceiling=ceiling)
    registry()  # Loaded here, forked workers share it.
    outcomes = map_files(migrate_file, {path: (goal, plan.home(path)) for path in files}, batch)
    again = {path: (goal, home) for path, home in plan.settled(_needs(outcomes)).items()}
    outcomes |= map_files(migrate_file, again, batch)

    outcomes |= {path: error for path, error in conversions.items() if isinstance(error, SourceError)}
    bystanders = bystander_notes(batch.workspace.project, outcomes)
    outcomes = {path: outcome for path, outcome in outcomes.items() if path not in bystanders}

    needs = _needs(outcomes)
    modules: dict[Path, SupportDelivery] = {}
    for home in sorted({each.path for each in needs.values()}):
        users = {path: each for path, each in needs.items() if each.path == home}
        try:
            modules[home] = SupportDelivery(batch.workspace.project, home, users, target)
        except SourceError as error:
            outcomes |= {path: SourceError(path, f"was left as it is, because it needs {error}") for path in users}

    migrations = [outcome for outcome in outcomes.values() if isinstance(outcome, FileMigration)]
    made: list[SupportDelivery | FileMigration] = [*modules.values(), *migrations]
    notes = [*pin_notes(batch.found, target), *(note for done in migrations for note in done.notes)]
    converted = [each for each in conversions.values() if isinstance(each, Conversion)]
    notes += [*bystanders.values(), *(note for each in converted for note in each.notes)]
    notes += neighbour_notes(batch, conversions)
    if any(done.uses for done in migrations):
        notes += first_of_each(note for done in migrations for note in done.requirements)
    result = MigrateResult(
        target=target,
        source_versions=_source_versions(outcomes),
        files=tuple(files),
        findings=in_reading_order(
            [*(finding for done in made for finding in done.findings), *fluid_in_configs(batch.found.configs)]
        ),
        notes=in_reading_order(notes),
        uses=tuple(use for done in migrations for use in done.uses),
        errors=batch.errors(outcomes.values()),
        changes=tuple(filter(None, (done.change for done in made))),
    )
    return counted_from_before(result, (each.change for each in converted)), _needs(outcomes)


def _source_versions(outcomes: Mapping[Path, FileMigration | SourceError]) -> tuple[SourcePaddle, ...]:
    """Each version with the reason of its first file, which must have had something to migrate."""
    by_version: dict[str, dict[Path, str]] = defaultdict(dict)
    for path, done in outcomes.items():
        if isinstance(done, FileMigration) and done.source and (done.change or done.uses):
            by_version[done.source[0]][path] = done.source[1]
    found = (
        SourcePaddle(paddle=version, reason=next(iter(reasons.values())), files=tuple(reasons))
        for version, reasons in by_version.items()
    )
    return tuple(sorted(found, key=lambda each: -len(each.files)))


def _version_to_run(result: MigrateResult) -> str | None:
    """None for the usual one, which leaves the choice to the pin and to the beta's names."""
    return next((each.paddle for each in result.source_versions[:1] if each.paddle != REFERENCE), None)


def _pastes(files: Sequence[Path], batch: Batch, inline_helpers: bool) -> bool | None:
    """None for a file that stands alone. A package of one module does not, if it was named by its folder."""
    if inline_helpers or batch.content is not None:
        return True
    return None if len(files) == 1 and not (files[0].name == "__init__.py" and batch.found.folders) else False


def _needs(outcomes: Mapping[Path, FileMigration | SourceError]) -> dict[Path, SupportNeeds]:
    return {path: done.support for path, done in outcomes.items() if isinstance(done, FileMigration) and done.support}


def _check_arguments(target: str, write: bool, output: Path | None) -> None:
    if target not in TARGETS:
        raise UsageError(f'the target must be "2.6" or "3", not {target!r}')
    if write and output:
        raise UsageError("either write in place or name an output folder, not both")
    try:
        if output:
            check_destination(output)
    except SourceError as error:
        raise UsageError(str(error)) from error


def _write_to(output: Path, result: MigrateResult, paths: Sequence[Path]) -> MigrateResult:
    written, errors = write_copy(paths, result.changes, output)
    return replace(result, written=tuple(written), errors=(*result.errors, *errors))


def _write_support_first(result: MigrateResult, needs: Mapping[Path, SupportNeeds]) -> MigrateResult:
    """Without its support module a rewritten file would not even import, so its dependents wait for it."""
    homes = {each.path for each in needs.values()}
    modules = [change for change in result.changes if absolute(change.path) in homes]
    result = write_in_place(result, modules)
    failed = {absolute(change.path) for change in modules if change.path not in result.written}
    waiting = {path for path, each in needs.items() if each.path in failed}
    others = (change for change in result.changes if absolute(change.path) not in homes)
    return write_in_place(result, [change for change in others if change.path not in waiting])
