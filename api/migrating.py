"""Migrating a batch of files to Paddle 2.6 or 3."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.dialects.context import TARGETS
from ..codemods.migrations import SupportNeeds, Target
from ..sources.copying import check_destination, write_copy
from ..sources.errors import SourceError
from ..sources.paths import absolute, common_folder
from ..verify.options import VerifyOptions
from .batch import Batch, Paths, UsageError, check_version
from .delivering import may_write, verification_asked, write_in_place
from .drafting import draft_of
from .file_migration import Goal
from .python2_files import changes_of, convert_python2
from .results import MigrateResult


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
    plain: bool = False,
) -> MigrateResult:
    """Rewrite fluid code for modern Paddle. Files change only with `write`; `output` is a new folder for a copy.

    `verify` compares the original with the rewrite on real Paddle; then nothing is written unless they agree. The
    rewrite runs on `target`, whatever the options name. If the original's backward pass fails, it is repaired first.
    `inline_helpers` pastes helpers into each file that uses them, in place of one support module. `paddle` is the
    version that the code was written for; by default that of `verify`, of each file's pin, or else what the code shows.
    `modernize` also converts Python 2, and mends what a newer Python, NumPy and the like have removed. `plain`
    needs `verify`, and drops the helpers that the run can do without.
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
        plain=plain,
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
    plain: bool = False,
) -> MigrateResult:
    _check_arguments(target, write, output)
    if plain and not verification:
        raise UsageError("plain forms are chosen by a run, so they need verification")
    paddle = paddle or (verification.paddle if verification else None)
    check_version(paddle)
    ceiling = common_folder(batch.roots) if output else None  # A copy holds only what was named.
    goal = Goal(target, paddle, modernize, inline_helpers, ceiling)
    conversions = convert_python2(batch) if modernize else {}
    if converted := changes_of(conversions):
        batch = replace(batch, repairs=converted)
    draft = draft_of(batch, goal, conversions)
    if verification:
        from .proving import proved  # It may repair, and so loads libcst.

        draft = proved(draft, batch, goal, conversions, verification, plain=plain)
    result, needs, _ = draft
    if output and ceiling and may_write(result):
        homes = sorted({each.path for each in needs.values() if each.path.is_relative_to(ceiling)})
        return _write_to(output, result, [*batch.paths, *homes])
    if write and may_write(result):
        return _write_support_first(result, needs)
    return result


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
