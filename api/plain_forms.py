"""`--plain`: dropping the helpers that a verified run can do without."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..codemods.migrations import Guard
from ..sources.changes import Change
from ..sources.paths import absolute
from ..verify.verdict import Outcome, Verdict

T = TypeVar("T")

_MOST_RUNS = 12


class PlacedGuard(NamedTuple):
    """Sorts by helper first, since one that is needed in one place is often needed in all."""

    helper: str
    path: Path
    line: int

    @property
    def guard(self) -> Guard:
        return Guard(self.helper, self.line)


def why_no_evidence(verdict: Verdict) -> str | None:
    """What keeps a verification from showing any helper to be needless."""
    if verdict.outcome is not Outcome.PASSED:
        return "the migration has not passed"
    if verdict.kind != "comparison" or not verdict.rehearsal:
        return "no whole program was run"
    return "the data was synthetic" if any(run.synthetic_data for run in verdict.runs) else None


def that_ran(guards: Collection[PlacedGuard], changes: Collection[Change], verdict: Verdict) -> list[PlacedGuard]:
    maps = {change.path: change.source_map for change in changes}
    unreached = {(absolute(place.path), place.line) for place in verdict.unreached}

    def has_run(guard: PlacedGuard) -> bool:
        lines = source_map.new_lines(guard.line) if (source_map := maps.get(guard.path)) else range(0)
        return bool(lines) and not any((absolute(guard.path), line) in unreached for line in lines)

    return sorted(filter(has_run, guards))


def plainest(
    guards: list[PlacedGuard], proved: Verdict, without: Callable[[list[PlacedGuard]], tuple[T, Verdict]]
) -> tuple[T, Verdict] | None:
    """The last migration that passed as fully as `proved`. All guards are dropped at once, and then by halves."""
    best, dropped = None, list[PlacedGuard]()
    pending = [guards] if guards else []
    for _ in range(_MOST_RUNS):
        if not pending:
            break
        group = pending.pop(0)
        migration, verdict = without(dropped + group)
        if _shows_as_much(verdict, proved):
            best, dropped = (migration, verdict), dropped + group
        elif len(group) > 1:
            pending += _halves(group)
    return best


def _shows_as_much(verdict: Verdict, proved: Verdict) -> bool:
    stops_early = [bool(each.rehearsal and each.rehearsal.ended_early) for each in (verdict, proved)]
    is_whole = len(verdict.unreached) <= len(proved.unreached) and stops_early[0] <= stops_early[1]
    return not why_no_evidence(verdict) and is_whole and len(verdict.known_reasons) <= len(proved.known_reasons)


def _halves(group: list[PlacedGuard]) -> list[list[PlacedGuard]]:
    """Between two helpers, if it has several."""
    borders = [index for index in range(1, len(group)) if group[index].helper != group[index - 1].helper]
    middle = borders[len(borders) // 2] if borders else len(group) // 2
    return [group[:middle], group[middle:]]
