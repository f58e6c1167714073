"""Results that fluid made with `stop_gradient=True`, and that the code then frees, so that they pass a gradient."""

import ast

from ..program.literals import literal
from ..program.module import Module, per_module
from ..program.uses import attributes_named
from ..values.origins import origins
from .readers import files_beside


def is_freed_at_once(module: Module, call: ast.AST) -> bool:
    """Whether the first result gets a name, and the flags that are set right after it free that name."""
    statement = module.statement(call)
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=[values, *_]) | ast.List(elts=[values, *_])], value=value):
            is_first_result = value is call
        case ast.Assign(targets=[values], value=ast.Subscript(value=value, slice=ast.Constant(value=0))):
            is_first_result = value is call
        case _:
            return False
    block = module.block(statement)
    for following in block[block.index(statement) + 1 :] if is_first_result else ():
        match following:
            case ast.Assign(targets=[ast.Attribute(value=flagged, attr="stop_gradient")], value=flag):
                if ast.unparse(flagged) == ast.unparse(values):
                    return literal(flag) is False
            case _:
                return False
    return False


def may_be_freed(module: Module, call: ast.AST) -> bool:
    """Whether some file may set `stop_gradient` to False on a value that comes from the statement of this call."""
    statement = module.statement(call)
    return any(statement in _freed_statements(each) for each in files_beside(module, "stop_gradient"))


@per_module
def _freed_statements(module: Module) -> set[ast.stmt]:
    stores = (node for node in attributes_named(module, "stop_gradient") if isinstance(node.ctx, ast.Store))
    freed = (node.value for node in stores if literal(getattr(module.parent(node), "value", node)) is not True)
    found = (origin for value in freed for origin in origins(module, value, follows_callers=True))
    return {home.statement(node) for home, node in found}
