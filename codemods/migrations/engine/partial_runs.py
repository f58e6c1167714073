"""What a run must record and say when it covers only part of a project."""

import ast
from collections.abc import Iterator

from ....analysis.dialects.dialect import Dialect
from ....analysis.program.exports import dependents_left_out, fluid_imports_left_out, fluid_names_taken
from ....sources.partial_runs import PartialRun, partial_run_spans
from ....sources.paths import shortest
from ...editing.editor import Editor
from ...findings import Finding, finding_at
from .results import NOTE_RULE


def record_partial_run(editor: Editor, dialect: Dialect) -> Iterator[Finding]:
    """Leave what a later run needs to migrate this file's importers, or take it out once they are in the run."""
    module = editor.module
    for statement, path in fluid_imports_left_out(module).items():
        advice = f"{shortest(path)} still needs fluid and is no part of this run. Migrate it too."
        yield finding_at(module, statement, NOTE_RULE, advice)
    if module.partial_run and not dependents_left_out(module):
        for span in partial_run_spans(module.text):
            editor.remove_lines(*span)
    elif editor.has_edits and not module.partial_run and (left_out := dependents_left_out(module)):
        record = PartialRun(dialect.version, fluid_names_taken(module, by=left_out))
        body = module.tree.body
        first = body[min(ast.get_docstring(module.tree) is not None, len(body) - 1)]
        for line in record.comment_lines():
            editor.comment(first, line)
        others = f" and {len(left_out) - 1} more" if len(left_out) > 1 else ""
        advice = f"{shortest(left_out[0])}{others} may rely on what fluid did in this file. Migrate them with it."
        yield finding_at(module, first, NOTE_RULE, advice)
