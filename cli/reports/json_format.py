"""`--format json`. Its keys are public, and most are the fields of the types in `unfluid.api`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...api.results import CheckResult, MigrateResult, Result, RewriteResult
from ...codemods.findings import Finding
from ...sources.errors import SourceError
from ...verify.verdict import Verdict
from ..terminal import with_real_names


def as_json(result: Result) -> str:
    document = _shared_keys(result.exit_code, result.findings, result.errors)
    document["files"] = len(result.files)
    document["notes"] = [asdict(note) for note in result.notes]
    if isinstance(result, CheckResult):
        document["pinned"] = [{"paddle": paddle, "path": path} for paddle, path in result.pinned]
        document["faults_elsewhere"] = result.faults_elsewhere
        document["unchecked"] = [{"paddle": paddle, "path": path} for paddle, path in result.unchecked]
    if isinstance(result, MigrateResult):
        document |= {
            "target": result.target,
            "source_versions": [asdict(each) for each in result.source_versions],
            "total": asdict(result.total),
            "by_api": {api: asdict(tally) for api, tally in result.by_api.items()},
            "by_file": {_name(path): asdict(tally) for path, tally in result.by_file.items()},
            "uses": [vars(use) for use in result.uses],
        }
    if isinstance(result, RewriteResult):
        written = set(result.written)
        document["changes"] = [
            {"path": c.path, "created": c.before is None, "written": c.path in written, "diff": c.diff()}
            for c in result.changes
        ]
        document["verdict"] = result.verdict.to_json() if result.verdict else None
    return json.dumps(document, indent=2, default=_name)


def verdict_as_json(verdict: Verdict, exit_code: int, errors: Sequence[SourceError]) -> str:
    document = _shared_keys(exit_code, (), errors) | {"verdict": verdict.to_json()}
    return json.dumps(document, indent=2, default=_name)


def _shared_keys(exit_code: int, findings: Sequence[Finding], errors: Sequence[SourceError]) -> dict[str, Any]:
    return {
        "version": version("unfluid"),
        "exit_code": exit_code,
        "findings": [asdict(finding) for finding in findings],
        "errors": [{"path": e.path, "cell": e.cell, "line": e.line, "message": e.cause} for e in errors],
    }


def _name(path: Path) -> str:
    return with_real_names(path.as_posix())
