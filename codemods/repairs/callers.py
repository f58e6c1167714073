"""Who reaches an operator, and what may be changed there when not all of them were seen."""

import re
from functools import partial

from ...analysis.flow import operators
from ...analysis.flow.graph import Activation, Op, Operand, Role, Site, Tensor, Trace, call_stack
from ...analysis.scopes import end_position, position
from .faults import Action, FunctionId, Repair

_ALWAYS_HARMLESS = (Action.FREE_COPY, Action.STOP_BOOL_RESULT, Action.CAST_AFTER)
_MOST_ANCESTORS = 200


def entry_of(op: Op) -> FunctionId | None:
    """The function, examined without its callers, that led to the operator."""
    entries = (_identity(activation.function) for activation in call_stack(op.activation) if not activation.site)
    return next(entries, None)


def called_before(op: Op) -> frozenset[FunctionId]:
    """The functions that were called on the way to the operator."""
    return frozenset(_identity(activation.function) for activation in call_stack(op.activation) if activation.site)


def has_unseen_callers(trace: Trace, op: Op) -> bool:
    """Whether the file may also reach the operator in a way that the interpreter did not follow."""
    functions = {getattr(activation.function.node, "name", None) for activation in call_stack(op.activation)}
    names = {name for name in functions if name and name not in ("forward", "__call__", "__init__")}
    if not names.isdisjoint(trace.unresolved):
        return True
    sites = [op.site, *(activation.site for activation in call_stack(op.activation) if activation.site)]
    for skipped in trace.skipped:
        words = skipped.module.fact((skipped.node, "words"), partial(_words, skipped))
        if not names.isdisjoint(words) or any(_holds(skipped, site) for site in sites):
            return True
    return False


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


def _holds(outer: Site, inner: Site) -> bool:
    return outer.module is inner.module and position(outer.node) <= position(inner.node) < end_position(outer.node)


def _words(site: Site) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", site.module.code(site.node)))


def _identity(function: Site) -> FunctionId:
    return function.module.path, position(function.node)[0]
