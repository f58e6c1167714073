"""Prepares a process, and runs the user's program in it under the hooks."""

from __future__ import annotations

import faulthandler
import json
import os
import sys
from typing import Any

from . import frames, interpreter
from .importing import import_library
from .isolation.commands import refuse_commands
from .isolation.files import NativeFiles, allow_moves_between_mounts
from .isolation.guard import WriteGuard
from .isolation.imports import redirect_imports
from .isolation.mirror import mirrored
from .patching import when_imported
from .plan import Plan
from .process_end import ProcessEnd
from .python_command import parse_python_command
from .rehearsal.clock import install_clock
from .rehearsal.instrumenting import Compiler
from .rehearsal.loops import Loops
from .rehearsal.printing import Printing
from .rehearsal.saving import Saving
from .seeding import preserving_draws, seed_generators, watch_shuffles
from .session import Session


def main(plan_file: str, is_first_process: bool, arguments: list[str]) -> None:
    command = parse_python_command(arguments)
    if command is None:
        os.execv(sys.executable, [sys.executable, *arguments])
    with open(plan_file, encoding="utf-8") as file:
        plan = Plan(**json.load(file))
    faulthandler.enable(all_threads=False)
    session = Session(plan, is_first_process)
    # Like a forked one, a process that `multiprocessing` starts is taken for a worker until it trains.
    session.is_observed = is_first_process or command.kind != "-c"
    session.catch_up()
    frames.OWN_FOLDERS += [os.path.dirname(mirrored(plan.mirror, file)) for file in plan.rewritten]
    sys.executable = plan.interpreter or sys.executable
    loops = Loops(session)
    compiler, process_end = Compiler(session, loops), ProcessEnd(session)
    files = _watch_files(session)
    if plan.modules and is_first_process:
        compiler.install()
        import_library(session, files)

    def install_hooks(paddle: Any) -> None:
        from . import hooks  # needs Paddle

        hooks.install_hooks(session, files, loops)

    # Not now, so that the program can set Paddle's flags first.
    when_imported("paddle", install_hooks, preserving_draws)
    compiler.install()
    process_end.install()
    seed_generators(session)
    if plan.compare:
        watch_shuffles(session)
    if plan.compare and plan.rehearse:
        install_clock(*plan.clock)
        Printing(session).install()
    process_end.run(lambda: interpreter.run(command, session, compiler))


def _watch_files(session: Session) -> NativeFiles:
    plan = session.plan
    guard, saving = WriteGuard(plan.scratch, plan.mirror), Saving(session)
    allow_moves_between_mounts()
    redirect_imports(plan)
    if plan.mirror:
        guard.install()
    if plan.refuse_commands:
        refuse_commands(session)
    saving.install()
    return NativeFiles(guard, saving)
