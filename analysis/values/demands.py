"""What a function demands of a parameter, whoever calls it."""

import ast
from collections.abc import Iterator

from ..program.calls import callee_of, fluid_arguments
from ..program.module import Module, per_module
from ..program.names import qualified_name
from ..program.reaching import reaching_bindings
from .facts import Facts, number
from .fluid_results import layer_names

_NUMBERS = {"builtins.int": number("int"), "builtins.float": number("float")}
_TAKE_IMAGES = layer_names("conv2d conv2d_transpose pool2d")


def asserted_number(module: Module, function: ast.FunctionDef, parameter: ast.arg) -> Facts | None:
    """For `assert isinstance(parameter, float)`."""
    for call in _calls_that_always_run(module, function).get(parameter, ()):
        if isinstance(module.parent(call), ast.Assert) and callee_of(module, call) == "builtins.isinstance":
            return _NUMBERS.get(qualified_name(module, call.args[-1]) or "")
    return None


def is_declared_array(module: Module, parameter: ast.arg) -> bool:
    return parameter.annotation is not None and qualified_name(module, parameter.annotation) == "numpy.ndarray"


def as_demanded(module: Module, function: ast.FunctionDef, parameter: ast.arg, passed: Facts) -> Facts:
    """The facts of what is passed, with what the function itself shows."""
    calls = _calls_that_always_run(module, function).get(parameter, ())
    if passed.rank is None and any(callee_of(module, call) in _TAKE_IMAGES for call in calls):
        return passed.ranked(4)
    return passed


@per_module
def _calls_that_always_run(module: Module, function: ast.FunctionDef) -> dict[ast.AST, list[ast.Call]]:
    """By the parameter that is their first argument."""
    found: dict[ast.AST, list[ast.Call]] = {}
    for call in _opening_calls(function):
        first = call.args[0] if call.args else fluid_arguments(module, call).get("input")
        if isinstance(first, ast.Name) and len(bindings := reaching_bindings(module, first)) == 1:
            found.setdefault(bindings[0], []).append(call)
    return found


def _opening_calls(function: ast.FunctionDef) -> Iterator[ast.Call]:
    """Those that are a whole value or assertion, up to the first statement that may leave or branch."""
    for statement in function.body:
        if not isinstance(statement, ast.Assert | ast.Assign | ast.Expr):
            return
        value = statement.test if isinstance(statement, ast.Assert) else statement.value
        if isinstance(value, ast.Call):
            yield value
