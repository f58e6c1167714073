"""What a file evaluates as it is imported."""

import ast

from ..program.module import Module
from ..program.scopes import COMPREHENSIONS, Function
from ..program.scripts import is_main_block

_TABLES = (ast.Dict, ast.List, ast.Tuple, ast.Set, *COMPREHENSIONS)


def runs_at_import(module: Module, node: ast.AST) -> bool:
    scope = module.scope(node)
    while scope.parent and not isinstance(scope.node, Function | ast.Lambda):
        scope = scope.parent
    return not scope.parent and not any(map(is_main_block, module.ancestors(node)))


def is_set_aside(module: Module, node: ast.AST) -> bool:
    """Whether it is only kept for later: in the header of a definition, a class's body, an annotation or a table."""
    statement = module.statement(node)
    if isinstance(statement, Function | ast.ClassDef) or isinstance(module.scope(statement).node, ast.ClassDef):
        return True
    if isinstance(statement, ast.AnnAssign) and statement.annotation in (node, *module.ancestors(node)):
        return True
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return False
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    is_table = isinstance(statement.value, _TABLES) or _is_dict_call(statement.value)
    is_whole = is_table and not isinstance(targets[0], ast.Tuple | ast.List) and statement.value is not node
    return is_whole or isinstance(targets[0], ast.Subscript)


def calls_made_on(module: Module, node: ast.AST) -> int:
    """How many calls are chained to it, as in `node(a).b(c)`. A decorator is called once more."""
    calls = 0
    while isinstance(parent := module.parent(node), ast.Call | ast.Attribute):
        if isinstance(parent, ast.Call) and parent.func is not node:
            break
        calls, node = calls + isinstance(parent, ast.Call), parent
    return calls + (node in getattr(parent, "decorator_list", ()))


def _is_dict_call(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in ("dict", "OrderedDict")
