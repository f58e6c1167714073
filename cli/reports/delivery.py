"""Where a command was asked to put its rewrite."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Delivery:
    write: bool = False
    output: Path | None = None
    #: What was read from standard input. With `write`, its rewrite is printed.
    stdin: bytes | None = None
    report: Path | None = None
    statistics: bool = False

    @property
    def in_place(self) -> bool:
        return self.write and self.stdin is None
