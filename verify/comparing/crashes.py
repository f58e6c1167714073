"""Whether a crash of the new program is its own, or one that it shares with the original."""

import math
from collections.abc import Sequence

from ..probe.events import CaughtError, ErrorEvent, Event, PlacedEvent, ReplayFailedEvent, StepEvent, SyntheticEvent
from ..running.endings import crash, failure_of, is_unfinished, missing_module, obstacle
from ..running.trials import Pair, Trial
from ..verdict import Failure


def hang_of_its_own(trials: Pair) -> Failure | None:
    """The new program did nothing for most of its time, of which the original needed a small part. It is not slow."""
    original, new = trials
    needed = original.seconds_to_last_event
    if not new.timed_out or is_unfinished(original) or needed > new.timeout / 5:
        return None
    if new.seconds_to_last_event > needed + new.timeout / 2:
        return None
    last = next(filter(None, map(_stack_of, reversed(new.recording.events))), None)
    error = f"it hangs after this line, and the original ends in {math.ceil(needed)} seconds"
    return Failure(error, place=new.place(last)) if last else None


def _stack_of(event: Event) -> Sequence[tuple[str, int]]:
    if isinstance(event, ErrorEvent):
        return event.error.stack
    return event.stack if isinstance(event, PlacedEvent) else ()


def got_as_far(trials: Pair) -> bool:
    """Whether the original could not go on either, and the new program had done all that it had."""
    original, new = trials
    return is_unfinished(original) and not obstacle(new) and _progress(new) >= _progress(original)


def crash_of_its_own(trials: Pair) -> Failure | None:
    """An error of the new program that the original does not have."""
    original, new = trials
    for find in (_cause_of_synthetic_data, *(() if is_unfinished(original) else (_error_of_replay,))):
        originals, own = map(find, trials)
        if own and not (originals and originals.type == own.type):
            return failure_of(new, own)
    theirs, failure = crash(original), crash(new)
    if failure is None or not got_as_far(trials):
        return failure
    if theirs is None or _progress(new) > _progress(original) or missing_module(new):
        return None
    # Each version has its own classes for the errors of Paddle itself.
    are_paddles = all((error := trial.recording.fatal_error) and error.in_paddle for trial in trials)
    is_same_line = theirs.place and failure.place and theirs.place.text == failure.place.text
    is_same_kind = theirs.error.partition(":")[0] == failure.error.partition(":")[0]
    return None if is_same_kind or (are_paddles and (is_same_line or "EnforceNotMet" in theirs.error)) else failure


def _cause_of_synthetic_data(trial: Trial) -> CaughtError | None:
    event = trial.recording.last(SyntheticEvent)
    return event.cause if event else None


def _error_of_replay(trial: Trial) -> CaughtError | None:
    event = trial.recording.last(ReplayFailedEvent)
    return event.error if event else None


def _progress(trial: Trial) -> tuple[int, ...]:
    recording = trial.recording
    return len(recording.all(StepEvent)), recording.lines_printed
