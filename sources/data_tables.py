"""Python files that are too large to analyse and need not be, such as a table of probabilities."""

import mmap
import re
import sys
from pathlib import Path

from .limits import MAX_CODE_SIZE

#: A word of a vocabulary is no mention.
_PADDLE_OR_CODE = re.compile(rb"\b(?:paddle|fluid)\.\w|\bdef[ \t]+\w+[ \t]*\(|\b(?:__import__|import_module)\(")
_IMPORT = re.compile(rb"(?:^|[;:\r]|\A\xef\xbb\xbf)[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]+(.*))", re.M)
_HARMLESS = frozenset({*sys.stdlib_module_names, "numpy"})


def is_large_data_table(path: Path) -> bool:
    """Any other module could hand it Paddle under another name, and a function could be given a tensor."""
    try:
        if path.suffix.lower() == ".ipynb" or path.stat().st_size <= MAX_CODE_SIZE:
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if _PADDLE_OR_CODE.search(data):
                return False
            imported = [name for source, names in _IMPORT.findall(data) for name in (source or names).split(b",")]
    except (OSError, ValueError):  # reading it as source will name the cause
        return False
    return all(re.split(r"[.\s#]", name.decode("latin-1").strip())[0] in _HARMLESS for name in imported)
