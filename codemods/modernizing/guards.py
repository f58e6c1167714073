"""Code that already allows for the version of Python or of a library."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from operator import is_not

from ...analysis.dialects.fluid_api import is_paddle
from ...analysis.program.calls import callee_of
from ...analysis.program.literals import literal
from ...analysis.program.module import Module
from ...analysis.program.names import qualified_name
from ...analysis.program.scopes import Function
from .python_versions import outcome_on_python_3

_ASKS_FOR_VERSION = re.compile(
    r"\bsys\.(version|hexversion)|version_info|python_version|(?<!paddle)(?<!fluid)\.__version__"
    r"|(?<![a-z])(py|python)_?[23]",
    re.IGNORECASE,
)
_NAME_IS_MISSING = frozenset({"ImportError", "ModuleNotFoundError", "AttributeError", "NameError"})
_ANY_ERROR = frozenset({"", "Exception", "BaseException"})
_SUCCESSORS = frozenset(f"builtins.{name}" for name in "str int range chr input".split())
_LONGEST_PROBE = 3
"""In statements. A longer `try` that catches everything is about something else."""


def is_guarded(module: Module, outdated: ast.AST) -> bool:
    """Whether a test of such a version may keep it from running, or a `try` expects a name to be missing."""
    node, runs_here = outdated, True
    for outer in module.ancestors(outdated):
        match outer:
            case ast.If(test, body) | ast.IfExp(test, body) if node is not test:
                is_in_body = node in body if isinstance(body, list) else node is body
                if _shields(module, test, outdated, runs_if=is_in_body):
                    return True
            case ast.BoolOp(joint, operands):
                earlier = takewhile(partial(is_not, node), operands)
                if any(_shields(module, test, outdated, runs_if=isinstance(joint, ast.And)) for test in earlier):
                    return True
            case ast.Try(body) if isinstance(node, ast.ExceptHandler) or (runs_here and node in body):
                if _expects_missing_name(outer):
                    return True
        runs_here &= not isinstance(outer, Function | ast.Lambda)
        node = outer
    return False


def _shields(module: Module, test: ast.expr, outdated: ast.AST, *, runs_if: bool) -> bool:
    """Where Python 3 settles a test, only the other branch is guarded. Where a version leaves it open, both are."""
    outcome = _outcome(module, test)
    if outcome is not None:
        return outcome != runs_if
    return any(_tells_version(module, part, outdated) for part in _open_parts(module, test))


def _outcome(module: Module, test: ast.expr) -> bool | None:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            outcome = _outcome(module, operand)
            return None if outcome is None else not outcome
        case ast.BoolOp(joint, operands):
            outcomes, decisive = {_outcome(module, each) for each in operands}, isinstance(joint, ast.Or)
            return decisive if decisive in outcomes else None if None in outcomes else not decisive
        case ast.Name() if qualified_name(module, test) in _SUCCESSORS:
            return True  # As in `PY3 and str or unicode`.
    return outcome_on_python_3(module, test)


def _open_parts(module: Module, test: ast.expr) -> Iterator[ast.expr]:
    """The operands of its `and`, `or` and `not` that Python 3 does not settle."""
    if _outcome(module, test) is not None:
        return
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            yield from _open_parts(module, operand)
        case ast.BoolOp(_, operands):
            for operand in operands:
                yield from _open_parts(module, operand)
        case _:
            yield test


def _tells_version(module: Module, test: ast.expr, outdated: ast.AST) -> bool:
    code = module.code(test)
    if _ASKS_FOR_VERSION.search(code):
        return True
    return "hasattr" in code and any(_probes_for(module, part, outdated) for part in ast.walk(test))


def _probes_for(module: Module, call: ast.AST, outdated: ast.AST) -> bool:
    """Whether it is a `hasattr` of a library, of the object that the outdated code uses, or for that code's name."""
    if not isinstance(call, ast.Call) or callee_of(module, call) != "builtins.hasattr" or len(call.args) != 2:
        return False
    subject, name = call.args
    if library := qualified_name(module, subject):
        return not is_paddle(library)
    used = module.code(getattr(outdated, "func", outdated))
    owner, _, last = used.rpartition(".")
    return module.code(subject) in (used, owner) or literal(name) == last


def _expects_missing_name(attempt: ast.Try) -> bool:
    types = (getattr(handler.type, "elts", [handler.type]) for handler in attempt.handlers)
    caught = {ast.unparse(each) if each else "" for several in types for each in several}
    if caught & _NAME_IS_MISSING:
        return True
    only_names = len(attempt.body) <= _LONGEST_PROBE and not any(
        isinstance(node, ast.Call) and getattr(node.func, "id", "") != "reload"
        for statement in attempt.body[:1]
        for node in ast.walk(statement)
    )
    return bool(caught & _ANY_ERROR) and only_names
