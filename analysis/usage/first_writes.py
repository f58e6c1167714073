"""Variables that are made empty, and get their shape from the first `assign` to them."""

import ast

from ..program.calls import callee_of, fluid_arguments
from ..program.module import Module
from ..program.reaching import reaching_bindings
from ..program.scopes import position
from ..program.uses import assigned_name, reads_of, user_of


def first_write(module: Module, creation: ast.AST) -> ast.Call | None:
    """The `assign(value, t)` that is a statement of the same block as `t = creation`, and the first use of `t`.

    None for a variable that can also be reached by its name, or keeps its value between runs.
    """
    if not isinstance(creation, ast.Call) or fluid_arguments(module, creation).keys() & {"name", "persistable"}:
        return None
    name = assigned_name(module, creation)
    later = [read for read in reads_of(module, name) if position(read) > position(creation)] if name else []
    if not later:
        return None
    first = min(later, key=position)
    call = user_of(module, first)
    if not isinstance(call, ast.Call) or callee_of(module, call) != "fluid.layers.assign":
        return None
    statement = module.parent(call)
    is_sibling = isinstance(statement, ast.Expr) and module.block(statement) is module.block(module.statement(creation))
    is_output = fluid_arguments(module, call).get("output") is first
    return call if is_sibling and is_output and reaching_bindings(module, first) == [name] else None


def creation_filled_by(module: Module, call: ast.AST, output: ast.expr | None) -> ast.Assign | None:
    """The `t = create_tensor(...)` whose `first_write` this is."""
    for binding in reaching_bindings(module, output) if isinstance(output, ast.Name) else ():
        statement = module.parent(binding)
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
            is_empty = callee_of(module, statement.value) == "fluid.layers.create_tensor"
            return statement if is_empty and first_write(module, statement.value) is call else None
    return None
