"""What to run: a script, a notebook or a callable, and the inputs that the user declares for it."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotVerify
from ..options import VerifyOptions

_INPUT = re.compile(r"\s*([^=\s]+)\s*=\s*(float16|float32|float64|int32|int64|uint8|bool)\s*\[([\d\s,]*)\]\s*")
_MAX_ELEMENTS = 10**9


@dataclass(frozen=True)
class Entry:
    path: Path
    callable: str | None = None


def parse_entry(text: str | Path) -> Entry:
    found = re.fullmatch(r"(.+?\.(?:py|ipynb)):(.+)", str(text))
    entry = Entry(Path(found[1]), found[2]) if found and not os.path.isfile(text) else Entry(Path(text))
    if not os.path.isfile(entry.path):
        raise CannotVerify(f"{entry.path}: {'is not a file' if os.path.exists(entry.path) else 'no such file'}")
    return entry


def entry_of(changes: Mapping[Path, bytes], options: VerifyOptions) -> Entry:
    """The entry that the user names, else the one existing file that is rewritten."""
    if options.entry:
        return parse_entry(options.entry)
    existing = [path for path in changes if path.exists()]
    if len(existing) != 1:
        raise CannotVerify(f"{len(existing)} files are rewritten; name the one to run with --entry 'SCRIPT ARGS'")
    return Entry(existing[0])


def parse_input(text: str) -> tuple[str, str, list[int]]:
    found = _INPUT.fullmatch(text)
    shape = [int(size) for size in re.findall(r"\d+", found[3])] if found else []
    if not found or not shape or 0 in shape:
        raise CannotVerify(f"--input {text!r} is not of the form 'x=float32[2,3,8,8]', with positive sizes")
    if math.prod(shape) > _MAX_ELEMENTS:
        raise CannotVerify(f"--input {text!r} is too large; a small batch proves as much")
    return found[1], found[2], shape
