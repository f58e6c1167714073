"""Unified diffs of files and of notebook cells."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .encoding import decode
from .lines import normalize, pair_lines
from .notebook import code_cells

_CONTEXT = 3


class _Edit(NamedTuple):
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def file_diff(path: Path, before: bytes | None, after: bytes, *, readable: bool) -> bytes:
    """With `readable`, in UTF-8 with LF ends; otherwise byte for byte, as `git apply` needs it."""
    old, new = before or b"", after
    if readable:
        old, new = (normalize(decode(data, path)[0]).encode() if data else b"" for data in (old, new))
    name = os.fsencode(_patch_name(path))
    old_label = b"/dev/null" if before is None else _quoted(b"a/" + name)
    return _unified(old_label, _quoted(b"b/" + name), old, new)


def notebook_diff(path: Path, before: bytes, after: bytes) -> str:
    old, new = (code_cells(decode(data, path)[0], path) for data in (before, after))
    diffs = []
    for number in old:
        label = os.fsencode(f"{_patch_name(path)}:cell {number}")
        sides = (normalize(cells[number]).encode(errors="replace") for cells in (old, new))
        diff = _unified(b"a/" + label, b"b/" + label, *sides)
        # With this mark on its hunks, `git apply` passes over a cell instead of rejecting the whole diff.
        diffs.append(diff.replace(b"\n@@ -", b"\n@@ cell %d -" % number))
    return b"".join(diffs).decode(errors="replace")


def _patch_name(path: Path) -> str:
    """git applies a patch below the current folder only, and never through a symbolic link."""
    real, here = Path(os.path.realpath(path)), Path.cwd()
    return real.relative_to(here if real.is_relative_to(here) else real.anchor).as_posix()


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], name)
    if escaped != name:
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name


def _unified(old_label: bytes, new_label: bytes, before: bytes, after: bytes) -> bytes:
    if before == after:
        return b""
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    output = [b"--- %s\n+++ %s\n" % (old_label, new_label)]
    for hunk in _hunks(old, new):
        lead = min(_CONTEXT, hunk[0].old_start)
        trail = min(_CONTEXT, len(old) - hunk[-1].old_end)
        position = hunk[0].old_start - lead
        old_range = _range(position, hunk[-1].old_end + trail)
        output.append(b"@@ -%s +%s @@\n" % (old_range, _range(hunk[0].new_start - lead, hunk[-1].new_end + trail)))
        for edit in hunk:
            output += _marked(b" ", old[position : edit.old_start])
            output += _marked(b"-", old[edit.old_start : edit.old_end])
            output += _marked(b"+", new[edit.new_start : edit.new_end])
            position = edit.old_end
        output += _marked(b" ", old[position : position + trail])
    return b"".join(output)


def _hunks(old: list[bytes], new: list[bytes]) -> list[list[_Edit]]:
    hunks: list[list[_Edit]] = []
    old_start = new_start = 0
    for i, j in [*pair_lines(old, new), (len(old), len(new))]:
        if i > old_start or j > new_start:
            if not hunks or old_start - hunks[-1][-1].old_end > 2 * _CONTEXT:
                hunks.append([])
            hunks[-1].append(_Edit(old_start, i, new_start, j))
        old_start, new_start = i + 1, j + 1
    return hunks


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
