"""The error that every unusable input file ends in."""

from pathlib import Path


class SourceError(Exception):
    """A file that cannot be read, parsed or written. The message names the file and the cause."""

    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = path, cause, line

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else str(self.path)
        return f"{place}: {self.cause}"
