"""Code that already allows for the version of Python or of a library."""

import ast
import re

from ...analysis.program.module import Module
from ...analysis.program.scopes import Function

_ASKS_FOR_VERSION = re.compile(
    r"\bsys\.(version|hexversion)|version_info|python_version|(?<!paddle)(?<!fluid)\.__version__|\bhasattr\("
    r"|(?<![a-z])(py|python)_?[23]",
    re.IGNORECASE,
)
_NAME_IS_MISSING = frozenset({"ImportError", "ModuleNotFoundError", "AttributeError", "NameError"})
_ANY_ERROR = frozenset({"", "Exception", "BaseException"})
_LONGEST_PROBE = 3
"""In statements. A longer `try` that catches everything is about something else."""


def is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether it is under a test of such a version, or in a `try` that expects a name to be missing."""
    runs_here = True
    for outer in module.ancestors(node):
        if isinstance(outer, ast.If | ast.IfExp) and _ASKS_FOR_VERSION.search(module.code(outer.test)):
            return True
        if isinstance(outer, ast.BoolOp) and _ASKS_FOR_VERSION.search(module.code(outer.values[0])):
            return True
        is_tried = isinstance(node, ast.ExceptHandler) or (
            runs_here and isinstance(outer, ast.Try) and node in outer.body
        )
        if isinstance(outer, ast.Try) and is_tried and _expects_missing_name(outer):
            return True
        runs_here &= not isinstance(outer, Function | ast.Lambda)
        node = outer
    return False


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
