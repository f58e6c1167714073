"""Which of the rewritten statements ran. Each is written down at once, so that no crash and no worker loses any."""

from __future__ import annotations

import os

from .journal import REACHED, open_to_append


class CoverageLog:
    def __init__(self, journal: str) -> None:
        self._file = open_to_append(journal, REACHED)
        self._seen: set[str] = set()
        self.is_on = True

    def ran(self, statement: str) -> None:
        if statement not in self._seen and self.is_on:
            self._seen.add(statement)
            os.write(self._file, f"{statement}\n".encode("utf-8", "surrogateescape"))
