"""A Jupyter notebook as one Python module, and a rewrite of that module as the notebook again."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from .errors import SourceError
from .limits import MAX_CODE_SIZE, MEBIBYTE
from .lines import normalize, restore_line_ends
from .magics import PYTHON_CELL_MAGICS, Magic, mask_all, mask_magics, unmask_magics
from .notebook_json import code_cells, replace_sources
from .syntax import check_compiles, parse

_CELL_MAGIC = re.compile(r"\s*%%(\w*)[^\n]*\n")
_WRITES_PYTHON = re.compile(
    r"""\s*%%(?:writefile|file)(?:[ \t]+(?:-a|--append))?[ \t]+["']?(.*?\.py)["']?(?:[ \t]+-a)?[ \t]*\n"""
)
_MARKER_LINES = 2  # a cell's marker, and the blank line after it


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A cell that holds Python."""

    number: int  # from 1, counting cells of every type
    source: str  # as the notebook has it
    header: str  # a cell magic such as %%time, which has to stay the first line
    indent: str  # IPython accepts a cell that is indented as a whole
    code: str
    magics: tuple[Magic, ...]
    marker: str  # the comment that stands before `code` in the module
    first_line: int  # of `code` in the module
    error: SourceError | None = None  # why it does not parse; then all of it is masked, as one magic

    def own_line(self, line_in_code: int) -> int:
        return line_in_code + self.header.count("\n")


class HiddenLine(NamedTuple):
    cell: int
    line: int
    text: str
    cell_magic: str | None


@dataclass(frozen=True)
class Notebook:
    path: Path
    cells: tuple[Cell, ...]
    foreign_cells: tuple[tuple[int, str], ...]  # number and source of those that %%bash or the like takes
    written_files: tuple[str, ...] = ()  # the Python files that %%writefile makes

    @property
    def text(self) -> str:
        # The blank line keeps the marker from passing for a comment on the cell's first statement.
        return "".join(f"{cell.marker}\n{cell.code}" for cell in self.cells) or "\n"

    @property
    def unparsed(self) -> list[SourceError]:
        return [cell.error for cell in self.cells if cell.error]

    def locate(self, line: int) -> tuple[Cell, int]:
        """The cell that holds a line of `text`, and the line's number in that cell."""
        cells_begun = bisect_right(self.cells, line, key=lambda cell: cell.first_line - _MARKER_LINES)
        cell = self.cells[max(0, cells_begun - 1)]
        return cell, cell.own_line(max(1, line - cell.first_line + 1))

    def hidden_lines(self) -> Iterator[HiddenLine]:
        """What is in a code cell but not in `text`."""
        for cell in self.cells:
            if cell.header:  # %%timeit takes a statement on its own line
                yield HiddenLine(cell.number, cell.header.count("\n"), cell.header.split("\n")[-2], None)
            for magic in () if cell.error else cell.magics:
                yield HiddenLine(cell.number, cell.own_line(magic.line), magic.text.split("\n")[0], None)
        for number, source in self.foreign_cells:
            lines = enumerate(source.split("\n"), 1)
            yield from (HiddenLine(number, line, text, source.split()[0]) for line, text in lines)

    def rewrite(self, document: str, new_text: str) -> str:
        """The notebook's JSON with the cells of `new_text`. Only the `source` of changed cells differs."""
        return replace_sources(document, dict(self._changed_cells(new_text)))

    def converted(self, document: str, convert: Callable[[str], str]) -> str:
        """The notebook's JSON with `convert` applied to the Python of each cell. One that it refuses stays."""
        sources = {}
        for cell in self.cells:
            code, magics = mask_magics(unmask_magics(cell.code, cell.magics), cell.marker[2:-1])
            with suppress(SourceError):
                if (new := convert(code)) != code:
                    sources[cell.number] = self._new_source(replace(cell, magics=magics), new)
        return replace_sources(document, sources)

    def as_script(self) -> str:
        """`text` as Python can run it. Magics and shell commands do nothing, but a statement under `%time` runs."""
        # The compiler accepts a future import only at the top, and Python 3 needs none of those that fluid met.
        text = re.sub(r"(?m)^from __future__ import (?!annotations)[\w, ]+$", "pass", self.text)
        for cell in self.cells:
            for magic in () if cell.error else cell.magics:
                if timed := re.fullmatch(r"(.*?)%time[ \t]+(\S.*)", magic.text, re.DOTALL):
                    text = text.replace(magic.mask, timed[1] + timed[2])
        return text

    def _changed_cells(self, new_text: str) -> Iterator[tuple[int, str]]:
        starts = [new_text.find(cell.marker) for cell in self.cells]
        if not starts or -1 in starts or starts != sorted(starts):
            raise SourceError(self.path, "the rewrite would lose the border between two cells")
        for cell, start, end in zip(self.cells, [0, *starts[1:]], [*starts[1:], len(new_text)], strict=True):
            code = _with_blank_edges_of(cell.code, new_text[start:end].replace(cell.marker, "", 1))
            if code.strip() != cell.code.strip():
                yield cell.number, self._new_source(cell, code)

    def _new_source(self, cell: Cell, code: str) -> str:
        try:
            check_compiles(code, self.path, top_level_await=True)
            code = unmask_magics(code, cell.magics)
        except SourceError as error:
            cause = f"the rewritten cell would not compile: {error.cause}"
            raise SourceError(self.path, cause, cell=cell.number) from error
        except ValueError as error:
            raise SourceError(self.path, str(error), cell=cell.number) from error
        return restore_line_ends(cell.source, cell.header + re.sub(r"(?m)^(?=.*\S)", cell.indent, code))


