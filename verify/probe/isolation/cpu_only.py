"""Makes any program run on the CPU, whatever device it asks for."""

from __future__ import annotations

import os
from typing import Any

from ..events import AskedForCudaEvent
from ..frames import called_by_user
from ..paddle_names import IS_FLUID, IS_OLD_FLUID, Tensor, base, core, paddle
from ..patching import around, find, replace_everywhere, wrap
from ..session import Session


def keep_on_cpu(session: Session) -> None:
    def cpu_place(cls: type, *args: Any) -> Any:
        session.note("The program asks for a GPU; it ran on the CPU.")
        return core.CPUPlace()

    def device_count() -> int:
        """A comparison keeps the number of devices, since the updates depend on it."""
        return int(os.environ.get("CPU_NUM", 1)) if session.plan.compare else 1

    def cpu_places(original: Any, *args: Any, **kwargs: Any) -> Any:
        return original(*args, **kwargs) if session.plan.compare else [core.CPUPlace()]

    def cuda_places(original: Any, *args: Any, **kwargs: Any) -> Any:
        return [core.CPUPlace()] * device_count()

    def has_cuda(original: Any) -> bool:
        if not called_by_user():
            return False
        session.write(AskedForCudaEvent())
        return session.plan.pretend_cuda

    def parallel_executor(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("use_cuda", None)
        return original(self, False, *args[1:], **kwargs)

    # Classes, so that Paddle's `isinstance` checks still run.
    places = [
        (getattr(core, name), type(name, (), {"__new__": cpu_place})) for name in ("CUDAPlace", "CUDAPinnedPlace")
    ]
    hooks: list[tuple[Any, Any]] = [
        (base.cuda_places, cuda_places),
        (base.cpu_places, cpu_places),
        (core.is_compiled_with_cuda, has_cuda),
        (find(base, "is_compiled_with_cuda"), has_cuda),
        (find(paddle, "is_compiled_with_cuda"), has_cuda),
        (find(paddle, "set_device"), lambda original, device: original("cpu")),
    ]
    replace_everywhere(places + [(old, around(old, hook)) for old, hook in hooks if old is not None])
    core.get_cuda_device_count = device_count
    if IS_FLUID:
        wrap(base.ParallelExecutor, "__init__", parallel_executor)
    if not IS_OLD_FLUID:
        paddle.set_device("cpu")
        paddle.seed(session.plan.seed + 1)
        Tensor.cuda = lambda self, *args, **kwargs: self
