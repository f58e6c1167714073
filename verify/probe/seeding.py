"""Seeds Python and numpy, also where the program asks them for a fresh seed."""

from __future__ import annotations

import contextlib
import itertools
import random
from typing import Any, Iterator

import numpy as np

from .frames import called_by_user
from .patching import wrap


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


@contextlib.contextmanager
def preserving_draws() -> Iterator[None]:
    """Undoes the draws of the code inside: importing Paddle makes some, and not the same in each version."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    yield
    random.setstate(python_state)
    np.random.set_state(numpy_state)


def seed_fresh_generators(seed: int) -> None:
    seeds = itertools.count(1000 * (seed + 1))

    def chosen(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        given = next(iter([*args, *kwargs.values()]), None)
        return next(seeds) if given is None and called_by_user() else given

    def seeded(original: Any, *args: Any, **kwargs: Any) -> Any:
        return original(chosen(args, kwargs), *args[1:])

    real = np.random.RandomState

    class StandsForRandomState(type):
        """`RandomState` is a C type that cannot be hooked, so a subclass takes its name and makes real instances."""

        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            return real(chosen(args, kwargs)) if cls.__base__ is real else super().__call__(*args, **kwargs)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, real)

    wrap(random, "seed", seeded)
    wrap(np.random, "seed", seeded)
    wrap(np.random, "default_rng", seeded)
    wrap(random.Random, "__init__", lambda original, self, *args, **kwargs: original(self, chosen(args, kwargs)))
    vars(np.random)["RandomState"] = StandsForRandomState("RandomState", (real,), {})
