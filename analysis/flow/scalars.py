"""Arithmetic on constants. It is bounded, so that no file can make the analysis compute something huge."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from ..program.comparisons import COMPARISONS
from .values import CONSTANTS, AbstractValue, Items, plain

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    **COMPARISONS,
}
_BUILTINS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (int, float, str, bool, abs, min, max)
}
_STRING_METHODS = frozenset({"format", "lower", "upper", "strip", "startswith", "endswith"})
_WIDE_FIELD = re.compile(r"\d{3}|\*|\{[^}]*[.\[{]")
"""A format that may pad without bound, or look into its arguments."""
_LARGEST = 2**63
LONGEST_TEXT = 200


def fold(kind: type, left: AbstractValue, right: AbstractValue) -> AbstractValue:
    if kind is ast.Mod and isinstance(left, str):
        parts = tuple(right.values) if isinstance(right, Items) else (right,)
        is_safe = not _WIDE_FIELD.search(left) and all(isinstance(part, CONSTANTS) for part in parts)
        return _computed(lambda: left % parts, []) if is_safe else plain()
    if kind not in _OPERATORS or (kind is ast.Mult and str in (type(left), type(right))):
        return plain()
    return _computed(_OPERATORS[kind], [left, right])


def call_builtin(name: str, arguments: list[AbstractValue]) -> AbstractValue:
    return _computed(_BUILTINS[name], arguments) if name in _BUILTINS else plain()


def call_string_method(text: str, name: str, arguments: list[AbstractValue]) -> AbstractValue:
    if name == "join" and len(arguments) == 1 and isinstance(parts := arguments[0], Items) and parts.is_exact:
        return _computed(lambda *pieces: text.join(pieces), parts.values)
    is_safe = name in _STRING_METHODS and not _WIDE_FIELD.search(text)
    return _computed(getattr(text, name), arguments) if is_safe else plain()


def _computed(function: Callable[..., Any], arguments: list[AbstractValue]) -> AbstractValue:
    if not all(isinstance(argument, CONSTANTS) for argument in arguments):
        return plain()
    try:
        result = function(*arguments)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return plain()
    if isinstance(result, str) and len(result) > LONGEST_TEXT:
        return plain()
    return plain() if isinstance(result, int) and abs(result) >= _LARGEST else result
