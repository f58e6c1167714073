"""The last steps that `fix` and `migrate` share: verify the changes, then write them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..sources.changes import Change
from ..sources.errors import SourceError
from ..sources.installations import forget_bytecode, record_new_file
from ..sources.notebook import Notebook
from ..sources.source import Source, source_from_bytes
from ..sources.source_map import SourceMap
from ..sources.writing import write_change
from ..verify.options import VerifyOptions
from ..verify.verdict import Outcome
from .batch import Batch
from .results import RewriteResult

R = TypeVar("R", bound=RewriteResult)


def change_of(source: Source, new_text: str, shown_as: Path, source_map: SourceMap | None = None) -> Change | None:
    after = source.encode(new_text)
    if after == source.data:
        return None
    if source_map and source.notebook:
        source_map = source_map.renumbered(_lines_as_saved(source.notebook, new_text, after))
    return Change(shown_as, source.data, after, source_map)


def _lines_as_saved(old: Notebook, new_text: str, saved: bytes) -> Iterator[int | None]:
    """For each line of the notebook as it is read again, its number in `new_text`.

    Saving changes the blank lines at a cell's edges, drops a cell that has become empty, and moves code that stood
    above the first cell's marker into that cell. The lines of code stay in their order.
    """
    lines = new_text.split("\n")
    markers = {cell.marker.rstrip("\n") for cell in old.cells}
    marked = {line: number for number, line in enumerate(lines, 1) if line in markers}
    code = (number for number, line in enumerate(lines, 1) if line.strip() and line not in markers)
    last = 0
    for line in source_from_bytes(old.path, saved).lines:
        if line in marked:
            yield marked[line]
            last = marked[line] if last else 0
        elif line.strip():
            last = next(code, 0)
            yield last or None
        elif last and last < len(lines) and not lines[last].strip():
            last += 1
            yield last
        else:
            yield None


def verification_asked(verify: bool | VerifyOptions) -> VerifyOptions | None:
    if isinstance(verify, VerifyOptions):
        return verify
    return VerifyOptions() if verify else None


def with_default_entry(options: VerifyOptions, batch: Batch) -> VerifyOptions:
    """When there is one file, it is the thing to run, whether or not it was rewritten. A library is imported."""
    from ..verify.running.libraries import library_among

    if options.entry is not None:
        return options
    files = batch.found.files
    if file := batch.lone_file(files):
        return replace(options, entry=str(file))
    return replace(options, modules=tuple(library_among(files, [path for path in batch.paths if path.is_dir()])))


def may_write(result: RewriteResult) -> bool:
    return result.verdict is None or result.verdict.outcome is Outcome.PASSED


def write_in_place(result: R, changes: Iterable[Change]) -> R:
    """`result` after an attempt to write each of `changes`."""
    written, errors = list(result.written), list(result.errors)
    for change in changes:
        try:
            write_change(change)
            written.append(change.path)
            forget_bytecode(change.path)
            record_new_file(change)
        except SourceError as error:
            errors.append(error)
    return replace(result, written=tuple(written), errors=tuple(errors))
