"""Started loaders, which end each epoch with `EOFException`, and the executors that may run them."""

import ast
import re
from itertools import chain

from ..dialects import fluid_api
from ..program.literals import literal
from ..program.module import Module, per_module
from ..program.outline import api_uses, importers_of, outline_of, reachable_apis, reachable_modules
from ..program.whole_programs import files_maybe_loaded, program_mentions, scripts_running
from .schedules import is_schedule

_ONLY_WITH_STARTED_LOADERS = frozenset(
    {"fluid.core.EOFException", "fluid.layers.py_reader", "fluid.layers.create_py_reader_by_data"}
)
_OTHER_COUNTERS = re.compile(r"counter|Average|Lookahead|DGC|contrib|incubate")
_COUNTING_EXECUTORS = frozenset({"support.StepCountingExecutor", "support.DataParallelExecutor"})
_LOADERS = frozenset({"fluid.io.DataLoader.from_generator", "fluid.io.PyReader"})


@per_module
def may_run_started_loader(module: Module) -> bool:
    """Whether such a loader shows in this file, in a file that imports it, or in anything that they may load."""
    importers = filter(None, map(module.project.imported, importers_of(module)))
    picked = files_maybe_loaded(module, "EOFException", "py_reader", "iterable")
    return any(map(_reaches_started_loader, chain([module], importers, picked)))


@per_module
def may_count_steps(module: Module) -> bool:
    """Whether a process with this file may have a schedule or another counter, which an empty run advanced."""
    scripts = scripts_running(module)
    names = {name for script in scripts for name in reachable_apis(script)}
    is_by_name = any(program_mentions(script, "increment", "getattr(", "load_inference_model") for script in scripts)
    return not scripts or is_by_name or any(is_schedule(name) or _OTHER_COUNTERS.search(name) for name in names)


def imported_executor_makers(module: Module) -> list[Module]:
    """The files that this one imports, directly or not, and that make an executor."""
    others = (other for other in reachable_modules(module, "Executor(") if other is not module)
    return [other for other in others if "fluid.Executor" in outline_of(other).apis]


def has_counting_executor(module: Module) -> bool:
    """Whether a migration gives the file an executor that counts the empty run, or an earlier one has."""
    if "fluid.Executor" in outline_of(module).fluid_names:
        return may_run_started_loader(module)
    return not _COUNTING_EXECUTORS.isdisjoint(module.project.helpers_named_in(module).values())


def _reaches_started_loader(module: Module) -> bool:
    used = reachable_apis(module)
    if used & _ONLY_WITH_STARTED_LOADERS:
        return True
    return bool(used & _LOADERS) and any(map(_makes_started_loader, reachable_modules(module, "paddle")))


def _makes_started_loader(module: Module) -> bool:
    """A bare `except` may end the epoch, so `iterable` is the only sign."""
    uses = ((module.parent(node), name) for node, name in api_uses(module).items() if name in _LOADERS)
    return any(isinstance(use, ast.Call) and not _is_iterable(use, name) for use, name in uses)


def _is_iterable(loader: ast.Call, name: str) -> bool:
    """Whether the call leaves `iterable` at its default, or writes it as True."""
    signature = fluid_api.signature(name)
    written = signature.bind_written(loader).get("iterable") if signature else None
    return literal(written) is True if written else all(word.arg for word in loader.keywords)
