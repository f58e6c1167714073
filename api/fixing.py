"""Repairing the backward faults of a batch of files."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ..analysis.project import Project
from ..codemods.repairs import apply_repairs
from ..sources.changes import Change
from ..verify.options import VerifyOptions
from .batch import Batch, Paths
from .checking import FileFaults, choose_rules, survey_faults
from .delivering import change_of, may_write, new_contents, verification_asked, with_default_entry, write_in_place
from .placing import in_reading_order, place_finding
from .results import Finding, FixResult
from .verifying import Repaired, verify_repair
from .workers import map_files


def fix(
    paths: Paths,
    *,
    write: bool = False,
    verify: bool | VerifyOptions = False,
    paddle: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    exclude: Iterable[str] = (),
    jobs: int = 1,
) -> FixResult:
    """Repair what `check` finds, staying on fluid. Files change only with `write`.

    `verify` runs the code on real Paddle before and after the repair; then nothing is written unless it passes.
    """
    batch = Batch.of(paths, exclude, jobs)
    return fix_batch(batch, paddle, choose_rules(select, ignore), verification_asked(verify), write=write)


@dataclass(frozen=True)
class _FileRepair:
    change: Change | None
    findings: list[Finding]
    repaired: list[Repaired]


def fix_batch(
    batch: Batch, paddle: str | None, rules: frozenset[str], verification: VerifyOptions | None, *, write: bool
) -> FixResult:
    paddle = paddle or (verification.paddle if verification else None)
    survey = survey_faults(batch, paddle, rules)
    outcomes = map_files(_repair_file, survey.faulty, batch).values()
    repairs = [outcome for outcome in outcomes if isinstance(outcome, _FileRepair)]
    result = FixResult(
        files=tuple(batch.found.files),
        findings=in_reading_order([finding for repair in repairs for finding in repair.findings]),
        errors=batch.errors([*survey.errors, *outcomes]),
        pinned=survey.pinned,
        faults_elsewhere=survey.elsewhere,
        changes=tuple(repair.change for repair in repairs if repair.change),
    )
    if verification:
        options = replace(with_default_entry(verification, batch), paddle=paddle)
        result = _verified(result, [place for repair in repairs for place in repair.repaired], options, batch)
    return write_in_place(result, result.changes) if write and may_write(result) else result


def _verified(result: FixResult, repaired: list[Repaired], options: VerifyOptions, batch: Batch) -> FixResult:
    """`result` with its verdict. All changes are still in memory here."""
    verdict = verify_repair(new_contents(result.changes), options, options.paddle, batch.say, findings=repaired)
    return replace(result, verdict=verdict)


def _repair_file(project: Project, path: Path, found: FileFaults) -> _FileRepair:
    module, faults = found.load(project, path)
    fixable = [fault for fault in faults if fault.finding.fixable]
    return _FileRepair(
        change_of(module.source, apply_repairs(module, faults), path) if faults else None,
        [place_finding(fault.finding, module.source, path) for fault in faults],
        [Repaired(fault.finding.rule, module.path, fault.finding.line) for fault in fixable],
    )
