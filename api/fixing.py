"""Repairing the backward faults of a batch of files."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..analysis.program.module import Module
from ..analysis.program.project import Project
from ..codemods.findings import Finding
from ..codemods.repairs import RULES, Fault, ObservedFault, observed_faults
from ..codemods.repairs.unsafe import needs_consent, without_consent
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
    unsafe_fixes: bool = False,
) -> FixResult:
    """Repair what `check` finds, staying on fluid. Files change only with `write`.

    `verify` runs the code on real Paddle before and after the repair; then nothing is written unless it passes.
    Faults that only the real graph shows are then repaired too. `unsafe_fixes` also makes the repairs that change
    what a running model learns.
    """
    batch = Batch.of(paths, exclude, jobs)
    rules, verification = choose_rules(select, ignore), verification_asked(verify)
    return fix_batch(batch, paddle, rules, verification, write=write, unsafe_fixes=unsafe_fixes)


@dataclass(frozen=True)
class FileRepair:
    faults: list[Fault]
    change: Change | None
    findings: list[Finding]


def fix_batch(
    batch: Batch,
    paddle: str | None,
    rules: frozenset[str],
    verification: VerifyOptions | None,
    *,
    write: bool,
    unsafe_fixes: bool = False,
) -> FixResult:
    paddle = paddle or (verification.paddle if verification else None)
    survey = survey_faults(batch, paddle, rules)
    outcomes = map_files(repair_file, {path: (found, unsafe_fixes) for path, found in survey.faulty.items()}, batch)
    repairs = {path: outcome for path, outcome in outcomes.items() if isinstance(outcome, FileRepair)}
    verdict = None
    if verification:
        options = replace(with_default_entry(verification, batch), paddle=paddle)
        verdict = _verify_and_repair_further(repairs, rules, options, batch, unsafe_fixes)
    result = FixResult(
        files=tuple(batch.found.files),
        findings=in_reading_order(finding for repair in repairs.values() for finding in repair.findings),
        errors=batch.errors([*survey.errors, *outcomes.values()]),
        notes=survey.notes,
        pinned=survey.pinned,
        faults_elsewhere=survey.elsewhere,
        unchecked=survey.unchecked,
        changes=_changes(repairs),
        verdict=verdict,
    )
    return write_in_place(result, result.changes) if write and may_write(result) else result


def _verify_and_repair_further(
    repairs: dict[Path, FileRepair], rules: frozenset[str], options: VerifyOptions, batch: Batch, unsafe_fixes: bool
) -> Verdict:
    """Run the repaired code, and add to `repairs` the faults that only its real graph shows. Nothing is written."""
    project = batch.workspace.project
    verdict = _verify(repairs, options, batch)
    for _ in range(_MOST_RERUNS):
        verified = _changes(repairs)
        for path, suspects in _suspects_by_file(verdict, rules, batch).items():
            with suppress(SourceError):  # The verdict still names the fault.
                repairs[path] = _with_suspects(project.module(path), path, repairs.get(path), suspects, unsafe_fixes)
        if _changes(repairs) == verified:
            break
        batch.on_message("The real graph shows a fault that analysis missed; repairing it and running again")
        verdict = _verify(repairs, options, batch)
    return verdict


def _verify(repairs: dict[Path, FileRepair], options: VerifyOptions, batch: Batch) -> Verdict:
    rules = {finding.rule for repair in repairs.values() for finding in repair.findings if finding.fixable}
    changes_learning = any(RULES[rule].is_unsafe for rule in rules)
    return verify_repair(_changes(repairs), rules, options, batch.on_message, changes_learning=changes_learning)


def _suspects_by_file(verdict: Verdict, rules: frozenset[str], batch: Batch) -> dict[Path, list[Suspect]]:
    """Those of the chosen rules, in the files that were asked for."""
    asked = {absolute(path): path for path in batch.found.files}
    suspects: dict[Path, list[Suspect]] = defaultdict(list)
    for suspect in verdict.suspects:
        if suspect.rule in rules and suspect.place and absolute(suspect.place.path) in asked:
            suspects[asked[absolute(suspect.place.path)]].append(suspect)
    return suspects


def _with_suspects(
    module: Module, path: Path, earlier: FileRepair | None, suspects: list[Suspect], unsafe_fixes: bool
) -> FileRepair:
    change = earlier.change if earlier else None
    if change and change.before != module.source.data:
        raise changed_meanwhile(path)
    faults = {fault.place: fault for fault in (earlier.faults if earlier else ())}
    suppressed = Suppressions(module.text)
    for suspect in suspects:
        for fault in observed_faults(module, _observed_fault(suspect), change.source_map if change else None):
            if not suppressed.covers(fault.finding.line, fault.finding.rule):
                faults.setdefault(fault.place, fault)
    return _repaired(module, path, list(faults.values()), unsafe_fixes)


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


def _changes(repairs: dict[Path, FileRepair]) -> tuple[Change, ...]:
    return tuple(repair.change for repair in repairs.values() if repair.change)


def repair_file(project: Project, path: Path, task: tuple[FileFaults, bool]) -> FileRepair:
    found, unsafe_fixes = task
    module, faults = found.load(project, path)
    return _repaired(module, path, faults, unsafe_fixes)


def _repaired(module: Module, path: Path, faults: list[Fault], unsafe_fixes: bool) -> FileRepair:
    from ..codemods.repairs.writing import render_repairs  # It imports libcst, which a run without faults never needs.

    # What is only withheld gets no TODO, which a later run with the flag would leave behind.
    written = [fault for fault in faults if unsafe_fixes or not needs_consent(fault.finding)]
    rendering = render_repairs(module, written) if written else None
    change = change_of(module.source, rendering.text, path, rendering.source_map) if rendering else None
    findings = (fault.finding if unsafe_fixes else without_consent(fault.finding) for fault in faults)
    return FileRepair(faults, change, [place_finding(finding, module.source, path) for finding in findings])
