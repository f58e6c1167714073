"""The result of fluid's operators had the dtype of their first tensor, and integers were divided as in C."""

from ....analysis.values import Facts
from ..engine import Site
from .operands import TypedOperand

DIVISION_HELPERS = {"/": "divide_keeping_dtype", "//": "truncated_floor_divide", "%": "truncated_remainder"}
_LARGEST_EXACT_FLOAT = 2**53


def first_tensor(left: TypedOperand, right: TypedOperand) -> TypedOperand:
    """The operand that gave the result its dtype."""
    return right if left.likely.is_tensor is False else left


def is_integer_tensor(operand: TypedOperand) -> bool:
    return bool(operand.proved.is_tensor) and operand.proved.family == "int"


def may_divide_integers(site: Site, symbol: str, left: TypedOperand, right: TypedOperand) -> bool:
    """Whether the operator may have rounded integers towards zero."""
    if symbol not in DIVISION_HELPERS:
        return False
    first = first_tensor(left, right).likely
    if first.is_tensor:
        # Fluid had `//` for integers only, and `%` is rare on floats.
        may_be_integers = first.family == "int" or (symbol != "/" and first.family is None)
    else:
        may_be_integers = symbol != "%" and right.likely.family == "int" and left.likely.family != "float"
    if not may_be_integers:
        return False
    if symbol == "//":
        return site.dialect.floor_division_truncates
    if symbol == "%":
        return keeps_sign_of_dividend(site)
    if not (left.likely.is_tensor and right.likely.is_tensor):
        return keeps_integers(site)
    return site.mode == "static" or site.depends_on(
        lambda dialect: dialect.divides_integer_tensors_in_dygraph, "`/` on two integer tensors gave integers"
    )


def keeps_integers(site: Site) -> bool:
    behaviour = "an operator on an integer tensor and a number gave integers"
    return site.depends_on(lambda dialect: dialect.divides_integers_as_integers, behaviour)


def keeps_sign_of_dividend(site: Site) -> bool:
    behaviour = "a remainder of integers had the sign of the dividend"
    return site.depends_on(lambda dialect: dialect.remainder_has_sign_of_dividend, behaviour)


def note_unknown_dtype(site: Site, left: TypedOperand, right: TypedOperand) -> None:
    """For a `/` that stays as it is."""
    first = first_tensor(left, right).likely
    if site.dialect.divides_integers_as_integers and first.is_tensor and not first.family:
        site.note(
            "this tensor's dtype cannot be seen. On integers, 1.8.5's `/` gave integers, and it now gives floats."
        )


def floors_alike(symbol: str, left: TypedOperand, right: TypedOperand) -> bool:
    """Whether `//` or `%` gives what C gave. A negative divisor of a size or an index does not occur in practice."""
    if not is_integer_tensor(first_tensor(left, right)) or not left.proved.is_natural:
        return False
    if not left.proved.is_tensor:  # Paddle 2.6 has neither operator for a number and a tensor.
        return False
    return symbol != "/" or right.proved.family == "int"


def as_whole_number(site: Site, operand: TypedOperand, template: str) -> str:
    """The template of an integer tensor's partner: beside a float such as 2.0, the result stayed an integer."""
    if not operand.proved.is_number or operand.proved.family != "float" or not keeps_integers(site):
        return template
    value = site.literal(operand.name)
    if isinstance(value, float) and 0 <= value < _LARGEST_EXACT_FLOAT:
        return str(int(value))
    return f"int({operand.name})"


def cast_to_left(site: Site, template: str, left: TypedOperand, right: TypedOperand) -> str:
    """The right operand's template, cast to the left one's dtype where the target would not do that itself."""
    if left.likely.is_tensor is False or not right.likely.is_tensor:
        return template
    is_refused = site.mode == "dygraph" and not site.dialect.mixes_dtypes_in_dygraph
    if is_refused or not (_needs_cast(site, left.likely, right.likely) or _dtype_varies(site, left, right)):
        return template
    if not (left.proved.is_tensor and right.proved.is_tensor):
        return f"support.cast_like({template}, left)"
    # The dtypes that are known are those of 1.x, where a quotient of integers was an integer.
    dtype = repr(left.proved.dtype) if left.proved.dtype and site.dialect.divides_integers_as_integers else "left.dtype"
    return f"{template}.astype({dtype})"


def _dtype_varies(site: Site, left: TypedOperand, right: TypedOperand) -> bool:
    """Whether a float tensor meets one of unknown dtype that each branch makes in its own way."""
    is_unknown = left.likely.family == "float" and not right.likely.family
    return (
        site.target == "3"
        and site.dialect.has_modern_names
        and is_unknown
        and len(site.value(right.name).origins()) > 1
    )


def _needs_cast(site: Site, left: Facts, right: Facts) -> bool:
    if site.target == "2.6":  # It still casts, except that it widens floats.
        return right.dtype == "float64" and left.family == "float" and left.dtype != "float64"
    if left.dtype and right.dtype:
        return left.dtype != right.dtype
    if site.dialect.has_modern_names and right.dtype == "int32" and left.is_tensor:
        return True  # Most integer tensors are int64.
    if left.family and right.family:
        return left.family != right.family or right.dtype == "float64"
    is_size = right.is_natural and right.family == "int" and not left.is_tensor
    return right.family in ("int", "bool") and not is_size
