"""Results that other programs show beside the code: SARIF 2.1.0, and the annotations of GitHub Actions."""

import json
import os
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from ...api.results import FixResult, Result, RewriteResult
from ...codemods.findings import Finding, Step
from ...sources.errors import SourceError
from ...sources.paths import shortest
from ...verify.verdict import Verdict
from ..rule_texts import descriptions, summaries

Json = dict[str, Any]


def as_sarif(result: Result) -> str:
    levelled = list(_with_levels(result))
    rules = sorted({finding.rule for finding, _ in levelled})
    notifications = [
        {"level": "error", "message": {"text": error.cause}, "locations": [_location(error)]} for error in result.errors
    ]
    if isinstance(result, RewriteResult) and result.verdict:
        level = "error" if result.verdict.exit_code else "note"
        notifications.append({"level": level, "message": {"text": _verdict_line(result.verdict)}})
    run = {
        "tool": {"driver": {"name": "unfluid", "version": version("unfluid"), "rules": list(map(_sarif_rule, rules))}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": result.exit_code != 2, "toolExecutionNotifications": notifications}],
        "results": [_sarif_result(finding, level, rules.index(finding.rule)) for finding, level in levelled],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def as_github(result: Result) -> str:
    lines = []
    for finding, level in _with_levels(result):
        properties: Json = {"title": f"unfluid ({finding.rule})", "file": shortest(finding.path).as_posix()}
        if finding.cell is None:
            properties |= {"line": finding.line, "endLine": finding.end_line}
            if finding.line == finding.end_line:  # GitHub takes columns only within one line
                properties |= {"col": finding.column, "endColumn": finding.end_column}
        lines.append(_annotation("notice" if level == "note" else level, properties, _message(finding)))
    for error in result.errors:
        place = {"line": error.line} if error.line and error.cell is None else {}
        properties = {"title": "unfluid", "file": shortest(error.path).as_posix(), **place}
        lines.append(_annotation("error", properties, str(error)))
    if isinstance(result, RewriteResult) and result.verdict:
        level = "error" if result.verdict.exit_code else "notice"
        lines.append(_annotation(level, {"title": "unfluid"}, _verdict_line(result.verdict)))
    return "\n".join(lines)


def _with_levels(result: Result) -> Iterator[tuple[Finding, str]]:
    """Errors are what the exit code counts."""
    for finding in result.findings:
        yield finding, "note" if finding.fixable and isinstance(result, FixResult) else "error"
    yield from ((note, "note") for note in result.notes)


def _verdict_line(verdict: Verdict) -> str:
    return f"Verification: {verdict.outcome.value}. {verdict.summary}"


def _message(found: Finding | Step) -> str:
    """Both formats count lines in the file, which for a notebook is JSON, so the cell goes into the text."""
    return f"cell {found.cell}, line {found.line}: {found.message}" if found.cell else found.message


def _sarif_rule(name: str) -> Json:
    return {
        "id": name,
        "shortDescription": {"text": summaries().get(name, name)},
        "fullDescription": {"text": " ".join(descriptions().get(name, name).split())},
        "help": {"text": f"Run `unfluid explain {name}`."},
    }


def _sarif_result(finding: Finding, level: str, rule_index: int) -> Json:
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": level,
        "message": {"text": _message(finding)},
        "locations": [_location(finding)],
        "relatedLocations": [
            {"id": number, "message": {"text": _message(step)}, **_location(step)}
            for number, step in enumerate(finding.chain)
        ],
        "properties": {"fixable": finding.fixable},
    }


def _location(found: Finding | Step | SourceError) -> Json:
    path = shortest(found.path)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    region: Json = {"startLine": found.line if found.line and not found.cell else 1}
    if isinstance(found, Finding) and not found.cell:
        region |= {"startColumn": found.column, "endLine": found.end_line, "endColumn": found.end_column}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _annotation(level: str, properties: Json, message: str) -> str:
    def escaped(value: object, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in str(value))

    listed = ",".join(name + "=" + escaped(value, "%\r\n:,") for name, value in properties.items())
    return f"::{level} {listed}::" + escaped(message, "%\r\n")
