"""Compares the numbers that two programs print or log, in their order. The words around them may differ."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..probe.events import PrintedEvent
from ..running.endings import is_unfinished
from ..running.trials import Pair
from ..verdict import Quantity
from .numbers import Number, numbers_in, wording_of
from .observations import LocatedMeasurement, between

TOLERANCE = 3e-4
#: A number counts as at least this large, and as this share of the largest in its row of an array.
_SMALLEST_SCALE, _SHARE_OF_THE_ROW = 3e-3, 0.03
#: A last digit may always round the other way from so many decimals on; with fewer, in one of so many numbers.
_FINE_DECIMALS, _ONE_FLIP_IN = 3, 20
_LONGEST_QUOTE = 70

_Printed = tuple[Number, PrintedEvent]


def compare_printed(trials: Pair) -> Iterator[LocatedMeasurement]:
    yield from compare_lines("printed", "prints", *_main_lines(trials), is_whole=not is_unfinished(trials.original))


def added_lines(trials: Pair) -> list[PrintedEvent]:
    """What only the new program prints, in words that the original never uses."""
    lines, new_lines = _main_lines(trials)
    kept = {id(event) for event in _without_additions(lines, new_lines)}
    return [event for event in new_lines if id(event) not in kept and numbers_in(event.text)]


def compare_lines(
    quantity: Quantity, verb: str, lines: Sequence[PrintedEvent], new_lines: Sequence[PrintedEvent], is_whole: bool
) -> Iterator[LocatedMeasurement]:
    """One measurement for each number. If the original was not whole, the new program may go on after it."""
    printed, new_printed = _numbers(lines), _numbers(_without_additions(lines, new_lines))
    pairs = list(zip(printed, new_printed, strict=False))
    totals = Counter(_site(event) for (_, event), _ in pairs)
    flips = Counter(_site(event) for (old, event), (new, _) in pairs if _is_a_flip(old, new))
    for position, ((old, event), (new, new_event)) in enumerate(pairs, 1):
        error, site = _error(old, new), _site(event)
        is_forgiven = min(old.decimals, new.decimals) >= _FINE_DECIMALS or flips[site] * _ONE_FLIP_IN <= totals[site]
        if _is_a_flip(old, new) and is_forgiven:
            error = TOLERANCE
        remark = ""
        if error > TOLERANCE:
            remark = f"the new program {verb} {new.text} where the original {verb} {old.text}, in {_quote(event)}"
        yield between(quantity, f"number {position}", (event, new_event), error, TOLERANCE, remark)
    if len(printed) > len(pairs):
        event = printed[len(pairs)][1]
        yield _lacking(quantity, (event, None), f"only the original {verb} {_quote(event)}")
    elif len(new_printed) > len(pairs) and is_whole:
        event = new_printed[len(pairs)][1]
        yield _lacking(quantity, (None, event), f"only the new program {verb} {_quote(event)}")


def _lacking(
    quantity: Quantity, events: tuple[PrintedEvent | None, PrintedEvent | None], remark: str
) -> LocatedMeasurement:
    return replace(between(quantity, "numbers", events, math.inf, 0, remark), new_name="")


def _main_lines(trials: Pair) -> tuple[list[PrintedEvent], list[PrintedEvent]]:
    """Without those that a worker prints on either side, whose order chance decides."""
    lines, new_lines = (trial.recording.all(PrintedEvent) for trial in trials)
    unordered = {wording_of(event.text) for event in (*lines, *new_lines) if event.in_background} - {""}

    def main(events: list[PrintedEvent]) -> list[PrintedEvent]:
        kept = [event for event in events if not event.in_background]
        return [event for event in kept if wording_of(event.text) not in unordered] if unordered else kept

    return main(lines), main(new_lines)


def _without_additions(lines: Sequence[PrintedEvent], new_lines: Sequence[PrintedEvent]) -> Sequence[PrintedEvent]:
    if len(_numbers(new_lines)) <= len(_numbers(lines)):
        return new_lines
    wordings = {wording_of(event.text) for event in lines}
    known = [event for event in new_lines if wording_of(event.text) in wordings]
    return known if len(_numbers(known)) == len(_numbers(lines)) else new_lines


def _numbers(lines: Sequence[PrintedEvent]) -> list[_Printed]:
    return [(number, event) for event in lines for number in numbers_in(event.text)]


def _error(old: Number, new: Number) -> float:
    if old.value == new.value or (math.isnan(old.value) and math.isnan(new.value)):
        return 0
    difference = abs(old.value - new.value)
    if not math.isfinite(difference) or all(each.text.lstrip("+-").isdigit() for each in (old, new)):
        return math.inf
    return difference / max(abs(old.value), abs(new.value), _SMALLEST_SCALE, _SHARE_OF_THE_ROW * old.neighbourhood)


def _is_a_flip(old: Number, new: Number) -> bool:
    """Whether only the last digit is rounded the other way."""
    if _error(old, new) <= TOLERANCE or not (old.decimals and new.decimals):
        return False
    return abs(old.value - new.value) <= 1.01 * max(old.last_digit, new.last_digit)


def _site(event: PrintedEvent) -> str:
    return str(event.stack[:1])


def _quote(event: PrintedEvent) -> str:
    text = " ".join(event.text.split())
    return repr(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "...")
