"""Whether two runs read the same batches, and failing that, the same samples in another order."""

import math
from collections import defaultdict

import numpy as np

from ..probe.events import BatchEvent
from ..running.trials import Trial
from .initializers import are_drawn_differently
from .observations import load
from .tolerances import VALUE_TOLERANCE, Array, relative_error

_TOGETHER = "all inputs together"
_STANDARD_ERRORS = 5


def first_other_batch(original: Trial, new: Trial) -> tuple[BatchEvent, BatchEvent] | None:
    """The first input of the original for which the new run has others of that kind, but no equal."""
    batches, offered = map(_by_step_and_key, (original, new))
    for kind, group in batches.items():
        others = offered.get(kind, [])
        for position, batch in enumerate(group if others else ()):
            array = load(original, batch.array)
            arrays = (load(new, other.array) for other in others[position:] + others[:position])
            if all(relative_error(array, other) > VALUE_TOLERANCE for other in arrays):
                return batch, others[min(position, len(others) - 1)]
    return None


def has_other_samples(original: Trial, reshuffled: Trial, new: Trial) -> bool:
    """Whether the new run's samples are less like the original's than those of the original in another order are."""
    known, expected, found = map(_fingerprints, (original, reshuffled, new))
    for key in known.keys() & expected.keys() & found.keys():
        share, new_share = (_share_among(each[key], known[key]) for each in (expected, found))
        count = min(len(each[key]) for each in (known, expected, found))
        doubt = _STANDARD_ERRORS * math.sqrt((share * (1 - share) + new_share * (1 - new_share)) / count)
        if share - new_share > doubt + 0.1:
            return True
        first, control, second = (each[key][:count] for each in (known, expected, found))
        if are_drawn_differently(first, second) and not are_drawn_differently(first, control):
            return True
    return False


def _by_step_and_key(trial: Trial) -> dict[tuple[int, str], list[BatchEvent]]:
    groups = defaultdict(list)
    for batch in trial.recording.all(BatchEvent):
        groups[batch.after_steps, batch.key].append(batch)
    return groups


def _fingerprints(trial: Trial) -> dict[str, Array]:
    """A number for each sample of each input, and for the inputs of a step together: an image with its label."""
    by_key: dict[str, list[Array]] = defaultdict(list)
    by_step: dict[int, list[Array]] = defaultdict(list)
    for batch in trial.recording.all(BatchEvent):
        array = trial.recording.array(batch.array).astype("float64")
        if array.ndim and array.size:
            rows = np.nan_to_num(array.reshape(len(array), -1))
            by_key[batch.key].append(rows @ np.random.RandomState(0).uniform(1, 2, rows.shape[1]))
            by_step[batch.after_steps].append(by_key[batch.key][-1])
    by_key[_TOGETHER] = [np.sum(each, axis=0) for each in by_step.values() if len({*map(len, each)}) == 1]
    return {key: np.concatenate(parts) for key, parts in by_key.items() if parts}


def _share_among(values: Array, known: Array) -> float:
    ordered = np.sort(known)
    after = np.searchsorted(ordered, values)
    gaps = [np.abs(ordered[np.clip(at, 0, len(ordered) - 1)] - values) for at in (after - 1, after)]
    return float(np.mean(np.minimum(*gaps) <= 1e-7 * np.abs(known).max()))
