"""A look at a file that spares decoding and parsing it."""

from pathlib import Path

from .limits import MAX_NOTEBOOK_SIZE

_ONLY_WORDS = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "_(" else ord(" ") for code in range(256))


def text_of(file: Path) -> str:
    """Enough to search a file for ASCII words; empty if it cannot be read."""
    try:
        is_readable = file.is_file() and file.stat().st_size <= MAX_NOTEBOOK_SIZE
        return file.read_bytes().decode(errors="replace") if is_readable else ""
    except OSError:
        return ""


def words_in(text: str) -> frozenset[str]:
    """Each word, and each that is called also as `word(`. This is several times quicker than any regular expression."""
    spaced = text.encode(errors="replace").translate(_ONLY_WORDS).replace(b"(", b"( ").decode()
    words = set(spaced.split())
    return frozenset(words.union([word[:-1] for word in words if word[-1] == "("]))
