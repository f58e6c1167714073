"""Unified diffs of files and of notebook cells."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .lines import normalize, pair_lines
from .notebook_json import code_cells

_CONTEXT = 3  # unchanged lines around each edit


class _Edit(NamedTuple):
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def byte_diff(path: Path, before: bytes | None, after: bytes) -> bytes:
    """Byte for byte, as `git apply` needs it. `before` is None for a new file."""
    name = os.fsencode(_patch_name(path))
    old_label = b"/dev/null" if before is None else _quoted(b"a/" + name)
    return _unified(old_label, _quoted(b"b/" + name), before or b"", after)


def text_diff(path: Path, before: str | None, after: str) -> str:
    """To be read, so with LF line ends."""
    old = None if before is None else _with_lf_ends(before)
    return byte_diff(path, old, _with_lf_ends(after)).decode(errors="replace")


def notebook_diff(path: Path, before: str, after: str) -> str:
    """A diff for each code cell of two notebooks that have the same cells."""
    old, new = code_cells(before, path), code_cells(after, path)
    diffs = []
    for number in old:
        label = os.fsencode(f"{_patch_name(path)}:cell {number}")
        diff = _unified(b"a/" + label, b"b/" + label, _with_lf_ends(old[number]), _with_lf_ends(new[number]))
        # With this mark on its hunks, `git apply` passes over a cell instead of rejecting the whole diff.
        diffs.append(diff.replace(b"\n@@ -", b"\n@@ cell %d -" % number))
    return b"".join(diffs).decode(errors="replace")


def _with_lf_ends(text: str) -> bytes:
    return normalize(text).encode(errors="replace") if text else b""


def _patch_name(path: Path) -> str:
    """git applies a patch below the current folder only, and never through a symbolic link."""
    real, here = Path(os.path.realpath(path)), Path.cwd()
    return real.relative_to(here if real.is_relative_to(here) else real.anchor).as_posix()


def _quoted(name: bytes) -> bytes:
    """A file name as git writes it in a diff's header."""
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
        output += _hunk_lines(hunk, old, new)
    return b"".join(output)


def _hunk_lines(hunk: list[_Edit], old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    first, last = hunk[0], hunk[-1]
    lead, trail = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
    old_range = _range(first.old_start - lead, last.old_end + trail)
    new_range = _range(first.new_start - lead, last.new_end + trail)
    yield b"@@ -%s +%s @@\n" % (old_range, new_range)
    position = first.old_start - lead
    for edit in hunk:
        yield from _marked(b" ", old[position : edit.old_start])
        yield from _marked(b"-", old[edit.old_start : edit.old_end])
        yield from _marked(b"+", new[edit.new_start : edit.new_end])
        position = edit.old_end
    yield from _marked(b" ", old[position : position + trail])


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
