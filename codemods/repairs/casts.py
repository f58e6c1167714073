"""Finding the `cast` that can move from before an operator to after it."""

import ast
from bisect import bisect_left
from typing import NamedTuple

from ...analysis.program.calls import is_method_call, receiver_of
from ...analysis.program.module import Module, per_module
from ...analysis.program.scopes import position
from ..editing.hoisting import can_hoist, is_repeatable
from .call_settings import written_arguments


class MovableCast(NamedTuple):
    call: ast.Call
    source: ast.expr
    dtype: ast.expr
    statement: ast.stmt | None
    """The assignment that holds it, unless it is written in the argument."""


def movable_cast(module: Module, argument: ast.AST) -> MovableCast | None:
    """The cast that is the argument, or that the previous statement gives to a variable with no other use."""
    if isinstance(argument, ast.Call):
        return _parts(module, argument, None)
    if not isinstance(argument, ast.Name) or not can_hoist(module, argument):
        return None
    statement = module.statement(argument)
    block = module.block(statement)
    index = bisect_left(block, position(statement), key=position)
    previous = block[index - 1] if index else None
    if not (isinstance(previous, ast.Assign) and isinstance(previous.value, ast.Call)):
        return None
    if [getattr(target, "id", None) for target in previous.targets] != [argument.id]:
        return None
    return _parts(module, previous.value, previous) if _is_only_use(module, argument, statement) else None


def _parts(module: Module, call: ast.Call, statement: ast.stmt | None) -> MovableCast | None:
    if is_method_call(call, "astype") and len(call.args) == 1:
        source, dtype = receiver_of(call), call.args[0]
    elif (given := written_arguments(module, call, "cast")).keys() == {"x", "dtype"}:
        source, dtype = given["x"], given["dtype"]
    else:
        return None
    if not is_repeatable(dtype) or "#" in module.code(call):  # Moving it would lose a comment.
        return None
    return MovableCast(call, source, dtype, statement)


def _is_only_use(module: Module, name: ast.Name, statement: ast.stmt) -> bool:
    """Whether nothing else reads the value that the variable has here."""
    scope = module.scope(name)

    def reads_it(node: ast.AST) -> bool:
        if not isinstance(node, ast.Name) or node is name or node.id != name.id:
            return False
        is_read = isinstance(node.ctx, ast.Load) or isinstance(module.parent(node), ast.AugAssign)
        return is_read and module.scope(node).owner(name.id) is scope.owner(name.id)

    if any(map(reads_it, ast.walk(statement))):
        return False
    if name.id in [getattr(target, "id", None) for target in getattr(statement, "targets", ())]:
        return True
    if scope.owner(name.id) is not scope:
        return False
    is_in_loop = any(isinstance(node, ast.For | ast.While) for node in module.ancestors(statement))
    readers = filter(reads_it, reversed(_names_by_id(module)[name.id]))
    # Outside a loop, earlier readers see an earlier value.
    return all(
        module.scope(node) is scope and position(node) < position(statement) and not is_in_loop for node in readers
    )


@per_module
def _names_by_id(module: Module) -> dict[str, list[ast.Name]]:
    found: dict[str, list[ast.Name]] = {}
    for node in module.nodes(ast.Name):
        found.setdefault(node.id, []).append(node)
    return found
