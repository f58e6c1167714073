"""Executors, and the errors that they raise."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import paddle


def advance_counter(name: str, step: float, scope: Any, place: Any) -> None:
    """Add `step` to a stored variable, which stays on its device."""
    tensor = (scope or paddle.static.global_scope()).find_var(name).get_tensor()
    value = np.array(tensor)
    tensor.set((value + step).astype(value.dtype), paddle.CPUPlace() if tensor._place().is_cpu_place() else place)


def places_like(place: Any) -> list[Any]:
    """The devices of this kind that a program is to use: by `FLAGS_selected_gpus`, or by `CPU_NUM`."""
    if isinstance(place, paddle.CUDAPlace):
        return list(paddle.static.cuda_places())
    return [paddle.CPUPlace()] * int(os.environ.get("CPU_NUM", 1))


class SingleDeviceExecutor:
    """Runs one program on the first device. To train on several, use `paddle.distributed.launch`."""

    executor_class = paddle.static.Executor
    device_count = 1

    def __init__(self, use_cuda: bool, main_program: Any = None, scope: Any = None) -> None:
        self.executor = self.executor_class(paddle.static.cuda_places()[0] if use_cuda else paddle.CPUPlace())
        self.program = paddle.static.default_main_program() if main_program is None else main_program
        self.scope = paddle.static.global_scope() if scope is None else scope

    def run(self, fetch_list: Any, feed: Any = None, feed_dict: Any = None, return_numpy: bool = True) -> Any:
        feed = feed_dict if feed is None else feed
        return self.executor.run(self.program, feed, fetch_list, scope=self.scope, return_numpy=return_numpy)

    def drop_local_exe_scopes(self) -> None:
        """The executor frees its temporaries after each run, so nothing is left to drop."""


# What Paddle's operations raise. Paddle 1.x raised one class for all of them.
PADDLE_ERRORS = (ValueError, IndexError, RuntimeError, OSError, MemoryError, NotImplementedError, TypeError)
