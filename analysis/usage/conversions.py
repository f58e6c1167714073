"""Where Python takes a value for a number."""

import ast
import re

from ..program.calls import called_name, callee_of
from ..program.literals import literal
from ..program.module import Module
from ..program.names import qualified_name
from ..program.outline import reachable_modules
from ..values import value_of
from .printing import LOG_LEVELS

_CONVERTERS = frozenset({"float", "int", "range", "map"})
_TAKE_SEQUENCES = frozenset({"math.fsum", "math.prod", "math.dist", "builtins.map"})
_STATISTICS = frozenset("fmean mean median stdev pstdev variance pvariance geometric_mean harmonic_mean".split())
_SUM_NUMBERS = frozenset({"math.fsum", *(f"statistics.{name}" for name in _STATISTICS)})
_SCALAR_LOGGERS = frozenset({"add_scalar", "add_record", "log_metric", "log_value"})
"""Methods of VisualDL, TensorBoard and the like, whose second argument goes through `float`."""
_FIELD = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?[hlL]?(.)")
_NUMERIC_FIELDS = frozenset("dieEfFgG")


def may_convert(node: ast.Call | ast.BinOp) -> bool:
    """A quick test of the node alone."""
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Mod)
    if _is_logging(node) or called_name(node) in _SCALAR_LOGGERS:
        return True
    if isinstance(node.func, ast.Attribute):
        return isinstance(node.func.value, ast.Name) and node.func.value.id in ("math", "statistics", "struct")
    return called_name(node) in _CONVERTERS or called_name(node) in _STATISTICS or called_name(node) == "fsum"


def converted_to_numbers(module: Module, node: ast.AST) -> list[ast.expr]:
    """The operands that must each be one number."""
    if not isinstance(node, ast.Call | ast.BinOp) or not may_convert(node):
        return []
    if isinstance(node, ast.Call) and _is_logging(node):
        return _formatted_as_numbers(literal(node.args[0]), node.args[1:])
    if isinstance(node, ast.Call) and called_name(node) in _SCALAR_LOGGERS:
        by_keyword = [word.value for word in node.keywords if word.arg in ("value", "scalar_value")]
        is_own = any(reachable_modules(module, f"def {called_name(node)}("))
        return [] if is_own else node.args[1:2] + by_keyword
    if isinstance(node, ast.Call):
        name = qualified_name(module, node.func) or ""
        if name == "struct.pack":
            return node.args[1:]
        takes_numbers = name.startswith(("builtins.", "math.")) and name not in _TAKE_SEQUENCES
        return node.args if takes_numbers else []
    values = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
    return _formatted_as_numbers(value_of(module, node.left).constant, values)


def ends_as_number(module: Module, node: ast.AST) -> bool:
    """Whether the formula that this is part of goes straight into `int`, `math.ceil`, a `%d` or NumPy."""
    while isinstance(user := module.parent(node), ast.BinOp) and not isinstance(user.op, ast.Mod):
        node = user
    user = module.parent(user) if isinstance(user, ast.Tuple) else user
    is_for_numpy = callee_of(module, user).startswith("numpy.")
    return is_for_numpy or (user is not None and node in converted_to_numbers(module, user))


def converted_together(module: Module, node: ast.AST) -> ast.expr | None:
    """The operand whose items must each be one number, as in `map(float, values)` and `'%f %f' % values`."""
    if isinstance(node, ast.BinOp) and not isinstance(node.right, ast.Tuple):
        fields = _fields(value_of(module, node.left).constant)
        return node.right if len(fields) > 1 and set(fields) <= _NUMERIC_FIELDS else None
    if isinstance(node, ast.Call) and node.args and qualified_name(module, node.func) in _SUM_NUMBERS:
        return node.args[0]
    if isinstance(node, ast.Call) and len(node.args) == 2 and qualified_name(module, node.func) == "builtins.map":
        return node.args[1] if qualified_name(module, node.args[0]) in ("builtins.float", "builtins.int") else None
    return None


def _is_logging(call: ast.Call) -> bool:
    is_logged = isinstance(call.func, ast.Attribute) and call.func.attr in LOG_LEVELS
    return is_logged and len(call.args) > 1 and isinstance(literal(call.args[0]), str)


def _fields(text: object) -> list[str]:
    """The conversion letter of each field of a `%` format; none if its fields have names."""
    if not isinstance(text, str) or "%(" in text:
        return []
    return [letter for letter in _FIELD.findall(text) if letter != "%"]


def _formatted_as_numbers(text: object, values: list[ast.expr]) -> list[ast.expr]:
    fields = _fields(text)
    if len(fields) != len(values):
        return []
    return [value for kind, value in zip(fields, values, strict=True) if kind in _NUMERIC_FIELDS]
