"""Made-up batches, for a static graph whose data set is absent and for a callable that has no script."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .session import Session
from .static.executors import lod_tensor
from .versions import base, core

if TYPE_CHECKING:
    from .journal import Array

_BATCH = 4
_UNKNOWN_SIZE = 32
_SEQUENCE_LENGTH = 3


def made_up(dtype: str, shape: list[int], seed: int) -> Array:
    """Integers are 0 or 1, which any table or set of classes has. Floats suit a probability or a logarithm too."""
    generator = np.random.RandomState(seed)
    array = generator.uniform(0.05, 0.95, shape) if dtype.startswith("float") else generator.randint(0, 2, shape)
    return np.asarray(array).astype(dtype)


def train_on_synthetic_data(session: Session) -> None:
    """Runs each backward pass that the program built and never ran."""
    waiting = [each for each in session.passes if not session.updates[each.number]]
    given = {name: (dtype, shape) for name, dtype, shape in session.plan.inputs}
    executor = base.Executor(core.CPUPlace())
    scope = base.global_scope()
    for each in waiting:
        if any(scope.find_var(label) is None for label in each.gradient_marks):
            executor.run(each.startup)
    programs = {id(each.program.program): each.program for each in waiting}
    for step in range(session.plan.steps):
        for program in (program.without_readers() for program in programs.values()):
            inputs = sorted(program.inputs())
            batch = next((shape[0] for _, shape in given.values() if shape), _BATCH)
            feed = {
                name: _feed(given.get(name, (dtype, shape)), lod_level, batch, 100 * step + index)
                for index, (name, dtype, shape, lod_level) in enumerate(inputs)
            }
            executor.run(program.program, feed=feed)
            if hasattr(program.program, "lr_scheduler"):
                session.note("With synthetic data, the learning-rate scheduler was stepped after each update.")
                program.program.lr_scheduler.step()


def _feed(declared: tuple[str, list[int]], lod_level: int, batch: int, seed: int) -> Any:
    dtype, shape = declared
    rows = batch * _SEQUENCE_LENGTH**lod_level
    sizes = [size if size > 0 else _UNKNOWN_SIZE if axis else rows for axis, size in enumerate(shape)]
    counts = [batch * _SEQUENCE_LENGTH**level for level in range(lod_level)] if sizes and sizes[0] == rows else []
    lod = [list(range(0, count * _SEQUENCE_LENGTH + 1, _SEQUENCE_LENGTH)) for count in counts]
    return lod_tensor(made_up(dtype, sizes, seed), lod)
