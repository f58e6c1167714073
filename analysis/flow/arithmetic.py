"""Python's operators, on tensors, containers and constants."""

import ast

from ..dialects import operators
from . import building, containers, dtypes, scalars
from .graph import Location, Tensor
from .state import Interpretation
from .values import CONSTANTS, AbstractValue, Choice, Items, Passed, Table, Unknown, plain

_ELEMENTWISE = {
    ast.Add: "elementwise_add",
    ast.Sub: "elementwise_sub",
    ast.Mult: "elementwise_mul",
    ast.Div: "elementwise_div",
    ast.Pow: "elementwise_pow",
    ast.Mod: "elementwise_mod",
    ast.FloorDiv: "elementwise_floordiv",
    ast.MatMult: "matmul",
}
_LONGEST_REPEAT = 16


def binary(run: Interpretation, operator: ast.operator, left: Passed, right: Passed, site: Location) -> AbstractValue:
    kind, first, second = type(operator), left.value, right.value
    if isinstance(first, str) or (isinstance(first, CONSTANTS) and isinstance(second, CONSTANTS)):
        return scalars.fold(kind, first, second)
    if type(first) is Unknown and first.is_plain and (type(second) in CONSTANTS or getattr(second, "is_plain", False)):
        return plain()
    if _is_list(first) or _is_list(second):
        if kind is not ast.Mult:
            return containers.concatenated(run, first, second)
        return _repeated(run, first, second) if _is_list(first) else _repeated(run, second, first)
    sides = [side for side in (left, right) if building.may_be_tensor(side.value)]
    name = _ELEMENTWISE.get(kind, operators.UNKNOWN)
    # Fluid turns these into one `scale`, whose backward op old Paddle can prune.
    is_float_division = kind is ast.Div and sides == [left] and not (isinstance(first, Tensor) and first.is_integer)
    if len(sides) == 1 and (kind in (ast.Add, ast.Sub, ast.Mult) or is_float_division):
        name = "scale"
    return building.apply_if_tensor(run, name, site, dict(zip("xy", sides, strict=False)))


def unary(run: Interpretation, operator: ast.unaryop, operand: Passed, site: Location) -> AbstractValue:
    value = operand.value
    if isinstance(operator, ast.Not):
        return _negated(run, value)
    if isinstance(value, int | float):
        return -value if isinstance(operator, ast.USub) else plain()
    return building.apply_if_tensor(run, "scale", site, {"x": operand})


def compare(run: Interpretation, operator: ast.cmpop, left: Passed, right: Passed, site: Location) -> AbstractValue:
    kind, first, second = type(operator), left.value, right.value
    if kind in (ast.Is, ast.IsNot):
        is_same = _is_same(run.as_setting(first), run.as_setting(second))
        return is_same if kind is ast.Is else _negated(run, is_same)
    if kind in (ast.In, ast.NotIn):
        return _holds(second, first) if kind is ast.In else _negated(run, _holds(second, first))
    if isinstance(first, CONSTANTS) and isinstance(second, CONSTANTS):
        return scalars.fold(kind, first, second)
    if kind in (ast.Eq, ast.NotEq) and not (building.is_tensor(first) or building.is_tensor(second)):
        return _is_equal(first, second) if kind is ast.Eq else _negated(run, _is_equal(first, second))
    sides = [side for side in (left, right) if building.may_be_tensor(side.value)]
    return building.apply_if_tensor(run, operators.COMPARISON, site, dict(zip("xy", sides, strict=False)))


def _repeated(run: Interpretation, items: AbstractValue, times: AbstractValue) -> Items:
    if isinstance(times, int) and times <= _LONGEST_REPEAT:
        return containers.concatenated(run, *[items] * times)
    return Items(containers.concatenated(run, items, items).values, is_exact=False)


def _is_list(value: AbstractValue) -> bool:
    if isinstance(value, Choice):
        return any(isinstance(option, Items) for _, option in value.options)
    return isinstance(value, Items)


def _negated(run: Interpretation, value: AbstractValue) -> AbstractValue:
    truth = run.decide(value)
    return not truth if isinstance(truth, bool) else Unknown(is_plain=True, condition=-truth)


def _is_same(first: AbstractValue, second: AbstractValue) -> AbstractValue:
    if not isinstance(second, CONSTANTS):
        return first is second or plain()
    if isinstance(first, Choice):
        may_be = any(option is second or isinstance(option, Unknown) for _, option in first.options)
        return may_be and plain()
    if isinstance(first, Unknown):
        return not (first.tensor or first.make) and _is_equal(first, second)
    return first is second or (type(first) is type(second) and first == second)


def _is_equal(first: AbstractValue, second: AbstractValue) -> AbstractValue:
    if dtypes.is_var_type(first) and dtypes.is_var_type(second):
        return dtypes.named(first) == dtypes.named(second)
    if isinstance(first, Unknown) and isinstance(second, CONSTANTS):
        return first.parts.setdefault(("==", second), plain())
    return plain()


def _holds(container: AbstractValue, member: AbstractValue) -> AbstractValue:
    if isinstance(container, str) and isinstance(member, str):
        return member in container
    if not (isinstance(container, Items | Table) and container.is_exact and isinstance(member, CONSTANTS)):
        return plain()
    if isinstance(container, Table):
        return member in container.entries
    is_known = all(isinstance(other, CONSTANTS) for other in container.values)
    return member in container.values if is_known else plain()
