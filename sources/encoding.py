"""Which encoding a file's bytes are in."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from .errors import SourceError

# As in PEP 263, on the first or second line. `tokenize.detect_encoding` gives up on a comment in GBK above it.
_CODING_LINE = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
# Any codec of Python source reads these as ASCII does; `unicode_escape` and UTF-7 do not.
_ASCII = bytes(range(32, 127)) + b"\\u0041\t\r\n"


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes, path: Path) -> Decoded:
    """The text of a Python file or notebook, with its line ends as they are."""
    if _is_utf16(data):
        raise SourceError(path, "is saved as UTF-16 or UTF-32, which Python cannot read; save it as UTF-8")
    # Editors save GBK under a UTF-8 coding line or none, so what a file declares is only the first guess.
    candidates = [declared_encoding(data, path), "utf-8", "gb18030", "latin-1"]
    # The first that fits; Latin-1 fits any bytes. The line end keeps the library from logging about an empty file.
    encoding = str(UnicodeDammit(data + b"\n", candidates).original_encoding)
    if data.startswith(codecs.BOM_UTF8) and encoding != "utf-8-sig":
        raise SourceError(path, "starts with a UTF-8 byte-order mark, but is not valid UTF-8; save it again as UTF-8")
    return Decoded(data.decode(encoding), encoding)


def decode_loosely(data: bytes) -> str:
    """The text of a file that is only searched, such as a requirements file from `pip freeze` in PowerShell."""
    return data.decode("utf-16" if _is_utf16(data) else "utf-8-sig", errors="replace")


def read_loosely(path: Path, limit: int) -> str:
    """As `decode_loosely`; empty for a file that has more bytes than `limit`, or cannot be read."""
    try:
        return decode_loosely(path.read_bytes()) if path.is_file() and path.stat().st_size <= limit else ""
    except OSError:
        return ""


def _is_utf16(data: bytes) -> bool:
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))


def declared_encoding(data: bytes, path: Path) -> str:
    """The codec that Python would read `data` with."""
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    found = _CODING_LINE.match(data)
    if not found:
        return "utf-8"
    name = found[1].decode("ascii")
    # Like Python, accept Emacs's suffixes, as in utf-8-unix.
    codec = re.sub(r"(?i)^(utf[-_]8|latin[-_]1|iso[-_]8859[-_]1)[-_].*", r"\1", name)
    try:
        if _ASCII.decode(codec) == _ASCII.decode("ascii"):
            return codecs.lookup(codec).name
    except (LookupError, ValueError):
        pass
    line = len(found[0].splitlines())
    raise SourceError(path, f"its coding line names {name!r}, which is not an encoding of Python source", line)
