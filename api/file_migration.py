"""Migrating one file of a batch, with the files that its cells write if it is a notebook."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..analysis.program.module import Module
from ..analysis.program.project import Project
from ..analysis.values import forget_values
from ..codemods.findings import Finding
from ..codemods.migrations import Migration, SupportHome, SupportNeeds, Target, UseOutcome, migrate_module
from ..codemods.modernizing import mend_outdated, report_outdated
from ..sources.changes import Change
from ..sources.source import Source, source_from_bytes, written_by_cells
from ..sources.source_map import SourceMap
from ..sources.suppressions import Suppressions
from .delivering import change_of
from .locations import place_finding
from .outside_code import far_from_support, fluid_in_magics, notebook_pin_notes, unparsed_cells
from .plain_forms import PlacedGuard
from .requirements import requirement_notes
from .results import Use


class Goal(NamedTuple):
    target: Target
    paddle: str | None
    modernize: bool
    inline_helpers: bool
    ceiling: Path | None
    """The folder that support modules must stay inside."""
    needless: frozenset[PlacedGuard] = frozenset()


@dataclass(frozen=True)
class FileMigration:
    change: Change | None
    findings: list[Finding]
    notes: list[Finding]
    requirements: list[Finding]
    uses: list[Use]
    support: SupportNeeds | None
    source: tuple[str, str] | None
    """Its version, and the reason."""
    guards: list[PlacedGuard]


def migrate_file(project: Project, path: Path, task: tuple[Goal, SupportHome]) -> FileMigration:
    goal, home = task
    source = project.module(path).source
    done = _migrate(project, None, path, goal, home)
    for name in source.notebook.written_files if source.notebook else ():
        now = source_from_bytes(source.path, done.change.after) if done.change else source
        written = written_by_cells(now, name)
        # The notebook's support module can be imported only from beside it.
        is_beside = written.path.parent == home.path.parent and written.path.parent == source.path.parent
        its_home = SupportHome(home.path, pastes=home.pastes or not is_beside, wrapper_names=home.wrapper_names)
        more = _migrate(project, written, path, goal, its_home)
        if more.support and not is_beside:
            more = replace(more, findings=[*more.findings, far_from_support(written, path, home.path)])
        done = _joined(done, more, source)
    return done


def _migrate(project: Project, written: Source | None, path: Path, goal: Goal, home: SupportHome) -> FileMigration:
    target = goal.target
    module = Module(written, project) if written else project.module(path)
    source, skip = module.source, Suppressions(module.text).covers
    needless = {each.guard for each in goal.needless if each.path == path and not written}
    migration = migrate_module(module, target, home, skip, goal.paddle, needless)
    outdated, doubts = report_outdated(module, skip, mends=goal.modernize)
    findings, notes = unparsed_cells(module, path)
    findings += [place_finding(finding, source, path) for finding in (*migration.findings, *outdated)]
    notes += [place_finding(note, source, path) for note in (*migration.notes, *doubts)]
    findings += fluid_in_magics(module, path)
    notes += notebook_pin_notes(module, path, target)
    lacking = [note for note in requirement_notes(module, target) if not skip(note.line, note.rule)]
    if goal.modernize:
        migration = _modernized(module, migration)
    forget_values(module)
    del module  # So that a large tree can be freed before the result is compiled.
    project.make_room(len(migration.text))
    return FileMigration(
        change=change_of(source, migration.text, path, None if written else migration.source_map),
        findings=findings,
        notes=notes,
        requirements=[place_finding(note, source, path) for note in lacking],
        uses=[_placed_use(use, source, path) for use in migration.uses],
        support=migration.support,
        source=(migration.source.dialect.version, migration.source.reason) if migration.source else None,
        guards=[PlacedGuard(each.helper, path, each.line) for each in migration.guards],
    )


def _joined(first: FileMigration, second: FileMigration, notebook: Source) -> FileMigration:
    """The second rewrote cells that are no part of the notebook's text, so the source map is that of the first."""
    change, support = first.change, first.support or second.support
    if second.change:
        lines = change.source_map if change else SourceMap.by_comparing(notebook.lines, notebook.lines)
        change = replace(second.change, before=notebook.data, source_map=lines)
    if support and second.support:
        wrappers = {**support.wrappers, **second.support.wrappers}
        support = SupportNeeds(support.path, support.parts | second.support.parts, wrappers)
    return FileMigration(
        change=change,
        findings=first.findings + second.findings,
        notes=first.notes + second.notes,
        requirements=first.requirements + second.requirements,
        uses=first.uses + second.uses,
        support=support,
        source=first.source or second.source,
        guards=first.guards,
    )


def _modernized(module: Module, migration: Migration) -> Migration:
    """After the migration, so that a mend never stands in the way of a mapping."""
    if migration.text != module.text:
        module = Module(replace(module.source, text=migration.text), module.project)
    mended = mend_outdated(module, Suppressions(module.text).covers)
    if not mended:
        return migration
    both = migration.source_map.then(mended.source_map) if migration.source_map else mended.source_map
    return replace(migration, text=mended.text, source_map=both)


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
