"""Where the ways of several values meet, so that they may come by in turn."""

import ast

from ..program.functions import returns_of
from ..program.module import Module, per_module
from ..program.names import assigned_value
from ..program.reaching import MOST_BINDINGS, reaching_bindings
from ..values.callers import callers_of, methods_by_name
from ..values.origins import Origin, function_of
from .readers import files_beside, stores_of_attribute


def may_have_several_sources(module: Module, node: ast.AST) -> bool:
    """As branches and callers give. A constant does not count, since it mostly stands in for a value to come."""
    match node:
        case ast.IfExp() | ast.BoolOp() | ast.Subscript(ctx=ast.Store()):
            return True
        case ast.Name(ctx=ast.Load()):
            return _count([Origin(module, each) for each in reaching_bindings(module, node)]) > 1
        case ast.Attribute(attr=name, ctx=ast.Load()):
            return _sources_of_attribute(module, name) > 1
        case ast.arg() if function := function_of(module, node):
            return sum(map(len, callers_of(module, function))) > 1
        case ast.FunctionDef():
            return len(returns_of(module, node)) > 1
    return False


@per_module
def _sources_of_attribute(module: Module, name: str) -> int:
    methods = sum(len(methods_by_name(file).get(name, ())) for file in files_beside(module, name))
    stores = stores_of_attribute(module, name)
    return methods + _count(_lasting(stores) if len(stores) < MOST_BINDINGS else stores)


def _count(bindings: list[Origin]) -> int:
    return sum(not isinstance(assigned_value(*each), ast.Constant) for each in bindings)


def _lasting(stores: list[Origin]) -> list[Origin]:
    """Without those that the very next statement overwrites."""
    targets: dict[ast.stmt | None, str] = {module.statement(node): module.code(node) for module, node in stores}
    return [each for each in stores if targets.get(_next_statement(*each)) != each.module.code(each.node)]


def _next_statement(module: Module, node: ast.AST) -> ast.stmt | None:
    block = module.block(statement := module.statement(node))
    return next(iter(block[block.index(statement) + 1 :]), None)
