"""A file as the Python text that analysis and codemods work on, and new text as that file's bytes."""

import re
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .encoding import declared_encoding, decode
from .errors import SourceError, os_failure
from .limits import MAX_CODE_SIZE, MAX_NOTEBOOK_SIZE, MEBIBYTE
from .lines import normalize, restore_line_ends, split_lines
from .notebook import Notebook, read_notebook
from .syntax import check_compiles


class Position(NamedTuple):
    """A line as its author sees it. In a notebook, `line` counts from the top of the cell."""

    cell: int | None
    line: int


@dataclass(frozen=True)
class Source:
    """`text` is plain Python with LF line ends and a final newline, whatever the file holds."""

    path: Path
    text: str
    data: bytes = field(default=b"", repr=False)
    encoding: str = "utf-8"
    notebook: Notebook | None = field(default=None, repr=False)

    @property
    def is_notebook(self) -> bool:
        return is_notebook(self.path)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def locate(self, line: int) -> Position:
        """Where a line of `text` is in the file."""
        if not self.notebook or not self.notebook.cells:
            return Position(None, line)
        cell, own_line = self.notebook.locate(line)
        return Position(cell.number, own_line)

    def encode(self, new_text: str) -> bytes:
        """The file with `new_text` in place of `text`, and all else as it was. Raises unless the result compiles."""
        if new_text == self.text:
            return self.data
        original = self.data.decode(self.encoding) if self.data else self.text
        if self.notebook:
            new = self.notebook.rewrite(original, new_text)
        else:
            self._check_rewrite(new_text)
            new = restore_line_ends(original, new_text)
        return self._encoded(original, new)

    def with_cells_converted(self, convert: Callable[[str], str]) -> bytes:
        assert self.notebook
        original = self.data.decode(self.encoding)
        return self._encoded(original, self.notebook.converted(original, convert))

    def check_cells(self) -> None:
        """Raises if a cell of a notebook does not parse. `text` leaves such a cell out."""
        if self.notebook and self.notebook.unparsed:
            raise self.notebook.unparsed[0]

    def _encoded(self, original: str, new: str) -> bytes:
        try:
            return new.encode(self.encoding) if original.encode(self.encoding) == self.data else self._by_line(new)
        except UnicodeEncodeError as error:
            cause = (
                f"the rewrite needs {error.object[error.start]!r}, which {self.encoding} lacks; save the file as UTF-8"
            )
            raise SourceError(self.path, cause) from error

    def as_script(self) -> bytes:
        """Bytes that Python runs as this code, with the line numbers of `text`."""
        if self.notebook:
            return _as_utf8_script(self.notebook.as_script())
        if self.data and declared_encoding(self.data, self.path) == self.encoding:
            return self.data
        return _as_utf8_script(self.text)

    def _by_line(self, new: str) -> bytes:
        """For a codec that has two codes for some characters, as cp932 does: a kept line keeps its own."""
        saved = {line.decode(self.encoding): line for line in self.data.splitlines(keepends=True)}
        return b"".join(saved.get(line) or line.encode(self.encoding) for line in split_lines(new))

    def _check_rewrite(self, new_text: str) -> None:
        try:
            check_compiles(new_text, self.path)
        except SourceError as error:
            check_compiles(self.text, self.path)  # a fault that the file already had is reported at its own line
            cause = f"the rewrite would not compile ({error.cause}, at its line {error.line}); this is a bug in unfluid"
            raise SourceError(self.path, cause) from error


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def written_by_cells(notebook: Source, name: str) -> Source:
    """One of a notebook's `written_files`, as the module that it will be. Encoding it gives the whole notebook."""
    cells = read_notebook(notebook.data.decode(notebook.encoding), notebook.path, name)
    return Source(notebook.path.parent / name, cells.text, notebook.data, notebook.encoding, cells)


def _as_utf8_script(text: str) -> bytes:
    """A coding line, which can only be the first or second line, is made to say UTF-8."""
    lines = text.split("\n")
    lines[:2] = [re.sub(r"^(\s*#.*?coding[:=]\s*)[-\w.]+", r"\1utf-8", line) for line in lines[:2]]
    return "\n".join(lines).encode()


def _size_limit(path: Path) -> int:
    return MAX_NOTEBOOK_SIZE if is_notebook(path) else MAX_CODE_SIZE


def read_source(path: Path) -> Source:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise SourceError(path, "is not a regular file")
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size, _size_limit(path)) + 1)
    except OSError as error:
        raise os_failure(path, "read", error) from error
    return source_from_bytes(path, data)


def source_from_bytes(path: Path, data: bytes) -> Source:
    """The source that a file at `path` would be if it held `data`."""
    if len(data) > _size_limit(path):
        limit = _size_limit(path) // MEBIBYTE
        advice = "clear its outputs" if is_notebook(path) else "split it"
        raise SourceError(path, f"is larger than {limit} MiB, which is unfluid's limit; {advice} or exclude it")
    text, encoding = decode(data, path)
    if is_notebook(path):
        notebook = read_notebook(text, path)
        return Source(path, notebook.text, data, encoding, notebook)
    return Source(path, normalize(text), data, encoding)
