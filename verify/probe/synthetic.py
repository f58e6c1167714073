"""Made-up batches, for a static graph whose data set is absent and for a callable that has no script."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from .paddle_names import base, core, paddle
from .patching import find, wrap_everywhere
from .session import Session
from .static.block_programs import DeclaredInput
from .static.programs import lod_tensor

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


def seed_for(step: int, position: int) -> int:
    return 100 * step + position


def train_on_synthetic_data(session: Session) -> None:
    """Runs each backward pass that the program built and never ran."""
    waiting = session.waiting_passes()
    executor = base.Executor(core.CPUPlace())
    scope = base.global_scope()
    for each in waiting:
        if any(scope.find_var(label) is None for label in each.gradient_marks):
            executor.run(each.startup)
    programs = {id(each.program.program): each.program for each in waiting}
    for step in range(session.plan.steps):
        for program in (program.without_readers() for program in programs.values()):
            executor.run(program.program, feed=batch_for(session, sorted(program.inputs()), step))
            if hasattr(program.program, "lr_scheduler"):
                session.note("With synthetic data, the learning-rate scheduler was stepped after each update.")
                program.program.lr_scheduler.step()


def refuse_needless_downloads(session: Session) -> None:
    """Once a static graph is built, synthetic data serves in place of a data set that is not yet cached."""
    common = find(paddle, "dataset.common")

    def download(original: Any, url: str, module_name: str, md5sum: Any, save_name: str | None = None) -> Any:
        cached = os.path.join(common.DATA_HOME, module_name, save_name or url.split("/")[-1])
        if session.passes and not os.path.exists(cached):
            raise FileNotFoundError(f"the data set {module_name!r} has not been downloaded")
        return original(url, module_name, md5sum, save_name)

    wrap_everywhere((find(common, "download"), download))


def batch_for(session: Session, inputs: list[DeclaredInput], step: int) -> dict[str, Any]:
    given: dict[str, dict[str, Any]] = {
        name: {"dtype": dtype, "shape": shape} for name, dtype, shape in session.plan.inputs
    }
    size = next((shape[0] for _, _, shape in session.plan.inputs), _BATCH)
    shaped = [each._replace(**given.get(each.name, {})) for each in inputs]
    return {each.name: _feed(each, size, seed_for(step, index)) for index, each in enumerate(shaped)}


def _feed(declared: DeclaredInput, batch: int, seed: int) -> Any:
    rows = batch * _SEQUENCE_LENGTH**declared.lod_level
    defaults = [rows] + [_UNKNOWN_SIZE] * len(declared.shape)
    sizes = [size if size > 0 else default for size, default in zip(declared.shape, defaults)]
    levels = declared.lod_level if sizes[:1] == [rows] else 0
    counts = [batch * _SEQUENCE_LENGTH**level for level in range(levels)]
    lod = [list(range(0, count * _SEQUENCE_LENGTH + 1, _SEQUENCE_LENGTH)) for count in counts]
    return lod_tensor(made_up(declared.dtype, sizes, seed), lod)
