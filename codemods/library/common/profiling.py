"""The profiler of Paddle 1.x."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import paddle


def start_profiling(state: str) -> None:
    """Start timing each operation on "CPU", "GPU" or "All"."""
    core = paddle.base.core
    if not core.is_profiler_enabled():
        states = {"CPU": core.ProfilerState.kCPU, "GPU": core.ProfilerState.kCUDA, "All": core.ProfilerState.kAll}
        core.enable_profiler(states[state])


def stop_profiling(sorted_key: str | None = None, profile_path: str = "/tmp/profile") -> None:
    """Stop timing, and print a table in the order of "calls", "total", "max", "min" or "ave"."""
    core = paddle.base.core
    if core.is_profiler_enabled():
        order = getattr(core.EventSortingKey, "k" + (sorted_key or "default").title())
        core.disable_profiler(order, profile_path)


@contextlib.contextmanager
def profiling(state: str, sorted_key: str | None = None, profile_path: str = "/tmp/profile") -> Iterator[None]:
    """Time each operation that runs inside the block."""
    start_profiling(state)
    try:
        yield
    finally:
        stop_profiling(sorted_key, profile_path)
