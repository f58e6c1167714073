"""Who reaches an operator, and what may be changed there when not all of them were seen."""

import ast
import re
from functools import cached_property

from ...analysis.dialects import operators
from ...analysis.dialects.operators import Role
from ...analysis.flow.graph import Activation, Location, Op, Operand, Tensor, Trace, call_stack, entry_call
from ...analysis.program.scopes import position
from .faults import Action, FunctionId, Repair

_ALWAYS_HARMLESS = (Action.FREE_COPY, Action.STOP_BOOL_RESULT, Action.CAST_AFTER)
_UNTELLING_NAMES = frozenset({"", "forward", "__call__", "__init__"})
_MOST_ANCESTORS = 200


def entry_of(op: Op) -> FunctionId | None:
    """The function, examined without its callers, that led to the operator."""
    entry = entry_call(op.activation)
    return _identity(entry.function) if entry else None


def called_before(op: Op) -> tuple[FunctionId, ...]:
    """The functions that were called on the way to the operator."""
    return tuple(_identity(activation.function) for activation in call_stack(op.activation) if activation.site)


def followed_calls(trace: Trace) -> frozenset[FunctionId]:
    """The functions that were called, in the files of which no function or loop was skipped."""
    skipped = {module for module, node in trace.skipped if not isinstance(node, ast.ExceptHandler)}
    return frozenset(_identity(function) for function in trace.called if function.module not in skipped)


class UnseenCallers:
    """The code of a file that the interpreter did not follow."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace

    def may_reach(self, op: Op) -> bool:
        stack = list(call_stack(op.activation))
        names = {getattr(activation.function.node, "name", "") for activation in stack} - _UNTELLING_NAMES
        if self._trace.has_gaps or not names.isdisjoint(self._names):
            return True
        sites = [op.site, *(activation.site for activation in stack if activation.site)]
        return any(map(self._is_in_skipped_code, sites))

    @cached_property
    def _names(self) -> set[str]:
        """Those by which it may call a function."""
        skipped = (module.code(node) for module, node in self._trace.skipped)
        return self._trace.unresolved | {word for code in skipped for word in re.findall(r"\w+", code)}

    def _is_in_skipped_code(self, site: Location) -> bool:
        holders = site.node, *site.module.ancestors(site.node)
        return any(Location(site.module, node) in self._trace.skipped for node in holders)


def suits_any_caller(repair: Repair, op: Op, operand: Operand | None) -> bool:
    action = repair.action
    if action in _ALWAYS_HARMLESS or (op.name in operators.WITHOUT_GRADIENT and action is not Action.STOP):
        return True
    if operand and operand.role is Role.NO_GRADIENT:
        return action is Action.STOP_COPY
    tensor = operand.tensor if operand else op.outputs[0]
    if action is Action.VIA_FLOAT or (action is Action.STOP_RESULT and tensor.dtype == "bool"):
        return _is_made_within(tensor, op.activation, until_dtype=True)
    return action is not Action.FREE and _is_made_within(tensor, op.activation, until_dtype=False)


def _is_made_within(tensor: Tensor, activation: Activation | None, *, until_dtype: bool) -> bool:
    """Whether no caller can give the tensor a gradient path, or else its dtype."""
    pending, seen = [tensor.op], {tensor.op}
    while pending and len(seen) < _MOST_ANCESTORS:
        op = pending.pop()
        if not activation or activation not in call_stack(op.activation) or op.name == operators.UNKNOWN:
            return False
        if not (until_dtype and op.name == "cast"):
            inputs = {operand.tensor.op for operand in op.gradient_inputs} - seen
            seen |= inputs
            pending += inputs
    return not pending


def _identity(function: Location) -> FunctionId:
    return function.module.path, position(function.node)[0]
