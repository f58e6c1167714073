"""A Jupyter notebook as one Python module, and a rewrite of that module as the notebook again."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from . import json_spans
from .errors import SourceError
from .limits import MAX_CODE_SIZE, MEBIBYTE
from .lines import normalize, restore_line_ends, split_lines
from .magics import PYTHON_CELL_MAGICS, Magic, mask_magics, unmask_magics
from .syntax import check_compiles, parse

_CELL_MAGIC = re.compile(r"\s*%%(\w*)[^\n]*\n")
_MARKER_LINES = 2


@dataclass(frozen=True)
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
    foreign_cells: tuple[tuple[int, str], ...]  # number and source of those that %%writefile or %%bash takes

    @property
    def text(self) -> str:
        # The blank line keeps the marker from passing for a comment on the cell's first statement.
        return "".join(f"{cell.marker}\n{cell.code}" for cell in self.cells) or "\n"

    def locate(self, line: int) -> tuple[Cell, int]:
        """The cell that holds a line of `text`, and the line's number in that cell."""
        cell = next((c for c in reversed(self.cells) if c.first_line - _MARKER_LINES <= line), self.cells[0])
        return cell, cell.own_line(max(1, line - cell.first_line + 1))

    def hidden_lines(self) -> Iterator[HiddenLine]:
        """What is in a code cell but not in `text`."""
        for cell in self.cells:
            for magic in cell.magics:
                yield HiddenLine(cell.number, cell.own_line(magic.line), magic.text.split("\n")[0], None)
        for number, source in self.foreign_cells:
            lines = enumerate(source.split("\n"), 1)
            yield from (HiddenLine(number, line, text, source.split()[0]) for line, text in lines)

    def rewrite(self, document: str, new_text: str) -> str:
        """The notebook's JSON with the cells of `new_text`. Only the `source` of changed cells differs."""
        changed = dict(self._changed_cells(new_text))
        pieces, position = [], 0
        cells = json_spans.member(document, 0, "cells")
        for number, span in enumerate(json_spans.elements(document, cells.start), 1):
            if number in changed:
                old = json_spans.member(document, span.start, "source")
                value = _in_same_style(document[old.start : old.end], changed[number], document.isascii())
                pieces += [document[position : old.start], value]
                position = old.end
        return "".join(pieces) + document[position:]

    def _changed_cells(self, new_text: str) -> Iterator[tuple[int, str]]:
        starts = [new_text.find(cell.marker) for cell in self.cells]
        if not starts or -1 in starts or starts != sorted(starts):
            raise SourceError(self.path, "the rewrite would lose the border between two cells")
        for cell, start, end in zip(self.cells, [0, *starts[1:]], [*starts[1:], len(new_text)], strict=True):
            code = _with_blank_edges_of(cell.code, new_text[start:end].replace(cell.marker, "", 1))
            if code.strip() == cell.code.strip():
                continue
            try:
                check_compiles(code, self.path, top_level_await=True)
                code = unmask_magics(code, cell.magics)
            except SourceError as error:
                cause = f"the rewritten cell would not compile: {error.cause}"
                raise SourceError(self.path, cause, cell=cell.number) from error
            except ValueError as error:
                raise SourceError(self.path, str(error), cell=cell.number) from error
            code = re.sub(r"(?m)^(?=.*\S)", cell.indent, code)
            yield cell.number, restore_line_ends(cell.source, cell.header + code)


