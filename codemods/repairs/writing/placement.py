"""Whether a repair can be a statement of its own."""

import ast

from ....analysis.dialects import fluid_api, operators
from ....analysis.program import names
from ....analysis.program.module import Module, per_module
from ...editing.hoisting import can_hoist

_SIMPLE_STATEMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Expr)
_UNCONDITIONAL = (ast.Call, ast.keyword, ast.BinOp, ast.UnaryOp, ast.List, ast.Tuple, ast.Attribute, ast.Subscript)
_STATEFUL_PARAMETERS = frozenset({"param_attr", "attr", "seed", "out", "output"})


def can_precede(module: Module, node: ast.expr) -> bool:
    """Whether a new statement, just before the one that holds the expression, may evaluate it."""
    if can_hoist(module, node):
        return True
    statement = module.statement(node)
    if not isinstance(statement, _SIMPLE_STATEMENTS) or isinstance(module.parent(statement), ast.ClassDef):
        return False
    if statement in _statements_with_walrus(module):
        return False
    holder = next(parent for parent in module.ancestors(node) if not isinstance(parent, _UNCONDITIONAL))
    return holder is statement and _is_order_free(module, node)


@per_module
def _statements_with_walrus(module: Module) -> set[ast.stmt]:
    return {module.statement(node) for node in module.nodes(ast.NamedExpr)}


def _is_order_free(module: Module, node: ast.expr) -> bool:
    """Whether it only applies deterministic operators without parameters to variables."""
    pending: list[ast.AST] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.Call):
            name = names.qualified_name(module, part.func) or ""
            home, _, operator = name.rpartition(".")
            signature = fluid_api.signature(name)
            if home != "fluid.layers" or not signature or operator in operators.RANDOM:
                return False
            if not _STATEFUL_PARAMETERS.isdisjoint(signature.parameters):
                return False
            pending += [*part.args, *(keyword.value for keyword in part.keywords)]
        elif isinstance(part, ast.BinOp | ast.UnaryOp | ast.Compare | ast.List | ast.Tuple):
            pending += [child for child in ast.iter_child_nodes(part) if isinstance(child, ast.expr)]
        elif not isinstance(part, ast.Name | ast.Constant):
            return False
    return True
