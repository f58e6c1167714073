"""What a run must record and say when it covers only part of a project."""

import ast
from collections.abc import Iterator

from ....analysis.dialects.dialect import Dialect
from ....analysis.program.exports import (
    dependents_left_out,
    fluid_imports_left_out,
    fluid_names_taken,
    leaves_out_fluid_of_package,
)
from ....sources.partial_runs import PartialRun, partial_run_spans
from ....sources.paths import shortest
from ...editing.editor import Editor
from ...findings import Finding, finding_at
from .results import NOTE_RULE


def record_partial_run(editor: Editor, dialect: Dialect, *, has_leftovers: bool) -> Iterator[Finding]:
    """Leave what a later run needs to migrate the rest, or take it out once nothing is left."""
    module = editor.module
    imports_left_out = fluid_imports_left_out(module)
    for statement, path in imports_left_out.items():
        advice = f"{shortest(path)} still needs fluid and is no part of this run. Migrate it too."
        yield finding_at(module, statement, NOTE_RULE, advice)
    if not (editor.has_edits or module.partial_run):
        return
    importers = dependents_left_out(module)
    # What was rewritten hides the version from a later run, which takes a file with a TODO for 1.8.5's.
    hides_version = has_leftovers and (dialect.has_modern_names or not dialect.has_newer_dygraph)
    is_partial = bool(importers or imports_left_out or hides_version) or leaves_out_fluid_of_package(module)
    if module.partial_run and not is_partial:
        for span in partial_run_spans(module.text):
            editor.remove_lines(*span)
    elif is_partial and not module.partial_run:
        body = module.tree.body
        first = body[min(ast.get_docstring(module.tree) is not None, len(body) - 1)]
        for line in PartialRun(dialect.version, fluid_names_taken(module, by=importers)).comment_lines():
            editor.comment(first, line)
        if importers:
            others = f" and {len(importers) - 1} more" if len(importers) > 1 else ""
            advice = f"{shortest(importers[0])}{others} may rely on what fluid did in this file. Migrate them with it."
            yield finding_at(module, first, NOTE_RULE, advice)
