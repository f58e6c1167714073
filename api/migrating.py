"""Migrating a batch of files to Paddle 2.6 or 3."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ..analysis.program.project import Project
from ..codemods.findings import Finding
from ..codemods.migrations import (
    Target,
    UseOutcome,
    migrate_module,
    registry,
    render_support_module,
    support_module_path,
)
from ..sources.changes import Change
from ..sources.copying import check_destination, write_copy
from ..sources.errors import SourceError
from ..sources.paths import absolute, shortest
from ..sources.source import Source, read_source
from ..sources.source_map import SourceMap
from ..sources.suppressions import Suppressions
from ..sources.syntax import check_compiles
from ..verify.options import VerifyOptions
from .batch import Batch, Paths, UsageError
from .delivering import change_of, may_write, verification_asked, with_default_entry, write_in_place
from .locations import in_reading_order, place_finding
from .outside_code import fluid_in_magics, notebook_pin_notes, pin_notes
from .results import MigrateResult, Use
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
) -> MigrateResult:
    """Rewrite fluid code for modern Paddle. Files change only with `write`; `output` is a new folder for a copy.

    `verify` compares the original with the rewrite on real Paddle; then nothing is written unless they agree. The
    rewrite runs on `target`, whatever the options name.
    """
    destination = None if output is None else Path(output)
    batch = Batch.of(paths, exclude, jobs)
    return migrate_batch(batch, target, verification_asked(verify), write=write, output=destination)


@dataclass(frozen=True)
class _FileMigration:
    change: Change | None
    findings: list[Finding]
    notes: list[Finding]
    uses: list[Use]
    support: frozenset[str]


def migrate_batch(
    batch: Batch, target: Target, verification: VerifyOptions | None, *, write: bool, output: Path | None
) -> MigrateResult:
    _check_arguments(target, write, output)
    support_path = absolute(support_module_path(batch.roots))
    files = [path for path in batch.found.files if absolute(path) != support_path]
    registry()  # Loaded here, forked workers share it.
    outcomes = map_files(_migrate_file, dict.fromkeys(files, (target, support_path)), batch)
    needs = {path: done.support for path, done in outcomes.items() if isinstance(done, _FileMigration) and done.support}
    try:
        support = _support_change(support_path, frozenset().union(*needs.values()))
    except SourceError as error:
        support = None
        outcomes |= {path: SourceError(path, f"was left as it is, because it needs {error}") for path in needs}

    migrations = [outcome for outcome in outcomes.values() if isinstance(outcome, _FileMigration)]
    notes = [*pin_notes(batch.found, target), *(note for done in migrations for note in done.notes)]
    result = MigrateResult(
        target=target,
        files=tuple(files),
        findings=in_reading_order(finding for done in migrations for finding in done.findings),
        notes=in_reading_order(notes),
        uses=tuple(use for done in migrations for use in done.uses),
        errors=batch.errors(outcomes.values()),
        changes=tuple(filter(None, [support, *(done.change for done in migrations)])),
    )
    if verification:
        options = replace(with_default_entry(verification, batch), target=target)
        result = replace(result, verdict=verify_migration(result.changes, options, batch.on_message))
    if output and may_write(result):
        return _write_to(output, result, batch)
    if write and may_write(result):
        return _write_support_first(result, support, dependents=needs.keys())
    return result


def _check_arguments(target: str, write: bool, output: Path | None) -> None:
    if target not in ("2.6", "3"):
        raise UsageError(f'the target must be "2.6" or "3", not {target!r}')
    if write and output:
        raise UsageError("either write in place or name an output folder, not both")
    try:
        if output:
            check_destination(output)
    except SourceError as error:
        raise UsageError(str(error)) from error


def _migrate_file(project: Project, path: Path, goal: tuple[Target, Path]) -> _FileMigration:
    target, support_path = goal
    module = project.module(path)
    source = module.source
    migration = migrate_module(module, target, support_path, Suppressions(module.text).covers)
    findings = [place_finding(finding, source, path) for finding in migration.findings]
    notes = [place_finding(note, source, path) for note in migration.notes]
    findings += fluid_in_magics(module, path)
    notes += notebook_pin_notes(module, path, target)
    del module  # So that a large tree can be freed before the result is compiled.
    project.make_room(len(migration.text))
    return _FileMigration(
        change=change_of(source, migration.text, path, migration.source_map),
        findings=findings,
        notes=notes,
        uses=[_placed_use(use, source, path) for use in migration.uses],
        support=migration.support,
    )


def _placed_use(use: UseOutcome, source: Source, path: Path) -> Use:
    cell, line = source.locate(use.line)
    return Use(
        path=path,
        cell=cell,
        line=line,
        column=use.column,
        api=use.api,
        rewritten=use.rewritten,
        through_helper=use.through_helper,
        message=use.message,
    )


def _support_change(path: Path, names: frozenset[str]) -> Change | None:
    if not names:
        return None
    if os.path.lexists(path):
        existing = read_source(path)
        text = render_support_module(names, existing.text)
        return change_of(existing, text, shortest(path), SourceMap.of_support_module(text))
    text = render_support_module(names, None)
    check_compiles(text, path)
    return Change(shortest(path), None, text.encode(), SourceMap.of_support_module(text))


def _write_to(output: Path, result: MigrateResult, batch: Batch) -> MigrateResult:
    written, errors = write_copy(batch.paths, result.changes, output)
    return replace(result, written=tuple(written), errors=(*result.errors, *errors))


def _write_support_first(result: MigrateResult, support: Change | None, dependents: Collection[Path]) -> MigrateResult:
    """Without its support module a rewritten file would not even import, so its dependents wait for it."""
    others = [change for change in result.changes if change is not support]
    if support:
        result = write_in_place(result, [support])
        if not result.written:
            others = [change for change in others if change.path not in dependents]
    return write_in_place(result, others)
