"""Migrates real packages, imports all their modules, and verifies a driver for each job on both targets.

ROWS limit the run to a project, such as `parl`, a job, such as `parl:DQN`, or the imports, as `parl:imports`.
The other rows of the table show the results that earlier runs kept.
"""

import contextlib
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click
from project_list import IMPORTS, PROJECTS, Project
from project_results import Cell, Results, label
from project_trees import equip, report, unpack

from unfluid.api import Outcome, VerifyOptions, migrate, verify
from unfluid.verify.runtimes import ensure_runtime
from unfluid.verify.runtimes.releases import TARGETS

CACHE = Path(tempfile.gettempdir(), "unfluid-benchmark")
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@dataclass(frozen=True)
class Migrated:
    original: Path
    tree: Path
    options: VerifyOptions


def migrate_copy(project: Project, original: Path, target: str, cache: Path) -> Migrated:
    tree = Path(shutil.copytree(original, original.with_name(target)))
    result = migrate(tree, target=target, paddle=project.paddle, modernize=True, write=True)
    for error in result.errors:
        report(f"{project.name} for {target}: {error}")
    equip(project, tree, TARGETS[target], cache)
    options = VerifyOptions(paddle=project.paddle, target=target, requirements=(project.requirements,))
    if project.plain_original:
        options = replace(options, python=ensure_runtime(project.paddle, progress=report).python)
    return Migrated(original, tree, options)


def import_everything(migrated: Migrated, packages: list[Path]) -> Cell:
    """Counts the wheel's files itself, so that a module that verification passes over cannot count as imported."""
    total = apart = 0
    causes = []
    for package in packages:
        files = [path for path in package.rglob("*.py") if path.stem != "__main__"]
        verdict = verify(migrated.tree / package.name, against=package, options=migrated.options)
        tried = re.search(r"of ([\d,]+) module", verdict.runs[0].summary) if verdict.runs else None
        if not tried or int(tried[1].replace(",", "")) != len(files):
            return Cell("not all tried", False, f"{package.name} has {len(files)} modules, and {verdict.summary}")
        total += len(files)
        apart += sum(each.original is not None for each in verdict.unimported)
        causes += [f"{each.module}: {each.failure.error}" for each in verdict.unimported if each.original is None]
    text = f"{total - apart - len(causes)} of {total - apart}" + (f" ({apart} apart)" if apart else "")
    return Cell(text, apart < total and not causes, "\n  ".join(causes[:10]))


def run_job(migrated: Migrated, command: str) -> Cell:
    script, *arguments = shlex.split(command)
    options = replace(migrated.options, arguments=tuple(arguments))
    verdict = verify(migrated.tree / script, against=migrated.original / script, options=options)
    if verdict.outcome is not Outcome.PASSED:
        return Cell(verdict.outcome.value, False, verdict.summary)
    if verdict.rehearsal is None or verdict.rehearsal.ended_early:
        return Cell("not to the end", False, verdict.summary)
    return Cell("passed", True)


def chosen_rows(project: Project, wanted: tuple[str, ...]) -> list[str]:
    return [row for row in project.rows if not wanted or project.name in wanted or f"{project.name}:{row}" in wanted]


def measure_project(
    project: Project, rows_by_target: dict[str, list[str]], work: Path, cache: Path
) -> Iterator[tuple[str, str, Cell]]:
    original = work / project.name / "original"
    packages = unpack(project, original, cache)
    copies = {target: migrate_copy(project, original, target, cache) for target in rows_by_target}
    if not project.plain_original:
        equip(project, original, project.paddle, cache)
    for target, copy in copies.items():
        for row in rows_by_target[target]:
            yield row, target, import_everything(copy, packages) if row == IMPORTS else run_job(copy, project.jobs[row])


def check_rows(_context: click.Context, _parameter: click.Parameter, rows: tuple[str, ...]) -> tuple[str, ...]:
    for row in rows:
        if not any(chosen_rows(project, (row,)) for project in PROJECTS):
            known = (f"{project.name}: {', '.join(project.rows)}" for project in PROJECTS)
            raise click.BadParameter("\n  ".join([f"there is no {row}. The rows are:", *known]))
    return rows


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, callback=check_rows)
@click.option("--target", "targets", type=click.Choice(list(TARGETS)), multiple=True, default=list(TARGETS))
@click.option("--resume", is_flag=True, help="Measure only the rows that have not passed yet.")
@click.option("--show", is_flag=True, help="Measure nothing, and print the kept results.")
@click.option("--keep", type=FOLDER, help="Leave the trees in this new folder.")
@click.option("--cache", type=FOLDER, default=CACHE, help="Where the wheels and the results are kept.")
def main(
    rows: tuple[str, ...], targets: tuple[str, ...], resume: bool, show: bool, keep: Path | None, cache: Path
) -> None:
    if keep and keep.exists():
        raise click.BadParameter(f"{keep} exists already", param_hint="--keep")
    os.environ["OMP_NUM_THREADS"] = "1"
    results = Results(cache / "projects.json")

    def due(project: Project, target: str) -> list[str]:
        chosen = [] if show else chosen_rows(project, rows)
        return [row for row in chosen if not (resume and results.has_passed(project.name, row, target))]

    with contextlib.nullcontext(keep) if keep else tempfile.TemporaryDirectory() as work:
        for project in PROJECTS:
            if rows_by_target := {target: due(project, target) for target in targets if due(project, target)}:
                for row, target, cell in measure_project(project, rows_by_target, Path(work), cache):
                    results.record(project.name, row, target, cell)
                    report(f"{label(project.name, row, target)}: {cell.text}")
    results.print_table(targets)
    report(f"This took {sum(os.times()[:4]) / 60:.1f} CPU minutes.")
    asked = [(each.name, row, target) for each in PROJECTS for row in chosen_rows(each, rows) for target in targets]
    sys.exit(0 if all(results.has_passed(*cell) for cell in asked) else 1)


if __name__ == "__main__":
    main()
