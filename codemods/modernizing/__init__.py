"""What a newer Python and newer libraries break in a project of fluid's age: finding it, and mending it on request."""

from collections.abc import Callable, Iterator

from ...analysis.program.module import Module
from ...analysis.program.scopes import end_position, position
from ...sources.source_map import Rendering
from ..findings import Finding, finding_at
from .changed_calls import changed_calls
from .generated_messages import old_generated_messages
from .guards import is_guarded
from .mending import Mender, Outdated
from .own_arrays import arrays_as_numbers
from .removed_names import removed_names

__all__ = ["OUTDATED_RULE", "mend_outdated", "report_outdated"]

OUTDATED_RULE = "outdated-code"
Skip = Callable[[int, str], bool]


def report_outdated(module: Module, skip: Skip, *, mends: bool) -> tuple[list[Finding], list[Finding]]:
    """What is left to do, and the notes. With `mends`, only about what `mend_outdated` leaves."""
    findings: list[Finding] = []
    notes: list[Finding] = []
    for each in _outdated(module, skip):
        if not (mends and each.mend):
            message = each.message + (" `--modernize` does that." if each.mend else "")
            (findings if each.is_certain else notes).append(finding_at(module, each.node, OUTDATED_RULE, message))
    return findings, notes


def mend_outdated(module: Module, skip: Skip, *, for_old_paddle: bool = False) -> Rendering | None:
    """None if there is nothing to mend. `for_old_paddle` leaves out the mends that its runtime could not run."""
    mender = Mender(module)
    for each in sorted(_outdated(module, skip), key=_inner_first):
        if each.mend and not (for_old_paddle and each.needs_new_numpy):
            each.mend(mender)
    return mender.render()


def _outdated(module: Module, skip: Skip) -> Iterator[Outdated]:
    """Each finder glances at the text before it asks for the tree."""
    for finder in (removed_names, changed_calls, arrays_as_numbers, old_generated_messages):
        for each in finder(module):
            if not skip(position(each.node)[0], OUTDATED_RULE) and not is_guarded(module, each.node):
                yield each


def _inner_first(outdated: Outdated) -> tuple[int, ...]:
    line, column = position(outdated.node)
    return *end_position(outdated.node), -line, -column
