"""What Python's comparison signs compute, for the analyses that evaluate constants."""

import ast
import operator
from collections.abc import Callable
from typing import Any

COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
MEMBERSHIP_TESTS: dict[type, Callable[[Any, Any], bool]] = {
    ast.In: lambda item, whole: item in whole,
    ast.NotIn: lambda item, whole: item not in whole,
}
