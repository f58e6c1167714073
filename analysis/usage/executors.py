"""The executors of the programs that a file is part of, and which are the support module's on Paddle 2.6."""

import ast

from ..program.modes import EXECUTORS, may_be_called_in_dygraph, reachable_modes
from ..program.module import Module, per_module
from ..program.outline import api_uses, outline_of
from ..program.scripts import may_start_process
from ..program.whole_programs import has_only_seen_users, program_mentions, users_of
from ..values.calls import outside_callee
from .devices import may_run_on_several_devices
from .loaders import may_count_steps, may_run_started_loader
from .readers import files_beside

_HELPERS = ("StepCountingExecutor", "DataParallelExecutor", "AllDevicesExecutor")
_MAY_STAY_AS_IT_IS = ("unfluid: ignore", "_StepCountingExecutor")
"""A suppressed line, or the copy that an earlier release pasted."""


def needs_helper_executor(module: Module) -> bool:
    return (may_run_started_loader(module) and may_count_steps(module)) or may_run_on_several_devices(module)


@per_module
def may_run_graph(module: Module) -> bool:
    """A static program that makes no executor leaves that to a library."""
    if not has_only_seen_users(module) or _makers_beside(module):
        return True
    return any(reachable_modes(user) == {"static"} for user in users_of(module) if may_start_process(user))


def serves_only_dygraph(module: Module) -> bool:
    """Whatever static code is left in the file, unless it opens a program of its own."""
    opens_program = "fluid.program_guard" in outline_of(module).apis
    return not opens_program and may_be_called_in_dygraph(module, ()) and not may_run_graph(module)


def is_always_eager(module: Module) -> bool:
    """For a file that shows no static mode: whether all its users are in sight, and none converts it to a graph."""
    if not has_only_seen_users(module):
        return False
    return not any(program_mentions(user, "to_static", "declarative", "jit") for user in users_of(module))


@per_module
def has_only_helper_executors(module: Module) -> bool:
    """Whether each executor that may run in this file is the support module's, or will be once its file is migrated."""
    makers = _makers_beside(module) if has_only_seen_users(module) else []
    return bool(makers) and all(map(_makes_only_helper_executors, makers))


@per_module
def _makers_beside(module: Module) -> list[Module]:
    return [file for file in files_beside(module, "Executor", "ParallelExecutor", *_HELPERS) if _executors(file)]


@per_module
def _makes_only_helper_executors(module: Module) -> bool:
    if any(sign in module.text for sign in _MAY_STAY_AS_IT_IS):
        return False
    helpers = {"fluid.ParallelExecutor", *(f"support.{name}" for name in _HELPERS)}
    users = map(module.parent, _executors(module))
    made = {outside_callee(module, user) if isinstance(user, ast.Call) else None for user in users} - helpers
    return not made or (made == {"fluid.Executor"} and needs_helper_executor(module))


def _executors(module: Module) -> list[ast.expr]:
    return [node for node, name in api_uses(module).items() if name in EXECUTORS]
