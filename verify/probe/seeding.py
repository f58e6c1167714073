"""Seeds Python and numpy, also where the program asks them for a fresh seed, and can make their shuffles agree."""

from __future__ import annotations

import contextlib
import itertools
import numbers
import os
import random
import threading
import time
from collections import Counter
from typing import TYPE_CHECKING, Any, Iterator

import numpy as np

from .events import SeedEvent, ShuffledEvent
from .frames import called_by_user, user_stack
from .patching import Nesting, wrap
from .session import Session

if TYPE_CHECKING:
    from .journal import Array

_RandomState = np.random.RandomState
#: Bound before they are hooked.
_SEEDERS = (random.seed, np.random.seed)
_MAX_SEEDS_RECORDED = 1000
_SECONDS_TO_SETTLE = 5


@contextlib.contextmanager
def preserving_draws() -> Iterator[None]:
    """Undoes the draws of the code inside: importing Paddle makes some, and not the same in each version."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    yield
    random.setstate(python_state)
    np.random.set_state(numpy_state)


def generator_state() -> int:
    """The same in two runs that have drawn the same from the global generators."""
    numpy_state: Any = np.random.get_state()
    python_state = random.getstate()[1]
    return hash((int(numpy_state[1][0]), numpy_state[2], python_state[0], python_state[-1]))


def reseed_when_quiet(seed: int) -> None:
    """After a cut: a reader has drawn ahead for batches that were never used, and not equally far in two runs."""
    deadline, state = time.monotonic() + _SECONDS_TO_SETTLE, None
    while threading.active_count() > 1 and state != generator_state() and time.monotonic() < deadline:
        state = generator_state()
        time.sleep(0.1)
    _seed_globals(seed)


def _seed_globals(seed: int) -> None:
    for seeder in _SEEDERS:
        seeder(seed)


def seed_generators(session: Session) -> None:
    plan = session.plan
    _seed_globals(plan.seed)
    _seed_forked_processes(session)
    fresh, positions = itertools.count(1000 * (plan.seed + 1)), itertools.count()

    def chosen(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        given = next(iter([*args, *kwargs.values()]), None)
        if not called_by_user():
            return given
        if not isinstance(given, numbers.Integral):
            return next(fresh) if given is None else given
        position = next(positions)
        if plan.compare and position < _MAX_SEEDS_RECORDED:
            session.write(SeedEvent(user_stack(), str(position), int(given)))
        return plan.borrow_seeds.get(str(position), given)

    def seeded(original: Any, *args: Any, **kwargs: Any) -> Any:
        return original(chosen(args, kwargs), *args[1:])

    class StandsForRandomState(type):
        """`RandomState` is a C type that cannot be hooked, so a subclass takes its name and makes real instances."""

        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            is_stand_in = cls.__base__ is _RandomState
            return _RandomState(chosen(args, kwargs)) if is_stand_in else super().__call__(*args, **kwargs)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, _RandomState)

    wrap(random, "seed", seeded)
    wrap(np.random, "seed", seeded)
    wrap(np.random, "default_rng", seeded)
    wrap(random.Random, "__init__", lambda original, self, *args, **kwargs: original(self, chosen(args, kwargs)))
    vars(np.random)["RandomState"] = StandsForRandomState("RandomState", (_RandomState,), {})


def _seed_forked_processes(session: Session) -> None:
    """Python gives `random` a fresh seed in each, such as the worker of a data loader."""
    forks: Counter[int] = Counter()

    def count() -> None:
        forks[session.steps] += 1

    def seed() -> None:
        _SEEDERS[0](f"{session.plan.seed} {session.steps} {forks[session.steps]}")

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=count, after_in_child=seed)


def watch_shuffles(session: Session) -> None:
    """With `fix_order`, the n-th shuffle of so many items is the same whichever function makes it."""
    counts: Counter[int] = Counter()
    # By the order that was really drawn, since a program may restore the generator to shuffle two lists alike.
    orders: dict[int, Array] = {}
    drawing, real_shuffle = Nesting(), np.random.shuffle

    def order(size: int, shuffle: Any) -> Array:
        drawn = list(range(size))
        with drawing:
            shuffle(drawn)
        identity = hash(tuple(drawn))
        if identity not in orders:
            counts[size] += 1
            orders[identity] = _RandomState([session.plan.seed, size, counts[size]]).permutation(size)
        return orders[identity]

    def is_replaced() -> bool:
        if not counts:
            counts[0] += 1
            session.write(ShuffledEvent())
        return session.plan.fix_order and not drawing

    def shuffle(original: Any, x: Any, *rest: Any) -> None:
        if not is_replaced():
            original(x, *rest)
        elif isinstance(x, np.ndarray):
            x[:] = x[order(len(x), original)]
        else:
            x[:] = [x[position] for position in order(len(x), original)]

    def permutation(original: Any, x: Any) -> Any:
        if not is_replaced():
            return original(x)
        array = np.arange(x) if np.ndim(x) == 0 else np.asarray(x)
        return array[order(len(array), real_shuffle)]

    def choice(original: Any, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        """How Paddle's `RandomSampler` shuffles."""
        is_shuffle = not replace and p is None and np.array_equal(size, a if np.ndim(a) == 0 else len(a))
        return np.random.permutation(a) if is_shuffle and is_replaced() else original(a, size, replace, p)

    wrap(random, "shuffle", shuffle)
    wrap(np.random, "shuffle", shuffle)
    wrap(np.random, "permutation", permutation)
    wrap(np.random, "choice", choice)
