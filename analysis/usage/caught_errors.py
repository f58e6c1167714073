"""Whether the program may go on after an error, so that it matters whether a call raises one."""

import ast

from ..program.calls import called_name
from ..program.module import Module, per_module
from ..values.callers import callers_of, may_be_called_unseen

_DEEPEST = 4
_EXPECTS_ERRORS = ("raises", "suppress")


def may_be_caught(module: Module, node: ast.AST, depth: int = _DEEPEST) -> bool:
    """False only if the node and all the calls that lead to it are in sight, and outside any `try`."""
    for outer in module.ancestors(node):
        if getattr(outer, "handlers", None) or isinstance(outer, ast.Lambda | ast.AsyncFunctionDef):
            return True
        if isinstance(outer, ast.With) and any(map(_expects_errors, outer.items)):
            return True
        if isinstance(outer, ast.FunctionDef):
            return not depth or _may_callers_catch(module, outer, depth - 1)
    return False


@per_module
def _may_callers_catch(module: Module, function: ast.FunctionDef, depth: int) -> bool:
    if may_be_called_unseen(module, function) or function.decorator_list:
        return True
    certain, possible = callers_of(module, function)
    return not certain or any(may_be_caught(home, call, depth) for home, call in (*certain, *possible))


def _expects_errors(item: ast.withitem) -> bool:
    name = called_name(item.context_expr).lower() if isinstance(item.context_expr, ast.Call) else ""
    return any(word in name for word in _EXPECTS_ERRORS)
