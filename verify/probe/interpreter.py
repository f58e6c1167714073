"""Does what `python ARGUMENTS` does, inside the probe's process."""

from __future__ import annotations

import importlib
import os
import runpy
import sys
import tokenize
import types

from .python_command import PythonCommand
from .rehearsal.instrumenting import Compiler
from .session import Session


def run(command: PythonCommand, session: Session, compiler: Compiler) -> None:
    kind, target, arguments = command
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    sys.argv = [kind or target, *arguments]
    if kind == "-m":
        sys.path.insert(0, os.getcwd())
        vars(runpy)["_run_module_as_main"](target)
    elif kind:
        sys.path.insert(0, "")
        exec(compile(target if kind == "-c" else sys.stdin.read(), "<string>", "exec", dont_inherit=True), vars(module))
    else:
        _run_script(os.path.abspath(target), module, session, compiler)


def _run_script(script: str, module: types.ModuleType, session: Session, compiler: Compiler) -> None:
    sys.path.insert(0, os.path.dirname(script))
    sys.path.append(os.getcwd())
    trains_callable = session.plan.callable and session.is_first_process
    if trains_callable:
        module.__name__ = _module_name(script)
        module.__package__ = module.__name__.rpartition(".")[0]
        sys.modules[module.__name__] = module
    module.__file__ = script
    exec(compiler.compile_file(script), vars(module))
    if trains_callable:
        importlib.import_module("paddle")
        from .driver import train_callable  # needs Paddle

        with tokenize.open(script) as file:
            train_callable(session, vars(module), file.read())


def _module_name(file: str) -> str:
    """The dotted name of a file in its package, whose root is put on the path so that relative imports work."""
    folder, parts = os.path.dirname(file), [os.path.splitext(os.path.basename(file))[0]]
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    sys.path.append(folder)
    return ".".join(parts)
