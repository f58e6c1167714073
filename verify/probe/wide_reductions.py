"""On the CPU, fluid's reductions leave their result uninitialised when the input has five or six axes.

Nothing after such a value could be compared, so the original gets the right one, and the verdict says so.
"""

from __future__ import annotations

import inspect
from typing import Any

from .events import MendedEvent
from .frames import user_stack
from .paddle_names import IS_FLUID, ops, paddle
from .patching import wrap_everywhere
from .session import Session
from .static.programs import listed

_MOST_AXES = 4


def mend_reductions(session: Session) -> None:
    places = set()

    def reduce(original: Any, *args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(original).bind(*args, **kwargs).arguments
        x = given["input"]
        rank = len(getattr(x, "shape", None) or ())
        if rank <= _MOST_AXES:
            return original(*args, **kwargs)
        stack = user_stack()
        if tuple(stack) not in places:
            places.add(tuple(stack))
            session.write(MendedEvent(stack, original.__name__))
        reduced = sorted(axis % rank for axis in listed(given.get("dim")) or range(rank))
        kept = [axis for axis in range(rank) if axis not in reduced]
        rows = ops.flatten(ops.transpose(x, kept + reduced), len(kept))
        sizes = [size if size >= 0 else ops.shape(x)[axis : axis + 1] for axis, size in enumerate(x.shape)]
        shape = [sizes[axis] if axis in kept else 1 for axis in (range(rank) if given.get("keep_dim") else kept)]
        return ops.reshape(original(rows, dim=1), shape or [1])

    if IS_FLUID and paddle.__version__.startswith("1."):
        wrap_everywhere(*((getattr(ops, f"reduce_{kind}"), reduce) for kind in ("sum", "mean", "max", "min", "prod")))
