"""What becomes of one element that a subscript picks, and so whether it needs an axis."""

import ast

from ..program.module import Module
from ..program.names import qualified_name
from ..program.uses import user_of
from .conversions import converted_to_numbers

_TAKE_NUMBERS = frozenset({"builtins.float", "builtins.int", "builtins.range"})
_TAKE_SIZES = frozenset(
    f"fluid.layers.{name}"
    for name in "reshape fill_constant zeros ones expand slice uniform_random gaussian_random".split()
)
_TAKE_ANY_RANK = frozenset({"reshape", "matmul", "fc", "transpose", "reduce_sum", "reduce_mean", "mean"})


def may_need_its_axis(module: Module, node: ast.Subscript) -> bool:
    """Whether the result goes anywhere but straight into another subscript, or a layer that needs more axes."""
    user = user_of(module, node)
    if isinstance(user, ast.Call):
        return (qualified_name(module, user.func) or "").rpartition(".")[2] not in _TAKE_ANY_RANK
    return not isinstance(user, ast.Subscript)


def is_read_as_array(module: Module, node: ast.Subscript) -> bool:
    """Whether this is the start of `values[i].numpy()[0]`."""
    match list(module.ancestors(node)):
        case [ast.Attribute(attr="numpy"), _, ast.Subscript(slice=ast.Constant(value=0)), *_]:
            return True
    return False


def suits_0d(module: Module, node: ast.Subscript) -> bool:
    """Whether the element is used as a number or as a size, or is reshaped."""
    parent = module.parent(node)
    user = module.parent(parent) if isinstance(parent, ast.Tuple) else parent
    if user and node in converted_to_numbers(module, user):
        return True
    if isinstance(parent, ast.Attribute):
        return parent.attr in ("reshape", "item")
    if isinstance(parent, ast.Call):
        return qualified_name(module, parent.func) in _TAKE_NUMBERS
    if isinstance(parent, ast.Subscript | ast.Slice):
        return node is not getattr(parent, "value", None)
    if not isinstance(parent, ast.List | ast.Tuple):
        return False
    user = user_of(module, parent)
    if isinstance(user, ast.Subscript):
        return parent is user.slice
    return isinstance(user, ast.Call) and qualified_name(module, user.func) in _TAKE_SIZES
