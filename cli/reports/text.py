"""Findings and diffs for a person to read."""

import unicodedata
from collections.abc import Iterator

from click import style

from ...api.results import FixResult, Result
from ...codemods.findings import Finding, Step
from ...sources.errors import describe_place
from ..terminal import printable, shorten
from .note_groups import note_groups

_WIDEST_LINE = 160
_MOST_FILES_OF_A_NOTE = 12
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def render_findings(result: Result) -> str:
    """What is left to do in full; what was repaired, and notes, on a line each."""
    repaired, left = [], result.findings
    if isinstance(result, FixResult):
        repaired, left = [finding for finding in result.findings if finding.fixable], result.left
    lines = [_headline(finding, "green") for finding in repaired]
    lines += _note_lines(result.notes)
    blocks = ["\n".join(lines), *(_in_full(finding) for finding in left)]
    return "\n\n".join(filter(None, blocks))


def _note_lines(notes: tuple[Finding, ...]) -> Iterator[str]:
    for group in note_groups(notes):
        yield f"{_place(group.first)}: {style('note', fg='cyan', bold=True)} {printable(group.first.message)}"
        if group.others:
            yield f"    {printable(group.other_places(_MOST_FILES_OF_A_NOTE))}"


def render_diff(diff: str) -> str:
    lines = printable(diff).removesuffix("\n").split("\n")
    return "\n".join(
        style(line, bold=True) if line.startswith(("--- ", "+++ ")) else style(line, fg=_DIFF_COLOURS.get(line[:1]))
        for line in lines
    )


def _place(finding: Finding) -> str:
    return style(printable(describe_place(finding.path, finding.cell, finding.line, finding.column)), bold=True)


def _headline(finding: Finding, colour: str) -> str:
    return f"{_place(finding)}: {style(finding.rule, fg=colour, bold=True)} {printable(finding.message)}"


def _in_full(finding: Finding) -> str:
    number = str(finding.line)
    margin = " " * (len(number) + 3)
    before, cause, after = _split_at_cause(finding)
    lines = [
        _headline(finding, "red") + (style(" [fixable]", fg="cyan") if finding.fixable else ""),
        f"  {style(f'{number} |', fg='blue')} {before}{cause}{after}",
        f"{margin}{style('|', fg='blue')} {' ' * _width(before)}{style('^' * max(1, _width(cause)), fg='red')}",
    ]
    lines += [f"{margin}= {_describe_step(step)}" for step in finding.chain]
    if finding.error:
        lines.append(f"{margin}= Paddle would say: {printable(finding.error)}")
    return "\n".join(lines)


def _split_at_cause(finding: Finding) -> tuple[str, str, str]:
    text = printable(finding.source_line).rstrip()
    start = finding.column - 1
    end = finding.end_column - 1 if finding.end_line == finding.line else len(text)
    before, cause, after = (part.replace("\t", "    ") for part in (text[:start], text[start:end], text[end:]))
    if len(text) > _WIDEST_LINE:
        side = _WIDEST_LINE // 4
        return shorten(before[::-1], side)[::-1], shorten(cause, 2 * side), shorten(after, side)
    return before, cause, after


def _describe_step(step: Step) -> str:
    return printable(f"{describe_place(step.path, step.cell, step.line)}: {step.message}")


def _width(text: str) -> int:
    """A Chinese character takes two columns of a terminal, and a combining accent none."""
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text if not unicodedata.combining(c))
