"""Which assignments to a variable a read of it may see."""

import ast
from bisect import bisect_left

from .module import Module, per_module
from .scopes import end_position, position

MOST_BINDINGS = 60
"""A read that may see more than this many counts as unknown."""


def reaching_bindings(module: Module, use: ast.Name) -> list[ast.AST]:
    """The bindings whose value a read of a variable may see. A list longer than `MOST_BINDINGS` may be cut short."""
    scope = module.scope(use)
    owner = scope.owner(use.id)
    bindings = owner.bindings.get(use.id, []) if owner else []
    if owner is not scope or len(bindings) < 2 or use.id in _declared_names(module):
        return bindings
    ancestors = list(module.ancestors(use))
    reaching = []
    overwritten_at = (0, 0)
    for index in reversed(range(bisect_left(bindings, position(use), key=position))):
        binding = bindings[index]
        statement = module.statement(binding)
        if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign) and statement in ancestors:
            continue  # The `x` of `x = f(x)` is bound after it is read.
        reaching.append(binding)
        if _always_precedes(module, binding, use) or len(reaching) > MOST_BINDINGS:
            overwritten_at = position(binding)
            break
    for loop in ancestors:  # What a loop binds further down is seen in its next round.
        if isinstance(loop, ast.For | ast.While) and position(loop) > overwritten_at:
            first = bisect_left(bindings, position(loop), key=position)
            end = bisect_left(bindings, end_position(loop), key=position)
            reaching += bindings[first : min(end, first + MOST_BINDINGS + 1)]
    return list(dict.fromkeys(reaching))


@per_module
def _declared_names(module: Module) -> set[str]:
    """The names in any `global` or `nonlocal` statement, which a call may bind anew."""
    return {name for scope in module.index.opened_by.values() for name in scope.declared}


def _always_precedes(module: Module, binding: ast.AST, use: ast.Name) -> bool:
    """Whether every way to a read passes this binding, which is written above it."""
    if isinstance(binding, ast.arg):
        return True
    if isinstance(module.parent(binding), ast.NamedExpr):
        return False
    statement = module.statement(binding)
    if isinstance(statement, ast.For | ast.With):
        return position(statement.body[0]) <= position(use) < end_position(statement.body[-1])
    return position(use) < end_position(module.block(statement)[-1]) and not isinstance(statement, ast.Try)
