"""Programs that are spread over several devices, and the files whose executors may run them."""

import ast

from ..dialects import fluid_api
from ..program.calls import callee_of, method_calls
from ..program.literals import literal, written_items
from ..program.module import Module, per_module
from ..program.outline import importers_of, reachable_modules
from ..program.whole_programs import files_maybe_loaded
from ..values import value_of

_PLACES = frozenset({"fluid.CPUPlace", "fluid.CUDAPlace"})
_HELPER = "spread_over_devices"


def is_one_place(module: Module, places: ast.AST | None) -> bool:
    """Whether this is sure to be a place, or a list of one."""
    return places is not None and all(_makes_one_place(*origin) for origin in value_of(module, places).origins())


@per_module
def may_run_on_several_devices(module: Module) -> bool:
    """Whether such a program is made in this file, in a file that imports it, or in anything that they may load."""
    importers = filter(None, map(module.project.imported, importers_of(module)))
    picked = files_maybe_loaded(module, "with_data_parallel", _HELPER)
    return any(map(_reaches_spread_program, (module, *importers, *picked)))


@per_module
def _reaches_spread_program(module: Module) -> bool:
    was_migrated = any(
        f"support.{_HELPER}" in module.project.helpers_named_in(other).values()
        for other in reachable_modules(module, _HELPER)
    )
    return was_migrated or any(map(_spreads_program, reachable_modules(module, "with_data_parallel")))


@per_module
def _spreads_program(module: Module) -> bool:
    signature = fluid_api.signature(fluid_api.canonical("fluid.CompiledProgram.with_data_parallel"))
    assert signature
    calls = method_calls(module, "with_data_parallel")
    return not all(is_one_place(module, signature.bind_written(call).get("places")) for call in calls)


def _makes_one_place(module: Module, maker: ast.AST) -> bool:
    if isinstance(maker, ast.Call) and callee_of(module, maker) == "fluid.cpu_places":
        return [literal(count) for count in maker.args] == [1]
    if isinstance(maker, ast.List | ast.Tuple):
        return len(written_items(maker) or ()) == 1
    return callee_of(module, maker) in _PLACES
