"""Packages that a project imports, and got only because the old Paddle installed them."""

import ast
import re
from collections.abc import Iterable, Iterator

from ..analysis.program.import_fallbacks import catches_import_error
from ..analysis.program.module import Module
from ..analysis.program.names import import_target
from ..analysis.program.scripts import imported_packages
from ..codemods.findings import Finding, finding_at
from ..sources.pins import requirements_text
from .locations import in_reading_order

REQUIREMENT_RULE = "missing-requirement"
#: By the name that is imported: what Paddle 1.8.5 requires and 2.6 does not.
_DROPPED = {
    **{name: name for name in "funcsigs gast graphviz matplotlib nltk objgraph prettytable rarfile".split()},
    **{name: name for name in ("requests", "scipy", "six")},
    "cv2": "opencv-python",
    "yaml": "pyyaml",
}
_BY_TARGET = {"2.6": _DROPPED, "3": _DROPPED | {"astor": "astor", "decorator": "decorator"}}


def requirement_notes(module: Module, target: str) -> Iterator[Finding]:
    if module.words.isdisjoint(_BY_TARGET[target]):
        return
    for statement in module.imports():
        attempt = module.parent(statement)
        if isinstance(attempt, ast.Try) and any(map(catches_import_error, attempt.handlers)):
            continue
        for name in sorted(imported_packages(statement) & _BY_TARGET[target].keys()):
            package = _BY_TARGET[target][name]
            if import_target(module, name) == name and not _is_required(module, package):
                message = f"{package} came with Paddle 1.x, and does not with {target}. Add it to the requirements."
                yield finding_at(module, statement, REQUIREMENT_RULE, message)


def first_of_each(notes: Iterable[Finding]) -> list[Finding]:
    """A package is added once."""
    return list({note.message: note for note in reversed(in_reading_order(notes))}.values())


def _is_required(module: Module, package: str) -> bool:
    folder = module.path.parent
    text = module.project.fact((requirements_text, folder), lambda: requirements_text(folder))
    return bool(re.search(rf"(?i)(?<![\w-]){package.removesuffix('-python')}\b", text))
