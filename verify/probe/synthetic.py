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
_SHORTEST, _LONGEST = 2, 5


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
    ragged = {each.name for each in inputs if each.lod_level}  # Their rows are steps, and no samples.
    size = next((shape[0] for name, _, shape in session.plan.inputs if name not in ragged), _BATCH)
    shaped = [each._replace(**given.get(each.name, {})) for each in inputs]
    return {each.name: _feed(each, size, step, seed_for(step, index)) for index, each in enumerate(shaped)}


def _feed(declared: DeclaredInput, batch: int, step: int, seed: int) -> Any:
    lod = _ragged(batch, declared.lod_level, step)
    defaults = [lod[-1][-1] if lod else batch] + [_UNKNOWN_SIZE] * len(declared.shape)
    sizes = [size if size > 0 else default for size, default in zip(declared.shape, defaults)]
    if lod and sizes:  # The number of rows may be given.
        lod[-1] = [offset * sizes[0] // lod[-1][-1] for offset in lod[-1]]
    return lod_tensor(made_up(declared.dtype, sizes, seed), lod)


def _ragged(batch: int, levels: int, step: int) -> list[list[int]]:
    """Offsets of sequences whose lengths differ. All inputs of a step share them, as words and their tags must."""
    generator = np.random.RandomState(step)
    lod: list[list[int]] = []
    for _ in range(levels):
        count = lod[-1][-1] if lod else batch
        lengths = _SHORTEST + generator.permutation(count + 1)[:count] % (_LONGEST - _SHORTEST + 1)
        lod.append([0, *lengths.cumsum().tolist()])
    return lod
