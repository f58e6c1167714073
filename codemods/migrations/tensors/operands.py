"""The two operands of one of Python's operators."""

import ast
from dataclasses import dataclass

from ....analysis.program.outline import mentions, outline_of
from ....analysis.usage.conversions import ends_as_number
from ....analysis.usage.tensor_uses import is_used_as_ids
from ....analysis.values import Facts, Kind, Value
from ..engine import Site


@dataclass(frozen=True)
class TypedOperand:
    name: str
    """What a template calls it."""
    proved: Facts
    likely: Facts


def bind_operands(site: Site, left: ast.expr, right: ast.expr) -> tuple[TypedOperand, TypedOperand]:
    """Let the site's template name these nodes `left` and `right`."""
    site.bind(left=left, right=right)
    first, second = site.value("left"), site.value("right")
    operator = getattr(site.node, "op", None)
    is_division = isinstance(operator, ast.Div | ast.FloorDiv | ast.Mod)
    may_divide_otherwise = is_division and _may_divide_otherwise(site, operator)
    may_matter = may_divide_otherwise or _may_cast_or_align(site, left, right)
    # Following operands to their callers is most of the work on a large library, so each step may end it.
    takes_numbers = may_divide_otherwise and _may_divide_by_number_otherwise(site, operator)
    if not may_matter or any(_rules_out(each.proved, takes_numbers) for each in (first, second)):
        return TypedOperand("left", first.proved, first.proved), TypedOperand("right", second.proved, second.proved)
    if _rules_out(first.likely, takes_numbers):
        return TypedOperand("left", first.proved, first.likely), TypedOperand("right", second.proved, second.proved)
    has_tensor = first.likely.is_tensor or second.likely.is_tensor
    # Only a division depends on a lone tensor's dtype, and only a graph mixed dtypes and lined up axes.
    is_quotient = isinstance(operator, ast.Div) and site.dialect.divides_integers_as_integers
    is_at_stake = is_quotient or (has_tensor and (is_division or site.mode != "dygraph"))
    # The interpreter follows fluid's graphs, and adds little about code that has only modern calls.
    is_for_interpreter = not site.dialect.has_modern_names or bool(outline_of(site.module).fluid_names)
    is_at_stake = is_at_stake and is_for_interpreter and not _rules_out(second.likely, takes_numbers)
    if is_at_stake and not has_tensor:
        is_at_stake = not _seems_of_numbers(site, first, second)
    left_facts, right_facts = (each.interpreted if is_at_stake else each.likely for each in (first, second))
    is_unclear_quotient = isinstance(operator, ast.Div) and left_facts.is_tensor is not False and not left_facts.family
    if is_unclear_quotient and is_used_as_ids(site.module, site.node):
        left_facts = left_facts.of_kind(Kind.TENSOR).typed(None, "int")
    if second.seems_one_for_each_row():
        right_facts = right_facts._replace(may_lack_features=True)
    return TypedOperand("left", first.proved, left_facts), TypedOperand("right", second.proved, right_facts)


def as_observed(operand: TypedOperand, seen: Facts) -> TypedOperand:
    """A run does not say which operator of a statement it saw, so what is proved comes first."""
    proved = operand.proved
    differs = proved.is_tensor not in (None, seen.is_tensor) or proved.family not in (
        None,
        seen.family or proved.family,
    )
    return operand if differs or proved.rank not in (None, seen.rank) else TypedOperand(operand.name, proved, seen)


def _may_divide_otherwise(site: Site, operator: ast.AST | None) -> bool:
    """In any of the versions that the code fits."""
    dialects = (site.dialect, *site.namespace.other_dialects)
    if isinstance(operator, ast.Div):
        return any(each.divides_integer_tensors_in_dygraph for each in dialects) or site.mode == "static"
    if isinstance(operator, ast.Mod):
        return any(each.remainder_has_sign_of_dividend for each in dialects)
    return any(each.floor_division_truncates for each in dialects)


def _may_divide_by_number_otherwise(site: Site, operator: ast.AST | None) -> bool:
    dialects = (site.dialect, *site.namespace.other_dialects)
    return not isinstance(operator, ast.Div) or any(each.divides_integers_as_integers for each in dialects)


def _seems_of_numbers(site: Site, dividend: Value, divisor: Value) -> bool:
    """Whether a quotient in which no tensor shows has other signs of being Python's or NumPy's, as most are."""
    if dividend.likely.is_number and dividend.likely.family == "float":
        return True
    if any(each.likely.is_a(Kind.ARRAY) for each in (dividend, divisor)):
        return True
    if dividend.looks_like_setting() or (divisor.looks_like_setting() and dividend.likely.is_tensor is False):
        return True
    return ends_as_number(site.module, site.node)


def _rules_out(operand: Facts, takes_numbers: bool) -> bool:
    """Whether the other operand cannot matter, unless it is proved to be a tensor."""
    return operand.is_tensor is False and not (takes_numbers and operand.may_be_number)


def _may_cast_or_align(site: Site, left: ast.expr, right: ast.expr) -> bool:
    if isinstance(left, ast.Constant) or isinstance(right, ast.Constant):
        return False
    dialect = site.dialect
    if site.mode == "dygraph" and not dialect.mixes_dtypes_in_dygraph:
        return False
    # Paddle 2.6 still casts, except that it widens floats.
    return dialect.aligns_operands_by_axis or site.target == "3" or mentions(site.module, "float64")
