"""A look at a file that spares decoding and parsing it."""

from pathlib import Path

from .limits import MAX_NOTEBOOK_SIZE


def text_of(file: Path) -> str:
    """Enough to search a file for ASCII words; empty if it cannot be read."""
    try:
        is_readable = file.is_file() and file.stat().st_size <= MAX_NOTEBOOK_SIZE
        return file.read_bytes().decode(errors="replace") if is_readable else ""
    except OSError:
        return ""
