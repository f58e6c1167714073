"""What a migration must point out outside Python code: pins of old Paddle, and fluid in a notebook's magics."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..analysis.module import Module
from ..codemods.findings import Finding
from ..codemods.migrations import MANUAL_RULE
from ..sources.discovery import Discovery
from ..sources.paths import absolute, shortest
from ..sources.pins import Pin, PinFinder, pins_in_line

PIN_RULE = "paddle-pin"

_REQUIREMENTS = {"2.6": "paddlepaddle>=2.6,<3", "3": "paddlepaddle>=3"}
_FLUID_IMPORT = re.compile(r"\bpaddle\.fluid\b|\bfrom paddle import .*\bfluid\b")
_MAGIC_WITH_CODE = re.compile(r"%(?:time|timeit|prun|debug)\s")


def pin_notes(found: Discovery, target: str) -> Iterator[Finding]:
    finder = PinFinder()
    folders = dict.fromkeys(map(absolute, [*found.folders, *(file.parent for file in found.files)]))
    for pin in dict.fromkeys(pin for folder in folders for pin in finder.nearest(folder)):
        if pin.is_fluid_era:
            yield _pin_note(pin, shortest(pin.path), target)


def notebook_pin_notes(module: Module, shown_as: Path, target: str) -> Iterator[Finding]:
    for hidden in module.source.notebook.hidden_lines() if module.source.notebook else ():
        for pin in pins_in_line(shown_as, hidden.line, hidden.text):
            if pin.is_fluid_era:
                yield replace(_pin_note(pin, shown_as, target), cell=hidden.cell)


def fluid_in_magics(module: Module, shown_as: Path) -> Iterator[Finding]:
    if not module.source.notebook:
        return
    names = "|".join(map(re.escape, ["fluid", *_names_imported_from_fluid(module)]))
    for hidden in module.source.notebook.hidden_lines():
        if hidden.cell_magic:
            found = _FLUID_IMPORT.search(hidden.text)
            message = (
                f"fluid code under {hidden.cell_magic} is not rewritten; migrate it as a .py file and paste it back"
            )
        else:
            magic = _MAGIC_WITH_CODE.search(hidden.text)
            found = magic and re.compile(rf"(?<![\w.])(paddle\.)?({names})\b[\w.]*").search(hidden.text, magic.end())
            message = "fluid code in a line magic is not rewritten; migrate it by hand, or move it under %%time first"
        if found:
            finding = _on_one_line(
                shown_as, hidden.line, found.start() + 1, found[0], hidden.text, MANUAL_RULE, message
            )
            yield replace(finding, cell=hidden.cell)


def _names_imported_from_fluid(module: Module) -> Iterator[str]:
    for plain in module.nodes(ast.Import):
        yield from (alias.asname for alias in plain.names if alias.asname and _FLUID_IMPORT.match(alias.name))
    for node in module.nodes(ast.ImportFrom):
        yield from (a.asname or a.name for a in node.names if _FLUID_IMPORT.match(f"{node.module}.{a.name}"))


def _pin_note(pin: Pin, path: Path, target: str) -> Finding:
    message = f"{pin.requirement} cannot run the migrated code; require {_REQUIREMENTS[target]}"
    return _on_one_line(path, pin.line, pin.column, pin.requirement, pin.line_text, PIN_RULE, message)


def _on_one_line(path: Path, line: int, column: int, cause: str, text: str, rule: str, message: str) -> Finding:
    return Finding(
        path=path,
        cell=None,
        line=line,
        column=column,
        end_line=line,
        end_column=column + len(cause),
        rule=rule,
        message=message,
        fixable=False,
        source_line=text,
    )
