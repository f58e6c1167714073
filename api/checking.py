"""Finding the backward faults of a batch of files."""

import difflib
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..analysis.dialects.dialect import dialects_to_check
from ..analysis.program.module import Module
from ..analysis.program.nearby_files import files_near
from ..analysis.program.project import Project
from ..codemods.findings import Finding
from ..codemods.repairs import RULES, Fault
from ..codemods.repairs.finding import Examination, examine, may_drive_training, weigh
from ..codemods.repairs.unsafe import without_consent
from ..sources.errors import SourceError, changed_meanwhile
from ..sources.glances import text_of
from ..sources.paths import absolute, shortest
from ..sources.pins import PinFinder
from ..sources.suppressions import Suppressions
from .batch import Batch, Paths, UsageError, as_names, check_version
from .locations import in_reading_order, place_finding
from .results import CheckResult
from .workers import map_files


def check(
    paths: Paths,
    *,
    paddle: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    exclude: Paths = (),
    jobs: int = 1,
) -> CheckResult:
    """List the backward faults in files and folders. No code is run, and nothing is written.

    `paddle` is the version that the code runs on; by default each file's nearest `paddlepaddle` pin, and without one
    the rules of every version apply. A file that cannot be processed is in the result's `errors`; an unknown rule or
    version raises ValueError.
    """
    return check_batch(Batch.of(paths, exclude, jobs), paddle, choose_rules(select, ignore))


def check_batch(batch: Batch, paddle: str | None, rules: frozenset[str]) -> CheckResult:
    survey = survey_faults(batch, paddle, rules)
    outcomes = map_files(_report_file, survey.faulty, batch).values()
    return CheckResult(
        files=tuple(batch.found.files),
        findings=in_reading_order(chain.from_iterable(outcome for outcome in outcomes if isinstance(outcome, list))),
        errors=batch.errors([*survey.errors, *outcomes]),
        notes=survey.notes,
        pinned=survey.pinned,
        faults_elsewhere=survey.elsewhere,
        unchecked=survey.unchecked,
    )