def read_notebook(document: str, path: Path, written_file: str | None = None) -> Notebook:
    """With `written_file`, only the cells that write that file."""
    sources = code_cells(document, path)
    if sum(map(len, sources.values())) > MAX_CODE_SIZE:
        raise SourceError(path, f"holds more than {MAX_CODE_SIZE // MEBIBYTE} MiB of code, which is unfluid's limit")
    tag = "notebook cell"
    while any(tag in source for source in sources.values()):
        tag += "'"
    cells, foreign, lines_so_far = [], [], 0
    written: dict[str, None] = {}
    for number, source in sources.items():
        code = normalize(source)
        cell_magic = _CELL_MAGIC.match(code)
        name = writing[1] if (writing := _WRITES_PYTHON.match(code)) else None
        if name != written_file:
            written |= {name: None} if name and not written_file else {}
        elif cell_magic and not name and cell_magic[1] not in PYTHON_CELL_MAGICS:
            foreign.append((number, code))
        elif code.strip():
            header = cell_magic[0] if cell_magic else ""
            indent, body = _dedent(code.removeprefix(header))
            code, magics = mask_magics(body, f"{tag} {number}")
            if error := _syntax_error(code, path, number, header):
                code, magics = mask_all(body, f"{tag} {number}")
            cell = Cell(
                number=number,
                source=source,
                header=header,
                indent=indent,
                code=code,
                magics=magics,
                marker=f"# {tag} {number}\n",
                first_line=lines_so_far + _MARKER_LINES + 1,
                error=error,
            )
            cells.append(cell)
            lines_so_far += _MARKER_LINES + code.count("\n")
    return Notebook(path, tuple(cells), tuple(foreign), tuple(written))


def _dedent(code: str) -> tuple[str, str]:
    """The indent that all lines share with the first, and `code` without it."""
    lines = [line for line in code.split("\n") if line.strip()]
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip(" \t"))] if lines else ""
    if not indent or not all(line.startswith(indent) for line in lines):
        return "", code
    return indent, re.sub(rf"(?m)^{indent}(?=.*\S)", "", code)


def _syntax_error(code: str, path: Path, cell: int, header: str) -> SourceError | None:
    try:
        parse(code, path)
    except SourceError as error:
        return SourceError(path, error.cause, error.line and error.line + header.count("\n"), cell)
    return None


def _with_blank_edges_of(old: str, new: str) -> str:
    """Blank lines that set off new code in a module would be clutter at the top or bottom of a cell."""
    leading = len(old) - len(old.lstrip("\n"))
    trailing = len(old) - len(old.rstrip("\n"))
    return "\n" * leading + new.strip("\n") + "\n" * trailing
