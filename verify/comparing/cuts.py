"""Compares how long two programs would have gone on where they were cut short."""

import math
from collections.abc import Iterator

from ..probe.journal import Event
from ..running.trials import Pair, Trial
from .observations import LocatedMeasurement, between


def compare_cuts(trials: Pair) -> Iterator[LocatedMeasurement]:
    for original, new in zip(*map(_cuts, trials), strict=False):
        if _kind(original) != _kind(new):
            return
        if original["event"] == "cut" and None not in (original["remaining"], new["remaining"]):
            first, second = (round(each["passes"] + each["remaining"]) for each in (original, new))
            remark = f"this loop would make {second:,} passes, and {first:,} in the original"
            if isinstance(original["remaining"], float):  # told from how fast its counter has risen
                remark = f"this loop would run {second / first:.6g} times as long as in the original"
        elif original["event"] == "forced":
            first, second = original["distance"], new["distance"]
            when = f"{abs(second - first):,} counts {'later' if second > first else 'sooner'}"
            remark = f"this condition would come true {when} than in the original"
        elif original["event"] == "cut loop over" and _are_forced_alike(trials):
            first, second = original["by_itself"], new["by_itself"]
            remark = f"only {'the original' if first else 'the new program'} leaves this loop when its count is reached"
        else:
            continue
        error = 0 if first == second else math.inf
        yield between("loop", "length", (original, new), error, 0, remark if error else "")


def first_unlike_cut(trials: Pair) -> Event | None:
    """The first cut or forced condition of either program that the other does not have at that step."""
    cuts, new_cuts = map(_cuts, trials)
    for original, new in zip(cuts, new_cuts, strict=False):
        if _kind(original) != _kind(new):
            return min(original, new, key=lambda each: each["after_steps"])
    return next(iter(cuts[len(new_cuts) :] + new_cuts[len(cuts) :]), None)


def _are_forced_alike(trials: Pair) -> bool:
    return first_unlike_cut(trials) is None and bool(trials.original.recording.last("forced"))


def _cuts(trial: Trial) -> list[Event]:
    return [each for each in trial.recording.all("cut", "cut loop over", "forced") if each.get("trains", True)]


def _kind(event: Event) -> tuple[object, ...]:
    return event["event"], event.get("kind"), event["after_steps"]
