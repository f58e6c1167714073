"""A notebook's JSON: reading the sources of its code cells, and replacing them."""

import json
from pathlib import Path
from typing import Any

from . import json_spans
from .errors import SourceError
from .lines import split_lines


def code_cells(document: str, path: Path) -> dict[int, str]:
    """The source of each code cell by its number; none if the notebook's language is not Python."""
    notebook = _load(document, path)
    if not _language(notebook).startswith(("py", "ipy")):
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


def replace_sources(document: str, sources: dict[int, str]) -> str:
    """`document` with a new source for the cells of these numbers, and every other character as it was."""
    pieces, position = [], 0
    ascii_only = document.isascii()
    cells = json_spans.member(document, 0, "cells")
    for number, cell in enumerate(json_spans.elements(document, cells.start), 1):
        if number in sources:
            old = json_spans.member(document, cell.start, "source")
            new = _in_same_style(document[old.start : old.end], sources[number], ascii_only=ascii_only)
            pieces += [document[position : old.start], new]
            position = old.end
    return "".join(pieces) + document[position:]


def _load(document: str, path: Path) -> dict[str, Any]:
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
    return notebook


def _language(notebook: dict[str, Any]) -> str:
    for section, key in (("kernelspec", "language"), ("language_info", "name")):
        try:
            return str(notebook["metadata"][section][key] or "python").lower()
        except (KeyError, TypeError):
            continue
    return "python"


def _in_same_style(old_value: str, source: str, *, ascii_only: bool) -> str:
    """`source` as JSON, laid out and escaped like the string or list of lines that it replaces."""
    if old_value.startswith('"'):
        return json.dumps(source, ensure_ascii=ascii_only)
    spans = list(json_spans.elements(old_value, 0))
    spelling = {json.loads(old_value[start:end]): old_value[start:end] for start, end in spans}
    opening, closing = old_value[: spans[0].start], old_value[spans[-1].end :]
    separator = old_value[spans[0].end : spans[1].start] if len(spans) > 1 else "," + opening[1:]
    lines = [spelling.get(line) or json.dumps(line, ensure_ascii=ascii_only) for line in split_lines(source)]
    return opening + separator.join(lines) + closing if lines else "[]"
