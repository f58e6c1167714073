"""Data parallelism on one device: a step takes each device's batch in turn, and updates once."""

from __future__ import annotations

import functools
import warnings
from typing import Any

import numpy as np
import paddle

from .running import places_like


def tensor_of(array: Any, lengths: Any) -> Any:
    """A tensor to feed or to return, with the lengths of its sequences if it has any."""
    tensor = paddle.base.Tensor()
    tensor.set(array, paddle.CPUPlace())
    if lengths:
        tensor.set_lod([np.cumsum([0, *level]).tolist() for level in lengths])
    return tensor


def split_rows(value: Any, count: int) -> list[Any]:
    """At most `count` parts, cut as Paddle 1.x cut a feed. Sequences stay whole."""
    array, lod = np.atleast_1d(np.array(value)), value.lod() if hasattr(value, "lod") else []
    size = len(lod[0]) - 1 if lod else len(array)
    width, parts = max(-(-size // count), 1), []
    for first in range(0, size, width):
        start, end, lengths = first, min(first + width, size), []
        for offsets in lod:
            lengths.append(np.diff(offsets[start : end + 1]).tolist())
            start, end = offsets[start], offsets[end]
        parts.append(tensor_of(array[start:end], lengths) if lod else array[start:end])
    return parts


def split_feed(feed: Any, count: int) -> list[dict[str, Any]]:
    """A feed for each device that gets data. A single row, such as a learning rate, goes to them all."""
    if isinstance(feed, (list, tuple)):
        return [dict(share) for share in feed]
    parts = {name: split_rows(value, count) for name, value in (feed or {}).items()}
    devices = max((len(each) for each in parts.values() if len(each) > 1), default=0)
    if any(len(each) not in (1, devices) for each in parts.values()):
        raise ValueError(f"the feeds {list(parts)} differ in their number of rows, so devices cannot share them")
    return [{name: each[device % len(each)] for name, each in parts.items()} for device in range(devices or 1)]


def join_rows(results: Any) -> Any:
    """The devices' results for one fetch, one below the other."""
    if not hasattr(results[0], "lod"):  # A tensor array.
        return [join_rows(items) for items in zip(*results)]
    levels = zip(*(result.lod() for result in results))
    rows = np.concatenate([np.atleast_1d(np.array(result)) for result in results])
    return tensor_of(rows, [[size for offsets in level for size in np.diff(offsets)] for level in levels])


class Replicas:
    """Gives the updates and results that several devices gave, whose gradients were averaged.

    The other devices' batches run first, without the update, and add up their gradients. Joining the batches would
    not do: batch norm, a summed loss and the padding of a batch all depend on where it was cut.
    """

    def __init__(self, make_stages: Any, program: Any, build_strategy: Any, share_vars_from: Any, places: Any) -> None:
        self.make_stages, self.program, self.build_strategy = make_stages, program, build_strategy
        self.places = None if places is None else paddle.utils.flatten(places)
        shared = getattr(share_vars_from, "replicas", None)
        # For each further device, what its own runs have changed, such as the statistics of batch norm.
        self.states: dict[int, dict[str, Any]] = shared.states if shared else {}

    @functools.cached_property
    def stages(self) -> Any:
        return self.make_stages(self.program)

    def count(self, place: Any) -> int:
        return len(self.places or places_like(place))

    def run(self, executor: Any, feed: Any, fetch_list: Any, scope: Any, return_numpy: bool = True) -> list[Any]:
        count, scope = self.count(executor.place), scope or paddle.static.global_scope()
        if getattr(self.build_strategy, "sync_batch_norm", False):
            warnings.warn("sync_batch_norm is ignored: each device's batch is normalized by itself", stacklevel=3)
        feeds, batches = split_feed(feed, count), self.stages.read_batches(executor, count, scope)
        if batches or not feed:
            feeds = [{**feeds[device % len(feeds)], **batch} for device, batch in enumerate(batches or [{}] * count)]
        is_summed = str(getattr(self.build_strategy, "gradient_scale_strategy", "")).endswith("One")
        programs = self.stages.programs(len(feeds), 1.0 if is_summed else 1 / len(feeds), scope)
        fetches = [] if fetch_list is None else paddle.utils.flatten(fetch_list)
        own = [index for index, fetch in enumerate(fetches) if self.stages.precedes_update(fetch)]
        others = []
        for device in range(1, len(feeds)):
            results = self.run_as(device, executor, programs[device], feeds[device], [fetches[i] for i in own], scope)
            others.append(dict(zip(own, results)))
        results = executor.run(programs[0], feeds[0], fetches, scope=scope, return_numpy=False)
        joined = [join_rows([first, *(other.get(i, first) for other in others)]) for i, first in enumerate(results)]
        return list(paddle.base.executor.as_numpy(joined, copy=True)) if return_numpy else joined

    def run_as(self, device: int, executor: Any, program: Any, feed: Any, fetches: Any, scope: Any) -> Any:
        """Run with a further device's own state, and leave the first device's as it was."""
        state = self.states.setdefault(device, {})
        stored = {name: scope.find_var(name) for name in {*self.stages.written, *state}}
        tensors = {name: var.get_tensor() for name, var in stored.items() if var and var.get_tensor()._is_initialized()}
        before = {name: np.array(tensor) for name, tensor in tensors.items()}
        places = {
            name: paddle.CPUPlace() if t._place().is_cpu_place() else executor.place for name, t in tensors.items()
        }
        for name in state.keys() & tensors.keys():
            tensors[name].set(state[name], places[name])
        program.replica_number = device
        try:
            return executor.run(program, feed, fetches, scope=scope, return_numpy=False)
        finally:
            for name, tensor in tensors.items():
                after = np.array(tensor)
                if name in state or not np.array_equal(after, before[name]):
                    state[name] = after
                    tensor.set(before[name], places[name])
