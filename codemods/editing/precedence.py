"""When an expression needs parentheses in the place where it is put."""

import ast
from enum import IntEnum, auto


class Precedence(IntEnum):
    BARE = auto()
    """A tuple, a `yield` or a walrus."""
    LAMBDA = auto()
    TEST = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    AWAIT = auto()
    NUMBER = auto()
    """An atom, but for `1 .real`."""
    ATOM = auto()


_OPERATORS: dict[type, Precedence] = {
    ast.Or: Precedence.OR,
    ast.And: Precedence.AND,
    ast.Not: Precedence.NOT,
    ast.BitOr: Precedence.BIT_OR,
    ast.BitXor: Precedence.BIT_XOR,
    ast.BitAnd: Precedence.BIT_AND,
    ast.Pow: Precedence.POWER,
    **dict.fromkeys((ast.LShift, ast.RShift), Precedence.SHIFT),
    **dict.fromkeys((ast.Add, ast.Sub), Precedence.SUM),
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), Precedence.PRODUCT),
    **dict.fromkeys((ast.UAdd, ast.USub, ast.Invert), Precedence.SIGN),
}
_NODES: dict[type, Precedence] = {
    ast.Lambda: Precedence.LAMBDA,
    ast.IfExp: Precedence.TEST,
    ast.Compare: Precedence.COMPARISON,
    ast.Await: Precedence.AWAIT,
    **dict.fromkeys((ast.Yield, ast.YieldFrom, ast.NamedExpr), Precedence.BARE),
}


def precedence_of(node: ast.AST) -> Precedence:
    """How tightly the node binds. A tuple counts as parenthesised."""
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.UnaryOp):
        return _OPERATORS[type(node.op)]
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return Precedence.NUMBER
    return _NODES.get(type(node), Precedence.ATOM)


def required_precedence(parent: ast.AST | None, child: ast.AST) -> Precedence:
    """The loosest expression that can stand in the child's place without parentheses."""
    if isinstance(parent, ast.BinOp):
        own = precedence_of(parent)
        if own is Precedence.POWER:
            return Precedence.AWAIT if child is parent.left else Precedence.SIGN
        return own if child is parent.left else Precedence(own + 1)
    if isinstance(parent, ast.UnaryOp):
        return precedence_of(parent)
    if isinstance(parent, ast.BoolOp | ast.Compare | ast.IfExp | ast.Await):
        return Precedence(precedence_of(parent) + 1)
    if isinstance(parent, ast.comprehension):
        return Precedence.OR
    if isinstance(parent, ast.Starred) or (isinstance(parent, ast.Dict) and None in parent.keys):
        return Precedence.BIT_OR
    if isinstance(parent, ast.FormattedValue):
        return Precedence.TEST
    if isinstance(parent, ast.Attribute | ast.Subscript) and child is parent.value:
        return Precedence.ATOM
    if isinstance(parent, ast.Call) and child is parent.func:
        return Precedence.ATOM
    return Precedence.LAMBDA
