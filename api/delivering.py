"""The last steps that `fix` and `migrate` share: verify the changes, then write them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..sources.changes import Change
from ..sources.errors import SourceError
from ..sources.paths import absolute
from ..sources.source import Source
from ..sources.writing import write_change
from ..verify.options import VerifyOptions
from ..verify.verdict import Outcome
from .batch import Batch
from .results import RewriteResult

R = TypeVar("R", bound=RewriteResult)


def change_of(source: Source, new_text: str, shown_as: Path) -> Change | None:
    after = source.encode(new_text)
    return None if after == source.data else Change(shown_as, source.data, after)


def verification_asked(verify: bool | VerifyOptions) -> VerifyOptions | None:
    if isinstance(verify, VerifyOptions):
        return verify
    return VerifyOptions() if verify else None


def with_default_entry(options: VerifyOptions, batch: Batch) -> VerifyOptions:
    """When there is one file, it is the thing to run, whether or not it was rewritten."""
    files = batch.found.files
    return replace(options, entry=str(files[0])) if options.entry is None and len(files) == 1 else options


def new_contents(changes: Iterable[Change]) -> dict[Path, bytes]:
    return {absolute(change.path): change.after for change in changes}


def may_write(result: RewriteResult) -> bool:
    return result.verdict is None or result.verdict.outcome is Outcome.PASSED


def write_in_place(result: R, changes: Iterable[Change]) -> R:
    """`result` after an attempt to write each of `changes`."""
    written, errors = list(result.written), list(result.errors)
    for change in changes:
        try:
            write_change(change)
            written.append(change.path)
        except SourceError as error:
            errors.append(error)
    return replace(result, written=tuple(written), errors=tuple(errors))
