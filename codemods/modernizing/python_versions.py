"""What a test of Python's version comes to on the Pythons that modern Paddle runs on."""

import ast
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any

from ...analysis.program import names
from ...analysis.program.calls import callee_of
from ...analysis.program.comparisons import COMPARISONS, MEMBERSHIP_TESTS
from ...analysis.program.literals import UNKNOWN, literal
from ...analysis.program.module import Module, per_module

_MINORS = range(8, 15)
_FLAG = re.compile(r"_*(?:is_?)?(?:py|python)_?([23])k?", re.IGNORECASE)
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    **COMPARISONS,
    **MEMBERSHIP_TESTS,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
}
_CONVERSIONS = {"builtins.int": int, "builtins.float": float, "builtins.tuple": tuple}


@per_module
def outcome_on_python_3(module: Module, test: ast.expr) -> bool | None:
    """None if the version does not decide it, or not alike for each Python 3."""
    outcomes = set()
    for minor in _MINORS:
        try:
            outcomes.add(bool(_Python3(minor).value(module, test)))
        except (_NotOfVersion, TypeError, ValueError, IndexError):
            return None
    return outcomes.pop() if len(outcomes) == 1 else None


class _NotOfVersion(Exception):
    """The value rests on something else than Python's version."""


class _Python3:
    def __init__(self, minor: int) -> None:
        self._followed: set[names.Variable] = set()
        self._known = {
            "sys.version_info": (3, minor, 0, "final", 0),
            "sys.version_info.major": 3,
            "sys.version_info.minor": minor,
            "sys.version": f"3.{minor}.0",
            "sys.hexversion": 3 << 24 | minor << 16 | 0xF0,
            "platform.python_version()": f"3.{minor}.0",
            "platform.python_version_tuple()": ("3", str(minor), "0"),
            "six.PY34": True,
        }

    def value(self, module: Module, node: ast.expr) -> Any:
        """A literal alone has none: `DEBUG = False` is a switch that someone may turn."""
        match node:
            case ast.Name() | ast.Attribute():
                return self._named(module, node)
            case ast.UnaryOp(ast.Not(), operand):
                return not self.value(module, operand)
            case ast.Subscript(whole, ast.Slice(lower, upper, None)):
                return self.value(module, whole)[lower and literal(lower) : upper and literal(upper)]
            case ast.Subscript(whole, index):
                return self.value(module, whole)[literal(index)]
            case ast.Compare(left, signs, others) if UNKNOWN in map(literal, [left, *others]):
                sides = [self._operand(module, side) for side in (left, *others)]
                return all(_COMPARISONS[type(sign)](*pair) for sign, pair in zip(signs, pairwise(sides), strict=True))
            case ast.Call(ast.Attribute(text, "startswith" | "split" as method), [argument], []):
                return getattr(str, method)(self.value(module, text), literal(argument))
            case ast.Call(_, [argument], []) if convert := _CONVERSIONS.get(callee_of(module, node)):
                return convert(self.value(module, argument))
            case ast.Call(_, [], []) if (call := f"{callee_of(module, node)}()") in self._known:
                return self._known[call]
        raise _NotOfVersion

    def _operand(self, module: Module, node: ast.expr) -> Any:
        written = literal(node)
        return self.value(module, node) if written is UNKNOWN else written

    def _named(self, module: Module, node: ast.Name | ast.Attribute) -> Any:
        symbol = names.resolve(module, node)
        if isinstance(symbol, str) and symbol in self._known:
            return self._known[symbol]
        if isinstance(symbol, names.Variable):
            with suppress(_NotOfVersion):
                return self._assigned(symbol)
        # `six.PY2` and its copies in other libraries, or a flag that is set in several places.
        name = symbol if isinstance(symbol, str) else getattr(symbol, "name", module.code(node))
        if flag := _FLAG.fullmatch(name.rpartition(".")[2]):
            return flag[1] == "3"
        raise _NotOfVersion

    def _assigned(self, variable: names.Variable) -> Any:
        bindings = variable.bindings
        assigned = names.assigned_value(variable.module, bindings[0]) if len(bindings) == 1 else None
        if not assigned or variable in self._followed:
            raise _NotOfVersion
        self._followed.add(variable)
        try:
            return self.value(variable.module, assigned)
        finally:
            self._followed.remove(variable)
