"""What migrating one file gives."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ....analysis.program.source_version import SourceVersion
from ....sources.source_map import SourceMap
from ...findings import Finding
from .support.module_text import SupportNeeds

MANUAL_RULE = "manual-migration"
NOTE_RULE = "migration-note"
SOURCE_VERSION_RULE = "source-version"


@dataclass(frozen=True)
class UseOutcome:
    api: str
    line: int
    column: int
    rewritten: bool
    through_helper: bool = False
    message: str = ""
    """For a use that is left, what a person must do."""


class Guard(NamedTuple):
    """A helper that stands where the analysis could not show the plain form equal, and a run may."""

    helper: str
    line: int
    """The first of its statement."""


@dataclass
class Migration:
    text: str
    source_map: SourceMap | None = None
    """None for a file that has nothing to do with fluid."""
    uses: list[UseOutcome] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """What is left for a person."""
    notes: list[Finding] = field(default_factory=list)
    support: SupportNeeds | None = None
    """What the file needs from its support module."""
    guards: frozenset[Guard] = frozenset()
    source: SourceVersion | None = None
    """None for a file that has nothing to do with fluid."""
