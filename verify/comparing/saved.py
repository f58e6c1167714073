"""Compares what two programs save. Versions lay a checkpoint out differently, so arrays are matched by content."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..probe.events import ExportedEvent, PrintedEvent, SavedEvent, StepEvent
from ..running.endings import is_unfinished
from ..running.trials import Pair, Trial
from .observations import LocatedMeasurement, SavedArrays, between, load, size_of
from .printed import compare_lines
from .stray_rows import StrayRows
from .tolerances import LARGEST_NOISE, VALUE_TOLERANCE, Array, magnitude, relative_error

#: A name that Paddle made up, or a position, which may mean another array in another version.
_AUTOMATIC = re.compile(r"(^|[_./])\d+(\.|$)|(^|/)$")
#: What a run leaves in a variable that is marked persistable, and the copy that an average keeps while it is applied.
_SCRATCH = re.compile(r"(^|[._])tmp_\d+($|\.)|@GRAD|_backup_")
#: An optimizer's state holds every past gradient's rounding, where the weights are lent after each step.
_STATE = re.compile(
    r"_(velocity|moment(?:um|\d)?|inf_norm|mean_square|mean_grad|_?avg_squared_\w+?|squared|linear)_\d+$"
)
_SHARE_OF_THE_LARGEST_STATE = 1e-2
#: Some pixels round to the next level.
_PIXEL_TOLERANCE = 2e-3
_MAX_CANDIDATES = 300


@dataclass(frozen=True, eq=False)
class _Saved:
    trial: Trial
    event: SavedEvent
    #: Its name in the file; empty if it is the file's only content.
    inner: str
    key: str
    stray_rows: StrayRows

    @cached_property
    def size(self) -> int:
        return size_of(self.key)

    @cached_property
    def name(self) -> str:
        """As the program knows it: a file of one tensor is named after its variable."""
        return self.file if len(self.event.arrays) == 1 and self.inner in ("", "0", "pixels") else self.inner

    @property
    def file(self) -> str:
        return os.path.basename(self.event.path)

    @property
    def title(self) -> str:
        return self.file if self.name == self.file else f"{self.name} in {self.file}"

    @property
    def is_named_by_the_user(self) -> bool:
        return self.name.endswith(".npy") or not _AUTOMATIC.search(self.name)

    def load(self) -> Array:
        return self.stray_rows.without(self.name, load(self.trial, self.key))


def compare_saved(trials: Pair, stray_rows: StrayRows) -> Iterator[LocatedMeasurement]:
    arrays, new_arrays = (_arrays_by_step(trial, stray_rows) for trial in trials)
    for after_steps, originals in arrays.items():
        yield from _compare_arrays(originals, new_arrays.get(after_steps, []))
    yield from _saved_more_often(trials, arrays, new_arrays)
    yield from _compare_texts(trials)
    yield from _compare_exports(trials)


def _saved_more_often(
    trials: Pair, arrays: dict[int, list[_Saved]], new_arrays: dict[int, list[_Saved]]
) -> Iterator[LocatedMeasurement]:
    """A best checkpoint that the new program overwrites where the original keeps it."""
    files = {each.file for saved in arrays.values() for each in saved}
    known_steps = len(trials.original.recording.all(StepEvent)) + (not is_unfinished(trials.original))
    for after_steps, saved in new_arrays.items():
        overwritten = files - {each.file for each in arrays.get(after_steps, [])}
        for each in [each for each in saved if each.file in overwritten and after_steps < known_steps][:1]:
            remark = f"only the new program saves {each.file} after step {after_steps}"
            yield between("saved", each.title, (None, each.event), math.inf, 0, remark)


def _arrays_by_step(trial: Trial, stray_rows: StrayRows) -> dict[int, list[_Saved]]:
    found: dict[int, list[_Saved]] = defaultdict(list)
    for event in trial.recording.all(SavedEvent):
        found[event.after_steps] += [
            _Saved(trial, event, inner, key, stray_rows) for inner, key in event.arrays.items()
        ]
    return found


def _compare_arrays(originals: list[_Saved], news: list[_Saved]) -> Iterator[LocatedMeasurement]:
    unclaimed: dict[int, list[_Saved]] = defaultdict(list)
    for each in news:
        unclaimed[each.size].append(each)
    largest: dict[str, float] = defaultdict(float)
    for each in originals:
        if state := _STATE.search(each.name):
            largest[state[1]] = max(largest[state[1]], magnitude(each.load()))
    # Those that agree take their counterparts first, so that one that differs is not held against another's.
    waiting = [each for each in originals if not _SCRATCH.search(each.name)]
    for is_last_round in (False, True):
        for original in list(waiting):
            state = _STATE.search(original.name)
            tolerance = LARGEST_NOISE if state else _PIXEL_TOLERANCE if original.inner == "pixels" else VALUE_TOLERANCE
            scale = {"least_scale": _SHARE_OF_THE_LARGEST_STATE * largest[state[1]]} if state else {}
            error, new = _nearest(original, unclaimed[original.size], tolerance, scale)
            if error <= tolerance or is_last_round:
                waiting.remove(original)
                if new:
                    unclaimed[new.size].remove(new)
                if new or _is_missed(original):
                    yield _measurement(original, new, error, tolerance)


def _nearest(
    original: _Saved, candidates: list[_Saved], tolerance: float, scale: dict[str, float]
) -> tuple[float, _Saved | None]:
    namesakes = [each for each in candidates if each.name == original.name]
    if original.size == 1 or (namesakes and original.is_named_by_the_user):
        # A single number says too little to be known by: versions store their counters differently.
        candidates = namesakes if original.is_named_by_the_user else []
    array, best = original.load(), (math.inf, next(iter(candidates), None))
    for candidate in list(dict.fromkeys([*namesakes, *candidates]))[:_MAX_CANDIDATES] if candidates else ():
        error = relative_error(array, candidate.load(), **scale)
        best = (error, candidate) if error < best[0] else best
        if error <= min(tolerance, 10 * VALUE_TOLERANCE):
            break
    return best


def _is_missed(original: _Saved) -> bool:
    if original.size == 1:
        return original.name.endswith(".npy")
    return bool(original.load().any())


def _measurement(original: _Saved, new: _Saved | None, error: float, tolerance: float) -> LocatedMeasurement:
    how = "is not saved by the new program"
    if new is not None:
        how = f"is saved with other values: they differ by {error:.2g} of their size"
    remark = f"{original.title} {how}" if error > tolerance else ""
    measurement = between(
        "saved", original.title, (original.event, new.event if new else None), error, tolerance, remark
    )
    if new is None:
        return measurement
    arrays = SavedArrays(original.name, original.event.by_paddle, (original.key, new.key))
    return replace(measurement, may_be_noise=True, arrays=arrays)


def _compare_exports(trials: Pair) -> Iterator[LocatedMeasurement]:
    news = {each.position: each for each in trials.new.recording.all(ExportedEvent)}
    for original in trials.original.recording.all(ExportedEvent):
        new = news.get(original.position)
        if new is None:  # the verdict warns of it
            continue
        for name, key in original.arrays.items():
            new_key = new.arrays.get(name)
            error = relative_error(load(trials.original, key), load(trials.new, new_key)) if new_key else math.inf
            remark = f"{name} of the exported model differs" if error > VALUE_TOLERANCE else ""
            yield between("saved", f"{name} of the exported model", (original, new), error, VALUE_TOLERANCE, remark)


def _compare_texts(trials: Pair) -> Iterator[LocatedMeasurement]:
    texts, new_texts = map(_texts_by_name, trials)
    renamed = iter([name for name in new_texts if name not in texts])  # as a name with the time in it is
    for name, lines in texts.items():
        new_lines = new_texts.get(name if name in new_texts else next(renamed, name), [])
        for each in compare_lines("saved", "writes", lines, new_lines, is_whole=not is_unfinished(trials.original)):
            yield replace(each, name=f"{each.name} in {name}", remark=each.remark and f"in {name}, {each.remark}")


def _texts_by_name(trial: Trial) -> dict[str, list[PrintedEvent]]:
    """A file that stays open is read when the run ends, so its lines count as written then."""
    texts: dict[str, list[PrintedEvent]] = defaultdict(list)
    steps = len(trial.recording.all(StepEvent))
    for event in trial.recording.all(SavedEvent):
        for text in (event.text or "").splitlines():
            line = PrintedEvent(event.stack, text)
            line.after_steps = steps
            texts[os.path.basename(event.path)].append(line)
    return dict(texts)
