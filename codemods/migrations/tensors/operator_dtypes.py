"""The result of fluid's operators had the dtype of their first tensor, and integers were divided as in C."""

from ....analysis.tensor_facts import TensorFacts
from ..engine import Site
from .operands import Operand

DIVISION_HELPERS = {"/": "divide_keeping_dtype", "//": "truncated_floor_divide", "%": "truncated_remainder"}
_LARGEST_EXACT_FLOAT = 2**53


def first_tensor(left: Operand, right: Operand) -> Operand:
    """The operand that gave the result its dtype."""
    return right if left.likely.is_number else left


def is_integer_tensor(operand: Operand) -> bool:
    return bool(operand.certain.is_tensor) and operand.certain.kind == "int"


def may_divide_integers(symbol: str, left: Operand, right: Operand) -> bool:
    if symbol not in DIVISION_HELPERS:
        return False
    first = first_tensor(left, right).likely
    if first.is_tensor:
        # Fluid had `//` for integers only, and `%` is rare on floats.
        return first.kind == "int" or (symbol != "/" and first.kind is None)
    return symbol != "%" and right.likely.kind == "int" and left.likely.kind != "float"


def floors_alike(symbol: str, left: Operand, right: Operand) -> bool:
    """Whether `//` or `%` gives what C gave. A negative divisor of a size or an index does not occur in practice."""
    if not is_integer_tensor(first_tensor(left, right)) or not left.certain.is_natural:
        return False
    return symbol != "/" or right.certain.kind == "int"


def as_whole_number(site: Site, operand: Operand, template: str) -> str:
    """The template of an integer tensor's partner: beside a float such as 2.0, the result stayed an integer."""
    if not operand.certain.is_number or operand.certain.kind != "float":
        return template
    value = site.literal(operand.name)
    if isinstance(value, float) and 0 <= value < _LARGEST_EXACT_FLOAT:
        return str(int(value))
    return f"int({operand.name})"


def cast_to_left(site: Site, template: str, left: Operand, right: Operand) -> str:
    """The right operand's template, cast to the left one's dtype where the target would not do that itself."""
    if left.likely.is_tensor is False or not right.likely.is_tensor:
        return template
    if site.mode == "dygraph" or not _needs_cast(site, left.likely, right.likely):  # Dygraph refused to mix dtypes.
        return template
    if not (left.certain.is_tensor and right.certain.is_tensor):
        return f"support.cast_like({template}, left)"
    dtype = repr(left.certain.dtype) if left.certain.dtype else "left.dtype"
    return f"{template}.astype({dtype})"


def _needs_cast(site: Site, left: TensorFacts, right: TensorFacts) -> bool:
    if site.target == "2.6":  # It still casts, except that it widens floats.
        return right.dtype == "float64" and left.kind == "float" and left.dtype != "float64"
    if left.dtype and right.dtype:
        return left.dtype != right.dtype
    if left.kind and right.kind:
        return left.kind != right.kind or right.dtype == "float64"
    is_size = right.is_natural and right.kind == "int" and not left.is_tensor
    return right.kind in ("int", "bool") and not is_size
