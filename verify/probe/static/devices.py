"""Runs fluid's data-parallel programs on as many CPU places as they ask for. The first device is the one observed."""

from __future__ import annotations

import inspect
from typing import Any, Callable

import numpy as np

from ..paddle_names import IS_FLUID, base, core
from .programs import lod_tensor

Feed = Any


def device_count(given: Any) -> int:
    """Of what was given to `Executor.run` as its program."""
    if not (IS_FLUID and getattr(given, "_is_data_parallel", False)):
        return 1
    return len(given._places or base.cpu_places())


def record_places(given: Any, place: Any) -> None:
    """As compiling does, which a run under the probe leaves out. Programs count their devices by `_places`."""
    if isinstance(given, base.CompiledProgram) and not getattr(given, "_places", True):
        given._places = [place] * device_count(given)


def shares_of(feed: Any, count: int) -> list[Feed]:
    """A feed for each device that gets data."""
    if isinstance(feed, (list, tuple)):
        return [dict(share) for share in feed]
    parts = {name: _split(value, count) for name, value in feed.items()}
    devices = max(map(len, parts.values()), default=count)
    return [{name: each[min(device, len(each) - 1)] for name, each in parts.items()} for device in range(devices)]


class DeviceRuns:
    """The user's compiled program cannot be changed, so a twin is compiled of each program that is run in its place."""

    def __init__(self, run: Callable[..., Any]) -> None:
        self._run = run
        self._can_keep_apart = "return_merged" in inspect.signature(run).parameters
        #: The keys' objects are kept with each, so that no other gets their ids.
        self._twins: dict[tuple[int, int], tuple[Any, Any, Any]] = {}
        #: For each compiled program of the user's, the twin that holds the further devices' variables.
        self._owners: dict[int, Any] = {}

    def twin(self, executor: Any, given: Any, program: Any, scope: Any) -> Any:
        key = (id(given), id(program))
        if key not in self._twins:
            strategy = base.BuildStrategy()
            strategy.enable_inplace = strategy.memory_optimize = strategy.fuse_all_reduce_ops = False
            if given._build_strategy is not None:
                strategy.gradient_scale_strategy = given._build_strategy.gradient_scale_strategy
            owner = self._owners.get(id(given), self._owners.get(id(given._share_vars_from)))
            places = [core.CPUPlace()] * device_count(given)
            twin = base.CompiledProgram(program).with_data_parallel(given._loss_name, strategy, None, owner, places)
            twin._compile(scope, executor.place)
            self._twins[key] = (twin, given, program)
            self._owners.setdefault(id(given), twin)
        return self._twins[key][0]

    def run(self, executor: Any, twin: Any, feeds: list[Feed], fetches: list[Any], scope: Any) -> list[list[Any]]:
        """For each fetch, the result of each device."""
        names = [getattr(fetch, "name", fetch) for fetch in fetches]
        options = {"feed": feeds if any(feeds) else None, "fetch_list": names, "scope": scope, "return_numpy": False}
        if self._can_keep_apart:
            return [list(each) for each in self._run(executor, twin, return_merged=False, **options)]
        results = self._run(executor, twin, **options)
        return [[_tensor(part) for part in _split(result, len(feeds))] for result in results]


def joined(results: list[Any]) -> Any:
    """The results of all devices for one fetch, as the program gets them."""
    if not hasattr(results[0], "lod"):
        return [joined(list(items)) for items in zip(*results)]
    tensor = _tensor(np.concatenate([np.array(result) for result in results]))
    levels = zip(*(result.recursive_sequence_lengths() for result in results))
    tensor.set_recursive_sequence_lengths([[length for lengths in level for length in lengths] for level in levels])
    return tensor


def _tensor(value: Any) -> Any:
    if hasattr(value, "lod"):
        return value
    tensor = core.LoDTensor()
    tensor.set(value, core.CPUPlace())
    return tensor


def _split(value: Any, count: int) -> list[Any]:
    array, lod = np.atleast_1d(np.array(value)), value.lod() if hasattr(value, "lod") else []
    size = len(lod[0]) - 1 if lod else len(array)
    width, parts = max(-(-size // count), 1), []
    for first in range(0, size, width):
        start, end, levels = first, min(first + width, size), []
        for offsets in lod:
            levels.append([offset - offsets[start] for offset in offsets[start : end + 1]])
            start, end = offsets[start], offsets[end]
        parts.append(lod_tensor(array[start:end], levels))
    return parts or [value]
