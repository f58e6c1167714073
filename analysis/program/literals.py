"""What is written out in the code."""

import ast
from contextlib import suppress
from enum import Enum
from typing import Any


class _Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = _Unknown.UNKNOWN


def literal(node: ast.AST) -> Any:
    """The value that is written out here, or UNKNOWN."""
    # The common cases avoid `literal_eval`, each call of which leaves reference cycles for the collector.
    match node:
        case ast.Constant(value):
            return UNKNOWN if value is ... else value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return -value
        case ast.List(items) | ast.Tuple(items):
            values = [literal(item) for item in items]
            if UNKNOWN in values:
                return UNKNOWN
            return values if isinstance(node, ast.List) else tuple(values)
        case ast.UnaryOp() | ast.Dict():
            with suppress(ValueError, TypeError):
                return ast.literal_eval(node)
    return UNKNOWN


def written_items(node: ast.AST | None) -> list[ast.expr] | None:
    """The items of a list or tuple that is written out in full."""
    if isinstance(node, ast.List | ast.Tuple) and not any(isinstance(item, ast.Starred) for item in node.elts):
        return node.elts
    return None
