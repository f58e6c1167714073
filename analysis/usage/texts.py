"""Values that become part of a text, and whether the program goes on to use that text."""

import ast

from ..program.calls import called_name, is_method_call
from ..program.literals import literal
from ..program.module import Module
from ..program.uses import assigned_name, reads_of, user_of

_SHOW = frozenset({"print", "write", "warn", "debug", "info", "warning", "error", "critical", "exception", "log"})
_JOIN = (ast.BinOp, ast.Tuple, ast.FormattedValue, ast.JoinedStr)
_MOST_STEPS = 40


def is_formatted(module: Module, node: ast.AST) -> bool:
    """Whether it fills a field of an f-string, of `format`, or of a `%` format that has no `%r`."""
    user = user_of(module, node)
    if isinstance(user, ast.FormattedValue):
        return user.conversion != ord("r")
    if is_method_call(user, "format"):
        return True
    user = module.parent(user) if isinstance(user, ast.Tuple) else user
    text = literal(user.left) if isinstance(user, ast.BinOp) and isinstance(user.op, ast.Mod) else None
    return isinstance(text, str) and "%s" in text and "%r" not in text


def is_only_shown(module: Module, text: ast.AST) -> bool:
    """Whether each text that it becomes a part of is printed, logged, or the message of an error."""
    pending, seen = [text], {text}
    while pending and len(seen) < _MOST_STEPS:
        node = pending.pop()
        user = user_of(module, node)
        wholes: list[ast.AST] = []
        if isinstance(user, _JOIN) or is_method_call(user, "format"):
            wholes = [user] if user else []
        elif name := assigned_name(module, node):
            wholes = [*reads_of(module, name)]
            if not wholes:
                return False
        elif not _shows(module, user, node):
            return False
        pending += [whole for whole in wholes if whole not in seen]
        seen.update(wholes)
    return not pending


def _shows(module: Module, user: ast.AST | None, text: ast.AST) -> bool:
    if isinstance(user, ast.Call):
        return called_name(user) in _SHOW or isinstance(module.parent(user), ast.Raise)
    return isinstance(user, ast.Assert) and user.msg is text
