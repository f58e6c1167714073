"""Whether dygraph code clears its gradients around every backward pass, so that none can add up."""

import ast

from ....analysis.module import Module
from ....analysis.origins import origins
from ..engine import Call
from .receivers import method_calls, reachable_modules, receiver_of, tensor_backward_calls

CLEARING_METHODS = ("clear_gradients", "clear_grad")


def gradients_are_cleared(call: Call) -> bool:
    """Whether every `backward()` within reach plainly starts from cleared gradients of this optimizer's parameters."""
    module, parameters = call.module, call["parameter_list"]
    backwards = tensor_backward_calls(module)
    elsewhere = (other for other in reachable_modules(module, ".backward(") if other is not module)
    if not parameters or not backwards or any(map(tensor_backward_calls, elsewhere)):
        return False
    clearing = {
        module.parent(clear)
        for clear in method_calls(module, *CLEARING_METHODS)
        if _is_this_optimizer(call, receiver_of(clear)) or _owns(module, receiver_of(clear), parameters)
    }
    return any(all(_is_cleared(module, backward, clearing, side) for backward in backwards) for side in (1, -1))


def _is_this_optimizer(call: Call, node: ast.expr) -> bool:
    return [origin.node for origin in origins(call.module, node, guess=True)] == [call.node]


def _owns(module: Module, layer: ast.expr, parameters: ast.expr) -> bool:
    """Whether `parameters` is always `layer.parameters()`."""
    cleared = set(origins(module, layer, guess=True))
    return all(
        origin.module is module
        and origin.node in method_calls(module, "parameters")
        and ast.dump(owner := receiver_of(origin.node)) == ast.dump(layer)
        and cleared.issuperset(origins(module, owner, guess=True))
        for origin in origins(module, parameters, guess=True)
    )


def _is_cleared(module: Module, backward: ast.Call, clearing: set[ast.AST | None], side: int) -> bool:
    """Whether a clearing statement follows it (side 1) or precedes it (-1), with no way round and no other pass."""
    statement: ast.AST | None = module.statement(backward)
    while isinstance(statement, ast.Expr | ast.If | ast.With):
        block = module.block(statement)[::side]
        for neighbour in block[block.index(statement) + 1 :]:
            if neighbour in clearing:
                return True
            for node in ast.walk(neighbour):
                is_jump = side == 1 and isinstance(node, ast.Continue | ast.Break | ast.Return)
                if is_jump or (isinstance(node, ast.Attribute) and node.attr == "backward"):
                    return False
        statement = module.parent(statement)
    return False
