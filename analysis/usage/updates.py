"""A dygraph optimizer that the file makes and steps itself, so that its updates can be written the modern way."""

import ast

from ..dialects import fluid_api
from ..program.calls import callee_of, fluid_arguments, is_method_call, receiver_of
from ..program.module import Module
from ..program.scripts import may_be_imported
from ..program.uses import assigned_name, reads_of, statements_around, user_of
from ..values import value_of
from .gradient_clearing import CLEARING_METHODS, has_exactly_parameters

_STOCK = frozenset(
    fluid_api.canonical(f"fluid.optimizer.{name}") for name in "SGD Momentum Adam Adagrad Adamax RMSProp".split()
)


def stock_optimizers(module: Module, node: ast.expr) -> list[ast.Call]:
    """The file's calls of a stock optimizer that make this value. Empty if it may be anything else."""
    value = value_of(module, node)
    if not value.reliable.makers or not value.reliable.makers <= _STOCK:
        return []
    origins = value.origins(follows_callers=True)
    made = [call for home, call in origins if home is module and isinstance(call, ast.Call)]
    return made if len(made) == len(origins) and all(callee_of(module, call) in _STOCK for call in made) else []


def update_before(module: Module, clearing: ast.AST) -> ast.Call | None:
    """The `minimize` just before `layer.clear_gradients()`, if its optimizer has that layer's parameters."""
    earlier = statements_around(module, module.statement(clearing), range(-1, 0))
    update = earlier[0].value if earlier and isinstance(earlier[0], ast.Expr) else None
    if not is_method_call(update, "minimize"):
        return None
    given = [
        fluid_arguments(module, each).get("parameter_list") for each in stock_optimizers(module, receiver_of(update))
    ]
    is_same = all(each and has_exactly_parameters(module, receiver_of(clearing), each) for each in given)
    return update if given and is_same else None


def updates_under(module: Module, schedule: ast.AST) -> list[ast.stmt]:
    """Each `optimizer.minimize(...)` that advances this new schedule. Empty unless nothing else uses either."""
    variable = assigned_name(module, schedule)
    rates = _all_reads(module, variable) if variable else [schedule]
    making = user_of(module, rates[0]) if len(rates) == 1 else None
    if not isinstance(making, ast.Call) or callee_of(module, making) not in _STOCK or module.source.is_notebook:
        return []
    is_rate = fluid_arguments(module, making).get("learning_rate") is rates[0]
    if not is_rate or module.block(module.statement(making)) is not module.block(module.statement(schedule)):
        return []
    updates: list[ast.stmt] = []
    for read in _all_reads(module, assigned_name(module, making)):
        call = module.parent(module.parent(read) or read)
        statement = module.statement(read)
        if not is_method_call(call, "minimize", *CLEARING_METHODS) or receiver_of(call) is not read:
            return []
        if not isinstance(statement, ast.Expr) or statement.value is not call:
            return []
        if variable and module.scope(read).owner(variable.id) is not module.scope(variable):
            return []
        if is_method_call(call, "minimize"):
            updates.append(statement)
    return updates


def _all_reads(module: Module, target: ast.Name | None) -> list[ast.Name]:
    """Of a variable that is bound here alone; none if there may be others."""
    if not target or len(getattr(module.parent(target), "targets", ())) != 1:
        return []
    scope = module.scope(target)
    is_shared = isinstance(scope.node, ast.ClassDef) or (scope is module.index.globals and may_be_imported(module))
    return [] if is_shared or scope.bindings.get(target.id) != [target] else reads_of(module, target)
