"""The Python 2 files of a migration: converted first under `modernize`, and otherwise told apart by what they touch."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..analysis.program.module import Module
from ..analysis.program.project import Project
from ..codemods.findings import Finding, finding_at
from ..codemods.modernizing import OUTDATED_RULE, mend_outdated, python2
from ..sources.changes import Change
from ..sources.errors import SourceError
from ..sources.paths import absolute
from ..sources.source import Source, read_source, source_from_bytes
from ..sources.source_map import SourceMap
from ..sources.suppressions import Suppressions
from ..sources.syntax import check_compiles
from ..sources.syntax_errors import is_python2
from ..verify.verdict import Verdict
from .batch import Batch
from .locations import place_finding
from .workers import map_files

_CONVERTED = "this was Python 2. `str` is no longer bytes and `round` goes to even, which no conversion allows for."
_DIVISION = "Python 2 rounded this down if both sides were integers. If they can be, write `//`."
_NEAR_DIVISION = f"this file is imported together with Python 2 code. {_DIVISION}"
_OUTDATED_ERRORS = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError")


class Conversion(NamedTuple):
    change: Change
    #: At their places in the converted file.
    notes: list[Finding]
    was_python2: bool


Conversions = Mapping[Path, Conversion | SourceError]


def convert_python2(batch: Batch, *, mends: bool = False) -> Conversions:
    """Nothing is written. Files with other faults are left out, and fail again when they are migrated.

    With `mends`, the outdated code of every file is mended too.
    """
    tasks = dict.fromkeys(batch.found.files, (batch.content, mends))
    outcomes = map_files(_convert_file, tasks, replace(batch, content=None, repairs=()))
    return {path: outcome for path, outcome in outcomes.items() if outcome is not None}


def changes_of(conversions: Conversions) -> tuple[Change, ...]:
    return tuple(each.change for each in conversions.values() if isinstance(each, Conversion))


def mends_to_try(batch: Batch, conversions: Conversions, verdict: Verdict) -> Conversions | None:
    """The conversions with the mends, if the original may have stopped for want of one.

    Even the runtime of the old Paddle has a Python 3 and recent libraries.
    """
    failure = verdict.runs[0].failure if verdict.runs else None
    if not failure or not failure.error.startswith(_OUTDATED_ERRORS):
        return None
    mended = convert_python2(batch, mends=True)
    if [each.after for each in changes_of(mended)] == [each.after for each in changes_of(conversions)]:
        return None
    batch.on_message("The original fails; mending its outdated code in memory")
    return mended


def _convert_file(project: Project, path: Path, task: tuple[bytes | None, bool]) -> Conversion | SourceError | None:
    content, mends = task
    try:
        source = read_source(path) if content is None else source_from_bytes(path, content)
    except SourceError:
        return None
    data = _in_python3(project, source)
    was_python2 = data is not None
    if mends:
        module = Module(source_from_bytes(absolute(path), data or source.data), project)
        if mended := mend_outdated(module, Suppressions(module.text).covers, for_old_paddle=True):
            data = module.source.encode(mended.text)
    if data is None:
        return None
    while True:  # A quotient that becomes an integer may be divided again.
        module = Project().add(source_from_bytes(absolute(path), data))
        text, doubts = python2.floor_divisions(module) if was_python2 else (module.text, [])
        if text == module.text:
            break
        data = module.source.encode(text)
    notes = [finding_at(module, node, OUTDATED_RULE, _DIVISION) for node in doubts]
    notes += [finding_at(module, first, OUTDATED_RULE, _CONVERTED) for first in module.tree.body[:1] if was_python2]
    change = Change(path, source.data, data, SourceMap.by_comparing(source.lines, module.source.lines))
    return Conversion(change, [place_finding(note, module.source, path) for note in notes], was_python2)


def neighbour_notes(batch: Batch, conversions: Conversions) -> list[Finding]:
    """About the files that ran on Python 2 with the converted ones, although their syntax suits Python 3 too."""
    old = {absolute(path) for path, each in conversions.items() if isinstance(each, Conversion) and each.was_python2}
    if not old:
        return []
    graph = batch.workspace.project.import_graph
    near = {*graph.dependents(sorted(old)), *graph.dependencies(sorted(old))} - old
    found = map_files(_division_notes, {path: None for path in batch.found.files if absolute(path) in near}, batch)
    return [note for notes in found.values() if isinstance(notes, list) for note in notes]


def _division_notes(project: Project, path: Path, _: None) -> list[Finding]:
    module = project.module(path)
    skip = Suppressions(module.text).covers
    notes = (finding_at(module, node, OUTDATED_RULE, _NEAR_DIVISION) for node in python2.doubtful_divisions(module))
    return [place_finding(note, module.source, path) for note in notes if not skip(note.line, note.rule)]


def _in_python3(project: Project, source: Source) -> bytes | None:
    """None unless it is Python 2."""
    path = absolute(source.path)
    if source.notebook:
        if not any(is_python2(error.cause) for error in source.notebook.unparsed):
            return None
        return source.with_cells_converted(lambda code: python2.convert(code, path, is_package_module=False))
    try:
        check_compiles(source.text, path)
    except SourceError as error:
        if is_python2(error.cause):
            return source.encode(
                python2.convert(source.text, path, is_package_module=_is_package_module(project, path))
            )
    return None


def _is_package_module(project: Project, path: Path) -> bool:
    """Whether it is reached from outside its folder, and is no script."""
    if not path.with_name("__init__.py").is_file() or project.mentions(path, "__main__"):
        return False
    return any(
        each.parent != path.parent or each.stem == "__init__" for each in project.import_graph.dependents([path])
    )


def bystander_notes(project: Project, outcomes: Mapping[Path, object]) -> dict[Path, Finding]:
    """For each Python 2 file that neither names Paddle, nor imports or is imported by a file that does."""
    notes = {}
    for path, error in outcomes.items():
        if isinstance(error, SourceError) and is_python2(error.cause) and path.is_file():
            graph, start = project.import_graph, [absolute(path)]
            related = [*graph.dependents(start), *graph.dependencies(start)]
            if not any(project.mentions(each, "import paddle", "from paddle", "fluid") for each in related):
                notes[path] = note_on(error, "It has nothing to do with Paddle, and is left as it is")
    return notes


def note_on(error: SourceError, outcome: str) -> Finding:
    line = error.line or 1
    return Finding(
        path=error.path,
        cell=error.cell,
        line=line,
        column=1,
        end_line=line,
        end_column=1,
        rule=OUTDATED_RULE,
        message=f"{error.cause}. {outcome}.",
        fixable=False,
    )
