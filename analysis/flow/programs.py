"""Startup programs: which one is current, and when an `Executor` runs one."""

from collections.abc import Mapping

from .graph import StartupRun
from .state import Interpretation
from .values import AbstractValue, EvaluatedCall, Instance, Passed, Unknown, values_of

_GUARD = "fluid.program_guard"


def guard(arguments: Mapping[str, Passed]) -> Instance:
    return Instance(None, _GUARD, {"startup_program": values_of(arguments).get("startup_program")})


def enter(run: Interpretation, manager: AbstractValue) -> None:
    """Do what a `with` statement does if this is a `program_guard`. The caller restores `run.startup`."""
    if isinstance(manager, Instance) and manager.base == _GUARD:
        startup = manager.attributes["startup_program"]
        if startup is not None:
            run.startup = startup if isinstance(startup, Instance | Unknown) else Unknown()
            run.startups.add(run.startup)


def known(program: AbstractValue) -> AbstractValue:
    """The program, if it has an identity to compare."""
    return program if isinstance(program, Instance | Unknown) else None


def note_run(run: Interpretation, call: EvaluatedCall) -> None:
    program = call.get(0, "program")
    is_startup = known(program) in run.startups
    may_be_startup = len(call.values()) == 1 and program is not None and not isinstance(program, Instance)
    if is_startup or may_be_startup:
        found = StartupRun(call.site, run.tick(), run.guard, run.activation, program if is_startup else None)
        run.trace.startup_runs.append(found)
