"""The comment that a run leaves in a file when some of its project remains to be migrated."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_HEADING = re.compile(r"^# unfluid: migrated from Paddle (\w+(?:\.\w+)*).*\n", re.MULTILINE)
_FORMER_NAME = re.compile(r"^# unfluid: `(\w+)` was ([\w.]+).*\n", re.MULTILINE)


class PartialRun(NamedTuple):
    version: str
    """The Paddle that the file, and so its importers, were written for."""
    former_names: Mapping[str, str]
    """What importers take from the file, which it no longer has, with fluid's name for each."""

    def comment_lines(self) -> list[str]:
        heading = f"# unfluid: migrated from Paddle {self.version}. This comment goes when the rest of its project is."
        return [heading, *(f"# unfluid: `{name}` was {old}" for name, old in sorted(self.former_names.items()))]


def read_partial_run(text: str) -> PartialRun | None:
    heading = _HEADING.search(text) if "# unfluid: migrated" in text else None
    return PartialRun(heading[1], dict(_FORMER_NAME.findall(text))) if heading else None


def partial_run_spans(text: str) -> list[tuple[int, int]]:
    return [line.span() for pattern in (_HEADING, _FORMER_NAME) for line in pattern.finditer(text)]
