"""From the codemods' findings, which count lines of a module's text, to places as the user sees them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..codemods.findings import Finding, Step
from ..sources.errors import SourceError
from ..sources.paths import absolute, shortest
from ..sources.source import Source, read_source


def place_finding(finding: Finding, source: Source, shown_as: Path) -> Finding:
    start, end = source.locate(finding.line), source.locate(finding.end_line)
    return replace(
        finding,
        path=shown_as,
        cell=start.cell,
        line=start.line,
        end_line=end.line if end.cell == start.cell else start.line,
        source_line=_text_of(source, finding.line),
        chain=tuple(_place_step(step, source, shown_as) for step in finding.chain),
    )


def in_reading_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda f: (f.path, f.cell or 0, f.line, f.column, f.rule, f.message)))


def _place_step(step: Step, source: Source, shown_as: Path) -> Step:
    if absolute(step.path) != absolute(source.path):
        shown_as = shortest(step.path)
        try:
            source = read_source(step.path)
        except SourceError:
            return replace(step, path=shown_as)
    cell, line = source.locate(step.line)
    return replace(step, path=shown_as, cell=cell, line=line, source_line=_text_of(source, step.line))


def _text_of(source: Source, line: int) -> str:
    return source.lines[line - 1] if line <= len(source.lines) else ""
