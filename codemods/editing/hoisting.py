"""When an expression may be evaluated earlier, in another order, or twice."""

import ast
from collections.abc import Iterator

from ...analysis.program.module import Module
from ...analysis.program.names import attribute_access, qualified_name
from ...analysis.program.scopes import end_position, position
from .lines import is_elif

_INERT_CALLS = (
    "fluid.ParamAttr",
    "fluid.initializer.",
    "fluid.regularizer.",
    "fluid.clip.GradientClipBy",
    "fluid.default_",
    "fluid.CPUPlace",
    "fluid.CUDAPlace",
    "math.",
    "os.path.",
    *(f"builtins.{name}" for name in ("abs", "bool", "float", "int", "len", "max", "min", "range", "str")),
)
_EFFECTS = (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr)
_STRAIGHT_STATEMENTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.If, ast.For, ast.With)
_ALWAYS_EVALUATE = (
    *(ast.Call, ast.keyword, ast.Starred, ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Subscript, ast.Slice),
    *(ast.Tuple, ast.List, ast.Set, ast.Dict, ast.withitem, ast.Yield, ast.Await, ast.NamedExpr),
)


def is_repeatable(node: ast.AST) -> bool:
    """Whether writing the expression twice costs nothing and changes nothing: `x`, `self.size`, `x.shape[1]`."""
    if isinstance(node, ast.Attribute):
        return is_repeatable(node.value)
    if isinstance(node, ast.Subscript):
        is_shape = isinstance(node.value, ast.Attribute) and node.value.attr == "shape"
        is_key = isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
        return (is_shape or is_key) and is_repeatable(node.value) and is_repeatable(node.slice)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.operand, ast.Constant)
    if isinstance(node, ast.List | ast.Tuple):
        return all(map(is_repeatable, node.elts))
    return isinstance(node, ast.Name | ast.Constant)


def has_effects(module: Module, node: ast.AST) -> bool:
    """Whether it may matter when the expression is evaluated: it may draw a number or create a parameter."""
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, _EFFECTS) or (isinstance(current, ast.Call) and not _is_inert(module, current)):
            return True
        if not isinstance(current, ast.Lambda | ast.Name | ast.Constant):
            pending += ast.iter_child_nodes(current)
    return False


def names_assigned_in(node: ast.AST) -> set[str]:
    """By `:=`."""
    return {inner.target.id for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)}


def reads_any(node: ast.AST, names: set[str]) -> bool:
    return bool(names) and any(isinstance(inner, ast.Name) and inner.id in names for inner in ast.walk(node))


def can_hoist(module: Module, node: ast.expr) -> bool:
    """Whether the expression can move to a statement of its own, just before the one that holds it."""
    statement = module.statement(node)
    if not isinstance(statement, _STRAIGHT_STATEMENTS) or isinstance(module.parent(statement), ast.ClassDef):
        return False
    if is_elif(module, statement):
        return False
    assigned = names_assigned_in(node) if module.nodes(ast.NamedExpr) else set()
    child: ast.AST = node
    for parent in module.ancestors(node):
        if parent is not statement and not _always_evaluates(parent, child):
            return False
        if any(has_effects(module, other) or reads_any(other, assigned) for other in _evaluated_earlier(parent, child)):
            return False
        if parent is statement:
            break
        child = parent
    return not (isinstance(statement, ast.With) and child is not statement.items[0])


def _is_inert(module: Module, call: ast.Call) -> bool:
    if isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Constant):
        return True  # "conv{}".format(i)
    if attribute_access(module, call):
        return True
    return (qualified_name(module, call.func) or "").startswith(_INERT_CALLS)


def _always_evaluates(parent: ast.AST, child: ast.AST) -> bool:
    if isinstance(parent, ast.IfExp):
        return child is parent.test
    if isinstance(parent, ast.BoolOp):
        return child is parent.values[0]
    if isinstance(parent, ast.Compare):
        return child in (parent.left, parent.comparators[0])
    return isinstance(parent, _ALWAYS_EVALUATE)


def _evaluated_earlier(parent: ast.AST, child: ast.AST) -> Iterator[ast.AST]:
    if isinstance(parent, ast.Assign | ast.AnnAssign):
        if parent.value and child is not parent.value:
            yield parent.value
    elif not isinstance(parent, ast.IfExp | ast.With | ast.withitem):
        siblings = (other for other in ast.iter_child_nodes(parent) if isinstance(other, ast.expr | ast.keyword))
        yield from (other for other in siblings if end_position(other) <= position(child))
