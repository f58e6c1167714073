"""Compares how long two programs would have gone on where they were cut short."""

import math
from collections.abc import Iterator

from ..probe.events import CutEvent, CutLoopOverEvent, ForcedEvent, ShortcutEvent
from ..running.trials import Pair, Trial
from .observations import LocatedMeasurement, between


def compare_cuts(trials: Pair) -> Iterator[LocatedMeasurement]:
    for original, new in zip(*map(_cuts, trials), strict=False):
        if _kind(original) != _kind(new):
            return
        if isinstance(original, CutEvent) and isinstance(new, CutEvent):
            if original.remaining is None or new.remaining is None:
                continue
            first, second = round(original.passes + original.remaining), round(new.passes + new.remaining)
            remark = f"this loop would make {second:,} passes, and {first:,} in the original"
            if isinstance(original.remaining, float):  # told from how fast its counter has risen
                remark = f"this loop would run {second / first:.6g} times as long as in the original"
        elif isinstance(original, ForcedEvent) and isinstance(new, ForcedEvent):
            first, second = original.distance, new.distance
            when = f"{abs(second - first):,} counts {'later' if second > first else 'sooner'}"
            remark = f"this condition would come true {when} than in the original"
        elif isinstance(original, CutLoopOverEvent) and isinstance(new, CutLoopOverEvent) and _are_forced_alike(trials):
            first, second = original.by_itself, new.by_itself
            remark = f"only {'the original' if first else 'the new program'} leaves this loop when its count is reached"
        else:
            continue
        error = 0 if first == second else math.inf
        yield between("loop", "length", (original, new), error, 0, remark if error else "")


def first_unlike_cut(trials: Pair) -> ShortcutEvent | None:
    """The first cut or forced condition of either program that the other does not have at that step."""
    cuts, new_cuts = map(_cuts, trials)
    for original, new in zip(cuts, new_cuts, strict=False):
        if _kind(original) != _kind(new):
            return min(original, new, key=lambda each: each.after_steps)
    return next(iter(cuts[len(new_cuts) :] + new_cuts[len(cuts) :]), None)


def _are_forced_alike(trials: Pair) -> bool:
    return first_unlike_cut(trials) is None and bool(trials.original.recording.last(ForcedEvent))


def _cuts(trial: Trial) -> list[ShortcutEvent]:
    return [each for each in trial.recording.all(ShortcutEvent) if not isinstance(each, CutEvent) or each.trains]


def _kind(event: ShortcutEvent) -> tuple[object, ...]:
    return type(event), event.kind if isinstance(event, ForcedEvent) else None, event.after_steps
