"""Reading the one element of a tensor or a fetched array with `[0]`, where `.item()` would do and needs no axis."""

import ast

from ..program.calls import is_method_call, receiver_of
from ..program.literals import literal
from ..program.module import Module
from ..program.outline import reaches_fluid
from ..program.uses import reads_of
from ..values import Kind, value_of
from .conversions import ends_as_number
from .printing import is_printed
from .readers import files_beside

_OF_SEVERAL_DEVICES = frozenset(
    "with_data_parallel ParallelExecutor spread_over_devices AllDevicesExecutor EveryDeviceExecutor".split()
)
"""Fluid's and the support module's. They fetch a number from each device."""


def read_as_number(module: Module, node: ast.AST | None) -> ast.expr | None:
    """The `loss` of `loss.numpy()[0]`, or of `loss[0]` for a fetched array, if a Python number will do for NumPy's."""
    if not isinstance(node, ast.Subscript) or not isinstance(node.ctx, ast.Load) or literal(node.slice) != 0:
        return None
    # A file that fluid does not reach is never changed, so its `[0]` stays.
    if not reaches_fluid(module) or module.enclosing(node, ast.JoinedStr) or _has_member_read(module, node):
        return None
    if not is_method_call(node.value, "numpy"):
        is_last_use = is_printed(module, node) or ends_as_number(module, node)
        return node.value if is_last_use and _is_fetched_number(module, node.value) else None
    tensor = receiver_of(node.value)
    facts = value_of(module, tensor).reliable
    return tensor if facts.is_tensor and facts.shape == (1,) and not facts.may_be_modern else None


def _is_fetched_number(module: Module, array: ast.expr) -> bool:
    value = value_of(module, array)
    if not value.likely.may_be_read_tensor:
        return False
    facts = value.reliable
    if facts.kinds != {Kind.ARRAY} or facts.shape != (1,) or not facts.may_be_read_tensor or facts.may_be_modern:
        return False
    return not any(each.words & _OF_SEVERAL_DEVICES for each in files_beside(module, *_OF_SEVERAL_DEVICES))


def _has_member_read(module: Module, number: ast.AST) -> bool:
    """As in `value.astype(...)`, which a Python number lacks."""
    match module.parent(number):
        case ast.Assign(targets=[ast.Name() as name]):
            readers = [module.parent(read) for read in reads_of(module, name)]
        case parent:
            readers = [parent]
    return any(isinstance(reader, ast.Attribute) for reader in readers)
