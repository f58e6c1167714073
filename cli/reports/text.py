"""Findings and diffs for a person to read."""

import unicodedata
from collections import defaultdict

from click import style

from ...api.results import FixResult, MigrateResult, Result
from ...codemods.findings import Finding, Step
from ...sources.errors import describe_place
from ..terminal import plural, printable

_WIDEST_LINE = 160
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def render_findings(result: Result) -> str:
    """What is left to do in full; what was repaired, and notes, on a line each."""
    brief = [f for f in result.findings if f.fixable] if isinstance(result, FixResult) else []
    full = [f for f in result.findings if not f.fixable] if isinstance(result, FixResult) else result.findings
    lines = [_headline(finding, "green") for finding in brief]
    if isinstance(result, MigrateResult):
        for note, others in group_notes(result.notes):
            repeats = f" (and at {plural(others, 'other place')})" if others else ""
            lines.append(f"{_place(note)}: {style('note', fg='cyan', bold=True)} {printable(note.message)}{repeats}")
    blocks = ["\n".join(lines), *(_in_full(finding) for finding in full)]
    return "\n\n".join(filter(None, blocks))


def group_notes(notes: tuple[Finding, ...]) -> list[tuple[Finding, int]]:
    """The first note with each message, and how many more there are. Every pin has to be edited, so each is kept."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for note in notes:
        groups[note.message if note.path.suffix == ".py" else (note.message, note.path)].append(note)
    return [(group[0], len(group) - 1) for group in groups.values()]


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
        return _shorten(before[::-1], 40)[::-1], _shorten(cause, 80), _shorten(after, 40)
    return before, cause, after


def _describe_step(step: Step) -> str:
    return printable(f"{describe_place(step.path, step.cell, step.line)}: {step.message}")


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def _width(text: str) -> int:
    """A Chinese character takes two columns of a terminal, and a combining accent none."""
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
