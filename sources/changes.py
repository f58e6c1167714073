"""A file's bytes before and after a rewrite."""

from dataclasses import dataclass, field
from pathlib import Path

from .diffs import file_diff, notebook_diff
from .source import is_notebook


@dataclass(frozen=True)
class Change:
    """The rewrite of one file. `before` is None for a file that unfluid creates."""

    path: Path
    before: bytes | None = field(repr=False)
    after: bytes = field(repr=False)

    def patch(self) -> bytes:
        """A unified diff in the file's own encoding, which `git apply` takes. A notebook's is by cell, to be read."""
        return self.diff().encode(errors="replace") if is_notebook(self.path) else self._patch(readable=False)

    def diff(self) -> str:
        """The same diff as text to read, with LF line ends."""
        if self.before is not None and is_notebook(self.path):
            return notebook_diff(self.path, self.before, self.after)
        return self._patch(readable=True).decode(errors="replace")

    def _patch(self, *, readable: bool) -> bytes:
        return file_diff(self.path, self.before, self.after, readable=readable)
