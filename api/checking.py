"""Finding the backward faults of a batch of files."""

import difflib
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ..analysis.program.module import Module
from ..analysis.program.project import Project
from ..codemods.findings import Finding
from ..codemods.repairs import RULES, Fault, find_faults, merge_faults
from ..codemods.repairs.unsafe import without_consent
from ..sources.errors import SourceError, changed_meanwhile
from ..sources.paths import absolute, shortest
from ..sources.pins import PinFinder
from ..sources.suppressions import Suppressions
from .batch import Batch, Paths, UsageError, as_names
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
        pinned=survey.pinned,
        faults_elsewhere=survey.elsewhere,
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
        if _digest(module) != self.digest:
            raise changed_meanwhile(path)
        suppressed = Suppressions(module.text)
        return module, [f for f in self.faults if not suppressed.covers(f.finding.line, f.finding.rule)]


@dataclass(frozen=True)
class Survey:
    """What the analysis of a whole batch found. `pinned` and `elsewhere` are as in `CheckResult`."""

    faulty: dict[Path, FileFaults]
    errors: list[SourceError]
    pinned: tuple[tuple[str, Path], ...]
    elsewhere: tuple[Path, ...]


def survey_faults(batch: Batch, paddle: str | None, rules: frozenset[str]) -> Survey:
    """Analyse every file. A fault may lie in another file than the one whose analysis shows it."""
    _check_version(paddle)
    finder = PinFinder()
    pins = {path: None if paddle else finder.deciding_pin(absolute(path).parent) for path in batch.found.files}
    versions = {path: pin.version if pin else paddle for path, pin in pins.items()}
    outcomes = map_files(_analyse_file, versions, batch)
    analysed = {path: outcome for path, outcome in outcomes.items() if isinstance(outcome, FileFaults)}

    by_file: dict[Path, list[Fault]] = defaultdict(list)
    for fault in merge_faults([fault for found in analysed.values() for fault in found.faults]):
        if fault.finding.rule in rules:
            by_file[absolute(fault.finding.path)].append(fault)
    return Survey(
        faulty={
            path: FileFaults(by_file[absolute(path)], found.digest)
            for path, found in analysed.items()
            if absolute(path) in by_file
        },
        errors=[outcome for outcome in outcomes.values() if isinstance(outcome, SourceError)],
        pinned=tuple(sorted({(pin.version, shortest(pin.path)) for pin in pins.values() if pin and pin.version})),
        elsewhere=_faulty_elsewhere(by_file, asked={absolute(path) for path in outcomes}),
    )


def _faulty_elsewhere(by_file: dict[Path, list[Fault]], asked: set[Path]) -> tuple[Path, ...]:
    """The files whose faults are not reported. Some may show only under the name of a link that is imported."""

    def places(path: Path) -> set[tuple[str, int, int]]:
        return {(os.path.realpath(path), fault.finding.line, fault.finding.column) for fault in by_file[path]}

    reported = {place for path in by_file if path in asked for place in places(path)}
    return tuple(sorted(shortest(path) for path in by_file if places(path) - reported))


def _check_version(paddle: str | None) -> None:
    try:
        if paddle is not None:
            Version(paddle)
    except InvalidVersion:
        raise UsageError(f"{paddle!r} is not a Paddle version; write it like 1.8.5") from None


def _analyse_file(project: Project, path: Path, paddle: str | None) -> FileFaults:
    digest = _digest(project.module(path))
    return FileFaults(find_faults(project, absolute(path), paddle), digest)


def _report_file(project: Project, path: Path, found: FileFaults) -> list[Finding]:
    module, faults = found.load(project, path)
    return [place_finding(without_consent(fault.finding), module.source, path) for fault in faults]


def _digest(module: Module) -> bytes:
    return hashlib.sha256(module.source.data).digest()