def choose_rules(select: Iterable[str], ignore: Iterable[str]) -> frozenset[str]:
    selected, ignored = as_names(select), as_names(ignore)
    for name in (*selected, *ignored):
        if name not in RULES:
            close = difflib.get_close_matches(name, RULES, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"the rules are {', '.join(RULES)}"
            raise UsageError(f"there is no rule {name!r}; {hint}")
    return frozenset(selected or RULES) - frozenset(ignored)


@dataclass(frozen=True)
class FileFaults:
    """The faults of one file, and a digest of the content that they were found in."""

    faults: list[Fault]
    digest: bytes

    def load(self, project: Project, path: Path) -> tuple[Module, list[Fault]]:
        """The file's module, and the faults that no comment suppresses."""
        module = project.module(path)
        module.source.check_cells()
        if _digest(module) != self.digest:
            raise changed_meanwhile(path)
        suppressed = Suppressions(module.text)
        return module, [f for f in self.faults if not suppressed.covers(f.finding.line, f.finding.rule)]


@dataclass(frozen=True)
class Survey:
    """What the analysis of a whole batch found. From `pinned` on, it is as in `CheckResult`."""

    faulty: dict[Path, FileFaults]
    errors: list[SourceError]
    pinned: tuple[tuple[str, Path], ...]
    elsewhere: tuple[Path, ...]
    unchecked: tuple[tuple[str, Path], ...]
    notes: tuple[Finding, ...] = ()


class _Analysis(NamedTuple):
    examination: Examination
    digest: bytes


def survey_faults(batch: Batch, paddle: str | None, rules: frozenset[str]) -> Survey:
    """Analyse every file. A fault may lie in another file than the one whose analysis shows it."""
    check_version(paddle)
    files, finder = batch.found.files, PinFinder()
    pins = {
        path: None if paddle else finder.deciding_pin(absolute(path).parent)
        for path in (*files, *_importers_left_out(batch))
    }
    versions = {path: pin.version if pin else paddle for path, pin in pins.items()}
    outcomes = map_files(_analyse_file, versions, batch)
    analysed = {path: outcome for path, outcome in outcomes.items() if isinstance(outcome, _Analysis)}
    named = {path: analysed[path] for path in files if path in analysed}
    asked = set(map(absolute, files))

    faults, notes = weigh([analysis.examination for analysis in analysed.values()])
    # What an importer shows counts only if the files that were asked for have a part in it.
    shown = {fault.place for analysis in named.values() for fault in analysis.examination.faults}
    by_file = _by_file(
        fault for fault in faults if fault.finding.rule in rules and (fault.place in shown or _touches(fault, asked))
    )
    noted = _by_file(note for note in notes if note.finding.rule in rules or note.finding.rule not in RULES)
    placed = map_files(_report_file, _in_named_files(noted, named), batch).values()
    return Survey(
        faulty=_in_named_files(by_file, named),
        errors=[outcome for outcome in (*map(outcomes.get, files), *placed) if isinstance(outcome, SourceError)],
        pinned=tuple(
            sorted({(pin.version, shortest(pin.path)) for pin in map(pins.get, files) if pin and pin.version})
        ),
        elsewhere=_faulty_elsewhere(by_file, asked),
        unchecked=tuple(
            (version, path) for path in files if (version := versions[path]) and not dialects_to_check(version)
        ),
        notes=in_reading_order(chain.from_iterable(outcome for outcome in placed if isinstance(outcome, list))),
    )


def _importers_left_out(batch: Batch) -> list[Path]:
    """The scripts nearby that may train the code of these files, as when a hook names only the files that changed."""
    project = Project(batch.roots)  # The batch's own would parse standard input, whose errors belong to its analysis.
    nearby = (
        file for root in set(project.roots) for file in chain(root.glob("*.py"), root.glob("*.ipynb"), files_near(root))
    )
    if all(map(project.covers, nearby)):
        return []  # Reading every file's imports is spared.
    models = [path for path in map(absolute, batch.found.files) if project.mentions(path, "fluid", "paddle", "layers")]
    dependents = project.import_graph.dependents(models) if models else []
    return [path for path in dependents if not project.covers(path) and may_drive_training(text_of(path))]


def _touches(fault: Fault, paths: set[Path]) -> bool:
    return absolute(fault.finding.path) in paths or any(absolute(step.path) in paths for step in fault.finding.chain)


def _by_file(faults: Iterable[Fault]) -> dict[Path, list[Fault]]:
    by_file: dict[Path, list[Fault]] = defaultdict(list)
    for fault in faults:
        by_file[absolute(fault.finding.path)].append(fault)
    return by_file


def _in_named_files(by_file: dict[Path, list[Fault]], named: dict[Path, _Analysis]) -> dict[Path, FileFaults]:
    return {
        path: FileFaults(by_file[absolute(path)], analysis.digest)
        for path, analysis in named.items()
        if absolute(path) in by_file
    }


def _faulty_elsewhere(by_file: dict[Path, list[Fault]], asked: set[Path]) -> tuple[Path, ...]:
    """The files whose faults are not reported. Some may show only under the name of a link that is imported."""

    def places(path: Path) -> set[tuple[str, int, int]]:
        return {(os.path.realpath(path), fault.finding.line, fault.finding.column) for fault in by_file[path]}

    reported = {place for path in by_file if path in asked for place in places(path)}
    return tuple(sorted(shortest(path) for path in by_file if places(path) - reported))


def _analyse_file(project: Project, path: Path, paddle: str | None) -> _Analysis:
    digest = _digest(project.module(path))
    return _Analysis(examine(project, absolute(path), paddle), digest)


def _report_file(project: Project, path: Path, found: FileFaults) -> list[Finding]:
    module, faults = found.load(project, path)
    return [place_finding(without_consent(fault.finding), module.source, path) for fault in faults]


def _digest(module: Module) -> bytes:
    return hashlib.sha256(module.source.data).digest()