def read_notebook(document: str, path: Path) -> Notebook:
    sources = code_cells(document, path)
    if sum(map(len, sources.values())) > MAX_CODE_SIZE:
        raise SourceError(path, f"holds more than {MAX_CODE_SIZE // MEBIBYTE} MiB of code, which is unfluid's limit")
    tag = "notebook cell"
    while any(tag in source for source in sources.values()):
        tag += "'"
    cells, foreign, lines_so_far = [], [], 0
    for number, source in sources.items():
        code = normalize(source)
        cell_magic = _CELL_MAGIC.match(code)
        if cell_magic and cell_magic[1] not in PYTHON_CELL_MAGICS:
            foreign.append((number, code))
        elif code.strip():
            header = cell_magic[0] if cell_magic else ""
            indent, code = _dedent(code[len(header) :])
            code, magics = mask_magics(code, f"{tag} {number}")
            first_line = lines_so_far + _MARKER_LINES + 1
            cells.append(Cell(number, source, header, indent, code, magics, f"# {tag} {number}\n", first_line))
            _check_syntax(cells[-1], path)
            lines_so_far += _MARKER_LINES + code.count("\n")
    return Notebook(path, tuple(cells), tuple(foreign))


def code_cells(document: str, path: Path) -> dict[int, str]:
    """The source of each code cell by its number; none if the notebook's language is not Python."""
    try:
        notebook = json.loads(document)
    except json.JSONDecodeError as error:
        raise SourceError(path, f"is not a notebook: invalid JSON ({error.msg})", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise SourceError(path, "is not a notebook: its JSON is nested too deeply or holds a huge number") from error
    if isinstance(notebook, dict) and "worksheets" in notebook and "cells" not in notebook:
        raise SourceError(path, "is in notebook format 3; open and save it in Jupyter to get format 4")
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise SourceError(path, 'is not a notebook: it has no "cells" list')
    if not _language(notebook).startswith(("python", "ipython")):
        return {}
    sources = {}
    for number, cell in enumerate(notebook["cells"], 1):
        if not isinstance(cell, dict) or cell.get("cell_type") not in ("code", "markdown", "raw"):
            raise SourceError(path, 'is not a notebook cell: its "cell_type" is not code, markdown or raw', cell=number)
        if cell["cell_type"] == "code":
            source = cell.get("source")
            lines: list[Any] = source if isinstance(source, list) else [source]
            if not all(isinstance(line, str) for line in lines):
                raise SourceError(path, 'is not a code cell: its "source" is not text', cell=number)
            sources[number] = "".join(lines)
    return sources


def _language(notebook: dict[str, Any]) -> str:
    for section, key in (("kernelspec", "language"), ("language_info", "name")):
        try:
            return str(notebook["metadata"][section][key] or "python").lower()
        except (KeyError, TypeError):
            continue
    return "python"


def _dedent(code: str) -> tuple[str, str]:
    lines = [line for line in code.split("\n") if line.strip()]
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip(" \t"))] if lines else ""
    if not indent or not all(line.startswith(indent) for line in lines):
        return "", code
    return indent, re.sub(rf"(?m)^{indent}(?=.*\S)", "", code)


def _check_syntax(cell: Cell, path: Path) -> None:
    try:
        parse(cell.code, path)
    except SourceError as error:
        raise SourceError(path, error.cause, error.line and cell.own_line(error.line), cell.number) from error


def _with_blank_edges_of(old: str, new: str) -> str:
    """Blank lines that set off new code in a module would be clutter at the top or bottom of a cell."""
    leading = len(old) - len(old.lstrip("\n"))
    trailing = len(old) - len(old.rstrip("\n"))
    return "\n" * leading + new.strip("\n") + "\n" * trailing


def _in_same_style(old_value: str, source: str, ascii_only: bool) -> str:
    """`source` as JSON, laid out and escaped like the string or list of lines that it replaces."""
    if old_value.startswith('"'):
        return json.dumps(source, ensure_ascii=ascii_only)
    spans = list(json_spans.elements(old_value, 0))
    spelling = {json.loads(old_value[start:end]): old_value[start:end] for start, end in spans}
    opening, closing = old_value[: spans[0].start], old_value[spans[-1].end :]
    separator = old_value[spans[0].end : spans[1].start] if len(spans) > 1 else "," + opening[1:]
    lines = [spelling.get(line) or json.dumps(line, ensure_ascii=ascii_only) for line in split_lines(source)]
    return opening + separator.join(lines) + closing if lines else "[]"
