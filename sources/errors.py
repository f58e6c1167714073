"""The error that every unusable input file ends in."""

from pathlib import Path


class SourceError(Exception):
    """A file that cannot be read, parsed or written. The message names the file and the cause."""

    def __init__(self, path: Path, cause: str, line: int | None = None, cell: int | None = None) -> None:
        super().__init__(path, cause, line, cell)
        self.path, self.cause, self.line, self.cell = path, cause, line, cell

    def __str__(self) -> str:
        return f"{describe_place(self.path, self.cell, self.line)}: {self.cause}"


def describe_place(path: Path, cell: int | None, line: int | None, column: int | None = None) -> str:
    """`train.py:12:5`, or `train.ipynb:cell 3:2:5` where the line counts from the top of the cell."""
    return ":".join(str(part) for part in (path, cell and f"cell {cell}", line, column) if part)


def os_failure(path: Path, action: str, error: OSError) -> SourceError:
    return SourceError(path, f"cannot be {action}: {error.strerror or error}")


def changed_meanwhile(path: Path) -> SourceError:
    return SourceError(path, "changed while unfluid was running, so it was left as it is; run again")
