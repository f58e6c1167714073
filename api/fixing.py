"""Repairing the backward faults of a batch of files."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..analysis.program.module import Module
from ..analysis.program.project import Project
from ..codemods.findings import Finding
from ..codemods.repairs import Fault, ObservedFault, observed_faults, render_repairs
from ..sources.changes import Change
from ..sources.errors import SourceError, changed_meanwhile
from ..sources.paths import absolute
from ..sources.suppressions import Suppressions
from ..verify.options import VerifyOptions
from ..verify.verdict import Suspect, Verdict
from .batch import Batch, Paths
from .checking import FileFaults, choose_rules, survey_faults
from .delivering import change_of, may_write, verification_asked, with_default_entry, write_in_place
from .locations import in_reading_order, place_finding
from .results import FixResult
from .verifying import verify_repair
from .workers import map_files

_MOST_RERUNS = 3


def fix(
    paths: Paths,
    *,
    write: bool = False,
    verify: bool | VerifyOptions = False,
    paddle: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    exclude: Paths = (),
    jobs: int = 1,
) -> FixResult:
    """Repair what `check` finds, staying on fluid. Files change only with `write`.

    `verify` runs the code on real Paddle before and after the repair; then nothing is written unless it passes.
    Faults that only the real graph shows are then repaired too.
    """
    batch = Batch.of(paths, exclude, jobs)
    return fix_batch(batch, paddle, choose_rules(select, ignore), verification_asked(verify), write=write)


@dataclass(frozen=True)
class _FileRepair:
    faults: list[Fault]
    change: Change | None
    findings: list[Finding]


def fix_batch(
    batch: Batch, paddle: str | None, rules: frozenset[str], verification: VerifyOptions | None, *, write: bool
) -> FixResult:
    paddle = paddle or (verification.paddle if verification else None)
    survey = survey_faults(batch, paddle, rules)
    outcomes = map_files(_repair_file, survey.faulty, batch)
    repairs = {path: outcome for path, outcome in outcomes.items() if isinstance(outcome, _FileRepair)}
    verdict = None
    if verification:
        options = replace(with_default_entry(verification, batch), paddle=paddle)
        verdict = _verify_and_repair_further(repairs, rules, options, batch)
    result = FixResult(
        files=tuple(batch.found.files),
        findings=in_reading_order(finding for repair in repairs.values() for finding in repair.findings),
        errors=batch.errors([*survey.errors, *outcomes.values()]),
        pinned=survey.pinned,
        faults_elsewhere=survey.elsewhere,
        changes=_changes(repairs),
        verdict=verdict,
    )
    return write_in_place(result, result.changes) if write and may_write(result) else result


def _verify_and_repair_further(
    repairs: dict[Path, _FileRepair], rules: frozenset[str], options: VerifyOptions, batch: Batch
) -> Verdict:
    """Run the repaired code, and add to `repairs` the faults that only its real graph shows. Nothing is written."""
    project = batch.workspace.project
    verdict = _verify(repairs, options, batch)
    for _ in range(_MOST_RERUNS):
        verified = _changes(repairs)
        for path, suspects in _suspects_by_file(verdict, rules, batch).items():
            with suppress(SourceError):  # The verdict still names the fault.
                repairs[path] = _with_suspects(project.module(path), path, repairs.get(path), suspects)
        if _changes(repairs) == verified:
            break
        batch.on_message("The real graph shows a fault that analysis missed; repairing it and running again")
        verdict = _verify(repairs, options, batch)
    return verdict


def _verify(repairs: dict[Path, _FileRepair], options: VerifyOptions, batch: Batch) -> Verdict:
    rules = {finding.rule for repair in repairs.values() for finding in repair.findings if finding.fixable}
    return verify_repair(_changes(repairs), rules, options, batch.on_message)


def _suspects_by_file(verdict: Verdict, rules: frozenset[str], batch: Batch) -> dict[Path, list[Suspect]]:
    """Those of the chosen rules, in the files that were asked for."""
    asked = {absolute(path): path for path in batch.found.files}
    suspects: dict[Path, list[Suspect]] = defaultdict(list)
    for suspect in verdict.suspects:
        if suspect.rule in rules and suspect.place and absolute(suspect.place.path) in asked:
            suspects[asked[absolute(suspect.place.path)]].append(suspect)
    return suspects


def _with_suspects(module: Module, path: Path, earlier: _FileRepair | None, suspects: list[Suspect]) -> _FileRepair:
    change = earlier.change if earlier else None
    if change and change.before != module.source.data:
        raise changed_meanwhile(path)
    faults = {fault.place: fault for fault in (earlier.faults if earlier else ())}
    suppressed = Suppressions(module.text)
    for suspect in suspects:
        for fault in observed_faults(module, _observed_fault(suspect), change.source_map if change else None):
            if not suppressed.covers(fault.finding.line, fault.finding.rule):
                faults.setdefault(fault.place, fault)
    return _repaired(module, path, list(faults.values()))


def _observed_fault(suspect: Suspect) -> ObservedFault:
    place, origin = suspect.place, suspect.origin
    assert place
    return ObservedFault(
        suspect.rule,
        suspect.op,
        suspect.argument,
        suspect.item,
        suspect.action,
        place.line,
        origin.line if origin and origin.path == place.path else None,
        suspect.dtype,
        suspect.parameter_fed,
    )


def _changes(repairs: dict[Path, _FileRepair]) -> tuple[Change, ...]:
    return tuple(repair.change for repair in repairs.values() if repair.change)


def _repair_file(project: Project, path: Path, found: FileFaults) -> _FileRepair:
    module, faults = found.load(project, path)
    return _repaired(module, path, faults)


def _repaired(module: Module, path: Path, faults: list[Fault]) -> _FileRepair:
    rendering = render_repairs(module, faults) if faults else None
    change = change_of(module.source, rendering.text, path, rendering.source_map) if rendering else None
    return _FileRepair(faults, change, [place_finding(fault.finding, module.source, path) for fault in faults])
