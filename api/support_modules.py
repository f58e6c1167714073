"""Writing and extending the support modules that a batch of migrated files needs."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..analysis.program.project import Project
from ..codemods.findings import Finding, finding_at
from ..codemods.migrations import (
    MANUAL_RULE,
    SupportNeeds,
    Target,
    is_listed_by_module,
    render_support_module,
    retitled,
)
from ..sources.changes import Change
from ..sources.paths import shortest
from ..sources.source import Source, read_source
from ..sources.source_map import SourceMap
from ..sources.support_marks import support_target
from ..sources.syntax import check_compiles
from .delivering import change_of
from .locations import place_finding


class SupportDelivery:
    """One module, with all that its users ask for. Raises SourceError if the one there cannot be extended."""

    def __init__(self, project: Project, path: Path, users: Mapping[Path, SupportNeeds], target: Target) -> None:
        self.findings: list[Finding] = []
        self.change: Change | None
        self._project, self._path = project, path
        self._shown, needs = _shown_like(next(iter(users)), path), users.values()
        if os.path.lexists(path):
            existing = read_source(path)
            check_compiles(existing.text, path)
            text = self._for_target(render_support_module(needs, target, existing.text), target)
            self.change = change_of(existing, text, self._shown, SourceMap.of_support_module(text))
            return
        text = render_support_module(needs, target)
        check_compiles(text, path)
        self.change = Change(self._shown, None, text.encode(), SourceMap.of_support_module(text))
        if is_listed_by_module(path.parent):
            advice = f"add `{path.stem}` to the project's `py_modules`, or an installed copy will lack it."
            self.findings.append(self._finding(text, advice))

    def _for_target(self, text: str, target: Target) -> str:
        """A module that is left over from a run for the other target is taken over, unless code still imports it."""
        written_for = support_target(self._path)
        if not written_for or written_for == target:
            return text
        earlier = self._project.import_graph.importers(self._path)
        if not earlier:
            return retitled(text, written_for, target)
        advice = (
            f"it was written for Paddle {written_for}, and so were the files that import it, such as "
            f"{shortest(earlier[0])}. Restore their originals, and migrate the whole project for one target."
        )
        self.findings.append(self._finding(text, advice))
        return text

    def _finding(self, text: str, advice: str) -> Finding:
        module = Project().add(Source(self._path, text))
        finding = finding_at(module, module.tree.body[0], MANUAL_RULE, f"{self._path.name}: {advice}")
        return place_finding(finding, module.source, self._shown)


def _shown_like(user: Path, path: Path) -> Path:
    """A diff must name all its files from one place, also when that is below them."""
    is_above = not user.is_absolute() and shortest(path).is_absolute()
    return Path(os.path.relpath(path)) if is_above else shortest(path)
