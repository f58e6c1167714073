"""How a backward pass lies to the one before it."""

import ast
from itertools import pairwise

from ..program.calls import receiver_of, tensor_backward_calls
from ..program.module import Module, per_module
from ..program.reaching import reaching_bindings
from ..program.scopes import position


def starts_before_previous_pass(module: Module, backward: ast.AST) -> bool:
    """Whether its loss is a variable that was assigned before the previous pass of the same block."""
    loss, previous = receiver_of(backward), _previous_passes(module).get(backward)
    if not previous or not isinstance(loss, ast.Name):
        return False
    return any(position(binding) < position(previous) for binding in reaching_bindings(module, loss))


@per_module
def _previous_passes(module: Module) -> dict[ast.AST, ast.Call]:
    return {
        later: earlier
        for earlier, later in pairwise(sorted(tensor_backward_calls(module), key=position))
        if module.block(module.statement(earlier)) is module.block(module.statement(later))
    }
