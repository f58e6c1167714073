"""Whether dygraph code clears its gradients around every backward pass, so that none can add up."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..program.calls import called_name, is_method_call, receiver_of, tensor_backward_calls
from ..program.module import Module, per_module
from ..program.outline import reachable_modules
from ..program.scopes import position
from ..values import value_of
from ..values.origins import Origin

CLEARING_METHODS = ("clear_gradients", "clear_grad")
_Side = Literal["before", "after"]
_SIDES: tuple[_Side, ...] = ("before", "after")


@dataclass(frozen=True)
class _Layer:
    """A value that a spelling such as `self.net` may hold. After `net = DataParallel(net)`, `net` may hold two."""

    spelling: str
    origin: Origin


_Cleared = frozenset[_Layer | Origin]
"""Layers, and the calls that make optimizers."""


def gradients_are_cleared(module: Module, making: ast.AST, parameters: ast.expr | None) -> bool:
    """Whether every `backward()` within reach plainly starts from cleared gradients of this optimizer's parameters."""
    if not parameters or not tensor_backward_calls(module) or _imports_a_backward_pass(module):
        return False
    optimizer, layers = Origin(module, making), _layers_with(module, parameters)

    def covers_parameters(cleared: _Cleared) -> bool:
        return optimizer in cleared or bool(layers and layers <= cleared)

    return any(all(map(covers_parameters, _cleared_at_each_pass(module, side))) for side in _SIDES)


def has_exactly_parameters(module: Module, layer: ast.expr, parameters: ast.expr) -> bool:
    """Whether these parameters are always `layer.parameters()`."""
    return len(_layers(module, layer)) == 1 and _layers_with(module, parameters) == _layers(module, layer)


@per_module
def _imports_a_backward_pass(module: Module) -> bool:
    return any(tensor_backward_calls(other) for other in reachable_modules(module, ".backward(") if other is not module)


def _layers(module: Module, node: ast.expr) -> set[_Layer]:
    return {_Layer(ast.unparse(node), origin) for origin in value_of(module, node).origins(follows_callers=True)}


def _layers_with(module: Module, parameters: ast.expr) -> set[_Layer]:
    """What `layer` may be, if these parameters are always `layer.parameters()`; otherwise nothing."""
    found = value_of(module, parameters).origins(follows_callers=True)
    if not all(origin.module is module and is_method_call(origin.node, "parameters") for origin in found):
        return set()
    return {layer for origin in found for layer in _layers(module, receiver_of(origin.node))}


@per_module
def _cleared_at_each_pass(module: Module, side: _Side) -> set[_Cleared]:
    return {_cleared_around(module, backward, side) for backward in tensor_backward_calls(module)}


def _cleared_around(module: Module, backward: ast.Call, side: _Side) -> _Cleared:
    """What is cleared on this side of a pass, with no way round and no other pass in between."""
    cleared: set[_Layer | Origin] = set()
    for statement in _neighbours(module, backward, side):
        if _interrupts(module, statement, side):
            break
        cleared |= _cleared_by(module, statement)
    return frozenset(cleared)


def _neighbours(module: Module, backward: ast.Call, side: _Side) -> Iterator[ast.stmt]:
    """The statements on this side of a pass, nearest first, up to the edge of its loop or function."""
    statement: ast.AST | None = module.statement(backward)
    while isinstance(statement, ast.Expr | ast.If | ast.With):
        block = module.block(statement)
        place = bisect_left(block, position(statement), key=position)
        for index in range(place + 1, len(block)) if side == "after" else reversed(range(place)):
            yield block[index]
        statement = module.parent(statement)


def _cleared_by(module: Module, statement: ast.stmt) -> set[_Layer | Origin]:
    """The receiver of a clearing statement as a layer and, if it has only one origin, as an optimizer."""
    if not isinstance(statement, ast.Expr) or not is_method_call(statement.value, *CLEARING_METHODS):
        return set()
    layers = _layers(module, receiver_of(statement.value))
    optimizers = {layer.origin for layer in layers} if len(layers) == 1 else set()
    return layers | optimizers


def _interrupts(module: Module, statement: ast.stmt, side: _Side) -> bool:
    """Whether it may run another pass or, after a pass, holds a jump that may skip the clearing."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and called_name(node) in _names_that_run_a_pass(module):
            return True
        if side == "after" and isinstance(node, ast.Continue | ast.Break | ast.Return):
            return True
    return False


@per_module
def _names_that_run_a_pass(module: Module) -> set[str]:
    """`backward`, and the names of the file's functions and methods that call it, directly or not."""
    callers: dict[str, set[str]] = defaultdict(set)
    for call in module.nodes(ast.Call):
        if function := module.enclosing(call, ast.FunctionDef):
            callers[called_name(call)].add(function.name)
    names: set[str] = set()
    pending = ["backward"]
    while pending:
        name = pending.pop()
        names.add(name)
        pending += callers.pop(name, ())
    return names
