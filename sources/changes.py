"""A file's bytes before and after a rewrite."""

from dataclasses import dataclass, field
from pathlib import Path

from .diffs import byte_diff, notebook_diff, text_diff
from .encoding import decode
from .source import is_notebook
from .source_map import SourceMap


@dataclass(frozen=True)
class Change:
    """The rewrite of one file. `before` is None for a file that unfluid creates."""

    path: Path
    before: bytes | None = field(repr=False)
    after: bytes = field(repr=False)
    #: Internal: where the new lines come from.
    source_map: SourceMap | None = field(default=None, repr=False, compare=False)

    def patch(self) -> bytes:
        """A unified diff in the file's own encoding, which `git apply` takes. A notebook's is by cell, to be read."""
        if is_notebook(self.path):
            return self.diff().encode(errors="replace")
        return byte_diff(self.path, self.before, self.after)

    def diff(self) -> str:
        """The same diff as text to read, with LF line ends."""
        after = decode(self.after, self.path).text
        if self.before is None:
            return text_diff(self.path, None, after)
        make_diff = notebook_diff if is_notebook(self.path) else text_diff
        return make_diff(self.path, decode(self.before, self.path).text, after)
