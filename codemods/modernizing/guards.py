"""Code that already allows for the version of Python or of a library."""

import ast
import re

from ...analysis.dialects.fluid_api import is_paddle
from ...analysis.program.calls import callee_of
from ...analysis.program.literals import literal
from ...analysis.program.module import Module
from ...analysis.program.names import qualified_name
from ...analysis.program.scopes import Function

_ASKS_FOR_VERSION = re.compile(
    r"\bsys\.(version|hexversion)|version_info|python_version|(?<!paddle)(?<!fluid)\.__version__"
    r"|(?<![a-z])(py|python)_?[23]",
    re.IGNORECASE,
)
_NAME_IS_MISSING = frozenset({"ImportError", "ModuleNotFoundError", "AttributeError", "NameError"})
_ANY_ERROR = frozenset({"", "Exception", "BaseException"})
_LONGEST_PROBE = 3
"""In statements. A longer `try` that catches everything is about something else."""


def is_guarded(module: Module, outdated: ast.AST) -> bool:
    """Whether it is under a test of such a version, or in a `try` that expects a name to be missing."""
    node, runs_here = outdated, True
    for outer in module.ancestors(outdated):
        match outer:
            case ast.If(test) | ast.IfExp(test) | ast.BoolOp(_, [test, *_]) if _tells_version(module, test, outdated):
                return True
            case ast.Try(body) if isinstance(node, ast.ExceptHandler) or (runs_here and node in body):
                if _expects_missing_name(outer):
                    return True
        runs_here &= not isinstance(outer, Function | ast.Lambda)
        node = outer
    return False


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
