"""Code that asks whether Paddle has a name."""

import ast

from ..program.module import Module
from ..program.names import qualified_name


def probe_of(module: Module, owner: ast.AST) -> ast.Call | None:
    """The `hasattr(owner, name)` or `getattr(owner, name, default)` around it."""
    call = module.parent(owner)
    if not isinstance(call, ast.Call) or call.args[:1] != [owner]:
        return None
    is_probe = (qualified_name(module, call.func), len(call.args)) in (("builtins.hasattr", 2), ("builtins.getattr", 3))
    return call if is_probe else None


def may_be_missing(module: Module, node: ast.AST) -> bool:
    """Whether it stands in a `try` that expects an `AttributeError`."""
    statement = module.statement(node)
    attempt = module.parent(statement)
    if not isinstance(attempt, ast.Try) or statement not in attempt.body:
        return False
    return any(handler.type and "AttributeError" in ast.unparse(handler.type) for handler in attempt.handlers)


def has_other_branch(module: Module, test: ast.AST) -> bool:
    """Whether it decides a choice whose branch for a false answer does more than give up."""
    choice = module.parent(test)
    if isinstance(choice, ast.IfExp):
        return choice.test is test
    return isinstance(choice, ast.If) and bool(choice.orelse) and not isinstance(choice.orelse[-1], ast.Raise)
