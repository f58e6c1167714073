"""`getattr` with a name that is computed."""

import ast
import re

from ..program.calls import callee_of, is_method_call, receiver_of
from ..program.literals import literal, written_items
from ..program.module import Module
from ..program.uses import assigned_target, uses_of_target
from ..values import value_of

_FIELD = re.compile(r"%s|\{\d*\}")


def plain_getattr(module: Module, owner: ast.AST) -> ast.Call | None:
    """The `getattr(owner, name)` around it. With a default, a member that is now missing would go unnoticed."""
    call = module.parent(owner)
    if not isinstance(call, ast.Call) or callee_of(module, call) != "builtins.getattr":
        return None
    return call if len(call.args) == 2 and call.args[0] is owner and not isinstance(call.args[1], ast.Starred) else None


def is_asked_for_function_of_one(module: Module, owner: ast.AST) -> bool:
    """Whether `getattr(owner, name)`, with or without a default, gives what is applied to one value; or
    `hasattr(owner, name)` is the test of a branch that does so."""
    call = module.parent(owner)
    if not isinstance(call, ast.Call) or call.args[:1] != [owner] or len(call.args) < 2:
        return False
    if callee_of(module, call) != "builtins.hasattr":
        return callee_of(module, call) == "builtins.getattr" and _is_applied_to_one_value(module, call)
    branch = module.parent(call)
    return isinstance(branch, ast.If | ast.IfExp) and any(
        isinstance(other, ast.Call)
        and callee_of(module, other) == "builtins.getattr"
        and list(map(ast.dump, other.args[:2])) == list(map(ast.dump, call.args))
        and _is_applied_to_one_value(module, other)
        for other in ast.walk(branch)
    )


def possible_names(module: Module, name: ast.AST) -> re.Pattern[str] | None:
    """What each value of the expression matches, if its text is written out in whole or in part."""
    patterns = [_pattern(*origin) for origin in value_of(module, name).origins()]
    return re.compile("|".join(filter(None, patterns))) if all(patterns) else None


def _is_applied_to_one_value(module: Module, function: ast.expr) -> bool:
    """Whether it is called, at once or by the name that it is given, and never with anything but one argument."""
    while isinstance(choice := module.parent(function), ast.IfExp | ast.BoolOp):
        function = choice
    target = assigned_target(module, function)
    uses = uses_of_target(module, target) if target else [function]
    calls = [call for use in uses if isinstance(call := module.parent(use), ast.Call) and call.func is use]
    return bool(calls) and all(
        len(call.args) == 1 and not call.keywords and not isinstance(call.args[0], ast.Starred) for call in calls
    )


def _pattern(module: Module, node: ast.AST) -> str | None:
    if isinstance(text := literal(node), str):
        return re.escape(text)
    loop = module.parent(node)
    if isinstance(loop, ast.For | ast.comprehension) and loop.target is node:
        texts = [literal(item) for item in written_items(loop.iter) or ()]
        return "|".join(map(re.escape, texts)) if all(isinstance(text, str) for text in texts) else None
    parts: list[ast.expr] = []
    if isinstance(node, ast.JoinedStr):
        parts = node.values
    elif isinstance(node, ast.BinOp):
        parts = [node.left] if isinstance(node.op, ast.Mod) else [node.left, node.right]
    elif is_method_call(node, "format"):
        parts = [receiver_of(node)]
    texts = [text if isinstance(text := literal(part), str) else "%s" for part in parts]
    pieces = _FIELD.split("".join(texts))
    return r"\w*".join(map(re.escape, pieces)) if any(pieces) else None
