"""Showing the result of a command."""

import sys
from dataclasses import replace
from pathlib import Path

from ...api.results import MigrateResult, Result, RewriteResult
from ...sources.errors import SourceError
from ...verify.verdict import Verdict
from ..terminal import err, out, out_bytes, print_error
from ..verdicts import render_verdict
from .annotations import as_github, as_sarif
from .delivery import Delivery
from .json_format import as_json, verdict_as_json
from .summary import summarize, usage_tables
from .text import render_diff, render_findings

__all__ = ["Delivery", "present", "present_verdict"]

_MACHINE_FORMATS = {"json": as_json, "sarif": as_sarif, "github": as_github}


def present(result: Result, output_format: str, delivery: Delivery | None = None) -> int:
    """Print the result, its errors and a summary. Returns the exit code."""
    delivery = delivery or Delivery()
    if delivery.report and isinstance(result, RewriteResult):
        result = _with_report(result, delivery.report)
    if output_format in _MACHINE_FORMATS:
        if text := _MACHINE_FORMATS[output_format](result):
            out(text)
    else:
        _print_text(result, delivery)
    for error in result.errors:
        print_error(str(error))
    err(summarize(result, delivery))
    return result.exit_code


def present_verdict(verdict: Verdict, output_format: str, report: Path | None) -> int:
    """Print what `verify` found. Returns the exit code."""
    errors = []
    if report:
        from ..html_report import write_verdict_report

        try:
            write_verdict_report(report, verdict)
        except SourceError as error:
            errors.append(error)
    exit_code = 2 if errors else verdict.exit_code
    out(verdict_as_json(verdict, exit_code, errors) if output_format == "json" else render_verdict(verdict))
    for failure in errors:
        print_error(str(failure))
    return exit_code


def _with_report(result: RewriteResult, report: Path) -> RewriteResult:
    """`result` after an attempt to write its page."""
    from ..html_report import write_rewrite_report

    try:
        write_rewrite_report(report, result)
    except SourceError as error:
        return replace(result, errors=(*result.errors, error))
    return result


def _print_text(result: Result, delivery: Delivery) -> None:
    if isinstance(result, RewriteResult) and delivery.write and delivery.stdin is not None:
        _print_code(result, delivery.stdin)
        return
    if isinstance(result, MigrateResult) and delivery.statistics:
        blocks = [usage_tables(result)]
    else:
        blocks = [render_findings(result)]
    gap = ""
    if isinstance(result, RewriteResult):
        if result.changes and not (result.written or delivery.statistics):
            _print_diffs(result)
            gap = "\n"
        if result.verdict:
            blocks.append(render_verdict(result.verdict))
    if any(blocks):
        out(gap + "\n\n".join(filter(None, blocks)))


def _print_diffs(result: RewriteResult) -> None:
    for change in result.changes:
        if sys.stdout.isatty():
            out(render_diff(change.diff()))
        else:
            out_bytes(change.patch())


def _print_code(result: RewriteResult, stdin: bytes) -> None:
    """Standard output holds the code alone. An editor replaces its buffer with it, so it is never left empty."""
    rewritten = [change.after for change in result.changes if change.path in result.files]
    out_bytes(rewritten[0] if rewritten else stdin)
    if findings := render_findings(result):
        err(findings)
