"""Whether a value only becomes text for a person to read."""

import ast
import re

from ..program.calls import callee_of, is_method_call, receiver_of
from ..program.module import Module
from ..program.uses import reads_of, user_of
from ..values import Kind, value_of

_READS_MEMBER = re.compile(r"\{\w*[.[]")
LOG_LEVELS = ("debug", "info", "warning", "error")


def is_printed(module: Module, node: ast.AST) -> bool:
    """Whether it goes straight to `print` or a logger, by itself or in a text that is put together there."""
    user = user_of(module, node)
    match user:
        case ast.Call() if callee_of(module, user) == "builtins.print" or is_method_call(user, *LOG_LEVELS):
            return node in user.args
        case ast.Call() if callee_of(module, user) == "builtins.str":
            return is_printed(module, user)
        case ast.Call() if is_method_call(user, "format"):
            text = receiver_of(user)
            is_plain = isinstance(text, ast.Constant) and not _READS_MEMBER.search(str(text.value))
            return is_plain and is_printed(module, user)
        case ast.BinOp(left=ast.Constant(str()), op=ast.Mod()) | ast.Tuple() | ast.JoinedStr() | ast.FormattedValue():
            return is_printed(module, user)
        case ast.BinOp(op=ast.Add()) if value_of(module, node).proved.is_a(Kind.TEXT):
            return is_printed(module, user)
    return False


def is_only_listed(module: Module, table: ast.AST) -> bool:
    """Whether a loop only prints each of its entries, as scripts do with their options."""
    loop = module.statement(table)
    if not isinstance(loop, ast.For):
        return False
    reads = (read for name in ast.walk(loop.target) for read in reads_of(module, name))
    return all(is_printed(module, read) for read in reads)
