"""What a call of one of the project's functions takes and gives."""

import ast
from collections import defaultdict

from ..dialects.signatures import Signature, signature_of
from .module import Module, per_module
from .scopes import Function, is_static_method

Exit = ast.Return | ast.Yield | ast.YieldFrom


@per_module
def call_signature(module: Module, function: Function) -> Signature:
    """The parameters as a caller sees them: a method's without `self`."""
    is_bound = isinstance(module.parent(function), ast.ClassDef) and not is_static_method(function)
    return signature_of(function.args, skip_self=is_bound)


def exits_of(module: Module, function: ast.AST) -> list[Exit]:
    """The function's own returns, then its yields."""
    return _exits(module).get(function, [])


@per_module
def returns_of(module: Module, function: ast.AST) -> list[ast.Return]:
    return [node for node in exits_of(module, function) if isinstance(node, ast.Return)]


def may_fall_through(block: list[ast.stmt]) -> bool:
    """Whether the block may run to its end without returning or raising."""
    last = block[-1] if block else None
    while isinstance(last, ast.If) and not may_fall_through(last.body):
        last = last.orelse[-1] if last.orelse else None
    if isinstance(last, ast.With):
        return may_fall_through(last.body)
    return not isinstance(last, ast.Return | ast.Raise)


@per_module
def _exits(module: Module) -> dict[ast.AST, list[Exit]]:
    every: list[Exit] = [*module.nodes(ast.Return), *module.nodes(ast.Yield), *module.nodes(ast.YieldFrom)]
    exits: dict[ast.AST, list[Exit]] = defaultdict(list)
    for node in every:
        exits[module.scope(node).node].append(node)
    return exits
