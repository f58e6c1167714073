"""What a migration must point out outside Python code: pins of old Paddle, and fluid in a notebook's magics."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..analysis.program.module import Module
from ..codemods.findings import Finding
from ..codemods.migrations import MANUAL_RULE, NOTE_RULE
from ..sources.discovery import Discovery
from ..sources.notebook import HiddenLine
from ..sources.paths import absolute, shortest
from ..sources.pins import Pin, PinFinder, pins_in_line
from ..sources.source import Source
from ..sources.syntax_errors import is_python2
from .python2_files import note_on
from .results import PIN_RULE

_REQUIREMENTS = {"2.6": "paddlepaddle>=2.6,<3", "3": "paddlepaddle>=3"}
_FLUID_IMPORT = re.compile(r"\bpaddle\.fluid\b|\bfrom paddle import .*\bfluid\b")
_MAGIC_WITH_CODE = re.compile(r"%(?:time|timeit|prun|debug)\s")
_UNDER_CELL_MAGIC = "fluid code under {} is not rewritten; migrate it as a .py file and paste it back"
_IN_LINE_MAGIC = "fluid code in a line magic is not rewritten; migrate it by hand, or move it under %%time first"


def pin_notes(found: Discovery, target: str) -> Iterator[Finding]:
    finder = PinFinder()
    folders = dict.fromkeys(map(absolute, [*found.folders, *(file.parent for file in found.files)]))
    for pin in dict.fromkeys(pin for folder in folders for pin in finder.nearest(folder)):
        if pin.is_fluid_era:
            yield _pin_note(pin, shortest(pin.path), target)


def notebook_pin_notes(module: Module, shown_as: Path, target: str) -> Iterator[Finding]:
    if not module.source.notebook:
        return
    for hidden in module.source.notebook.hidden_lines():
        for pin in pins_in_line(shown_as, hidden.line, hidden.text):
            if pin.is_fluid_era:
                yield replace(_pin_note(pin, shown_as, target), cell=hidden.cell)


def fluid_in_magics(module: Module, shown_as: Path) -> Iterator[Finding]:
    if not module.source.notebook:
        return
    fluid_use = _fluid_use(module)
    for hidden in module.source.notebook.hidden_lines():
        if hidden.cell_magic:
            if found := _FLUID_IMPORT.search(hidden.text):
                yield _left_in_magic(hidden, found.span(), shown_as, _UNDER_CELL_MAGIC.format(hidden.cell_magic))
        elif (magic := _MAGIC_WITH_CODE.search(hidden.text)) and (found := fluid_use.search(hidden.text, magic.end())):
            yield _left_in_magic(hidden, found.span(), shown_as, _IN_LINE_MAGIC)


def unparsed_cells(module: Module, shown_as: Path) -> tuple[list[Finding], list[Finding]]:
    """What is left to do, and the notes. A cell that is no code at all never ran."""
    left: list[Finding] = []
    notes: list[Finding] = []
    for cell in module.source.notebook.cells if module.source.notebook else ():
        if cell.error:
            told = replace(note_on(cell.error, "The cell is left as it is"), path=shown_as)
            is_needed = is_python2(cell.error.cause) and "paddle" in module.source.data.decode("latin-1")
            if is_needed or _fluid_use(module).search(cell.source):
                left.append(replace(told, rule=MANUAL_RULE))
            else:
                notes.append(replace(told, rule=NOTE_RULE))
    return left, notes


def far_from_support(written: Source, shown_as: Path, support: Path) -> Finding:
    assert written.notebook
    cell = written.notebook.cells[0]
    magic = HiddenLine(cell.number, 1, cell.header.strip(), None)
    advice = f"{written.path.name} now imports {support.name}, which lies by the notebook. Copy it to where that runs."
    return _left_in_magic(magic, (0, len(magic.text)), shown_as, advice)


def _fluid_use(module: Module) -> re.Pattern[str]:
    names = "|".join(map(re.escape, ["fluid", *_names_imported_from_fluid(module)]))
    return re.compile(rf"(?<![\w.])(paddle\.)?({names})\b[\w.]*")


def _names_imported_from_fluid(module: Module) -> Iterator[str]:
    for plain in module.nodes(ast.Import):
        yield from (alias.asname for alias in plain.names if alias.asname and _FLUID_IMPORT.match(alias.name))
    for node in module.nodes(ast.ImportFrom):
        yield from (a.asname or a.name for a in node.names if _FLUID_IMPORT.match(f"{node.module}.{a.name}"))


def _left_in_magic(hidden: HiddenLine, cause: tuple[int, int], path: Path, message: str) -> Finding:
    return Finding(
        path=path,
        cell=hidden.cell,
        line=hidden.line,
        column=cause[0] + 1,
        end_line=hidden.line,
        end_column=cause[1] + 1,
        rule=MANUAL_RULE,
        message=message,
        fixable=False,
        source_line=hidden.text,
    )


def _pin_note(pin: Pin, path: Path, target: str) -> Finding:
    return Finding(
        path=path,
        line=pin.line,
        column=pin.column,
        end_line=pin.line,
        end_column=pin.column + len(pin.requirement),
        rule=PIN_RULE,
        message=f"{pin.requirement} cannot run the migrated code; require {_REQUIREMENTS[target]}",
        fixable=False,
        source_line=pin.line_text,
    )
