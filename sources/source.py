"""A file as the Python text that analysis and codemods work on."""

import tokenize
from dataclasses import dataclass
from pathlib import Path

from .errors import SourceError


@dataclass(frozen=True)
class Source:
    """`text` is plain Python with LF line ends and a final newline, whatever the file holds."""

    path: Path
    text: str

    @property
    def is_notebook(self) -> bool:
        return self.path.suffix == ".ipynb"


def read_source(path: Path) -> Source:
    try:
        with tokenize.open(path) as file:
            text = file.read()
    except (OSError, SyntaxError, UnicodeDecodeError) as error:
        raise SourceError(path, str(error)) from error
    return Source(path, text if text.endswith("\n") else text + "\n")
