"""A migration of a batch in memory: each file, and then the support modules that they need."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..codemods import library
from ..codemods.migrations import SupportNeeds, SupportPlan, registry
from ..sources.errors import SourceError
from ..sources.limits import room_for_deep_trees
from ..sources.support_marks import is_support_module
from .batch import Batch
from .config_files import fluid_in_configs, temporaries_in_configs
from .earlier_changes import counted_from_before
from .file_migration import FileMigration, Goal, migrate_file
from .locations import in_reading_order
from .outside_code import pin_notes
from .plain_forms import PlacedGuard
from .processes import fewer_collections
from .python2_files import Conversion, Conversions, bystander_notes, neighbour_notes
from .requirements import first_of_each
from .results import MigrateResult, SourcePaddle
from .support_modules import SupportDelivery
from .workers import map_files


class Draft(NamedTuple):
    result: MigrateResult
    needs: dict[Path, SupportNeeds]
    guards: list[PlacedGuard]


def draft_of(batch: Batch, goal: Goal, conversions: Conversions) -> Draft:
    target = goal.target
    files = [path for path in batch.found.files if not is_support_module(path)]
    pastes = _pastes(files, batch, goal.inline_helpers)
    with fewer_collections(), room_for_deep_trees():
        plan = SupportPlan(batch.workspace.project, files, target, pastes=pastes, ceiling=goal.ceiling)
    registry()  # Loaded here, these are shared by forked workers.
    library.parts()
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
    findings = [*(finding for done in made for finding in done.findings), *fluid_in_configs(batch.found.configs)]
    if target == "3":
        findings += temporaries_in_configs(batch.found.configs, target)
    if any(done.uses for done in migrations):
        notes += first_of_each(note for done in migrations for note in done.requirements)
        notes += temporaries_in_configs(batch.found.configs, target) if target == "2.6" else ()
    result = MigrateResult(
        target=target,
        source_versions=_source_versions(outcomes),
        files=tuple(files),
        findings=in_reading_order(findings),
        notes=in_reading_order(notes),
        uses=tuple(use for done in migrations for use in done.uses),
        errors=batch.errors(outcomes.values()),
        changes=tuple(filter(None, (done.change for done in made))),
    )
    guards = [guard for done in migrations for guard in done.guards]
    return Draft(counted_from_before(result, (each.change for each in converted)), _needs(outcomes), guards)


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


def _pastes(files: Sequence[Path], batch: Batch, inline_helpers: bool) -> bool | None:
    """None for a file that stands alone."""
    if inline_helpers or batch.content is not None:
        return True
    return None if batch.lone_file(files) else False


def _needs(outcomes: Mapping[Path, FileMigration | SourceError]) -> dict[Path, SupportNeeds]:
    return {path: done.support for path, done in outcomes.items() if isinstance(done, FileMigration) and done.support}
