"""Telling code that only decodes or evaluates from code that is trained, where no backward pass is seen to reach it."""

import ast

from ...analysis.dialects import operators
from ...analysis.flow.graph import Op, Trace, entry_call
from ...analysis.program.module import Module, per_module
from .callers import UnseenCallers
from .run_rules import RuleMatch

NOT_REACHED = "the program that calls this code does not train it"
_DECODES = "this code picks the best scores and computes no loss, so it is taken to decode"
_MOST_VISITED = 200
_AVERAGES = ("mean", "reduce_mean")


def doubt_about(trace: Trace, unseen: UnseenCallers, match: RuleMatch) -> str | None:
    """Why the fault probably never shows, if there is a reason."""
    op, start = match.symptom.op, match.backward.start
    guesses = op.guard & trace.guesses
    if not start.roots or (start.is_seen and not guesses):
        return None
    if _takes_selection(match) and not _leads_to_training(op, guesses):
        return _DECODES
    return NOT_REACHED if not start.is_seen and _is_bypassed(trace, op) and not unseen.may_reach(op) else None


def _takes_selection(match: RuleMatch) -> bool:
    """Whether the faulty operator works on the positions that `topk` or the like gave."""
    op, operand = match.symptom.op, match.symptom.operand
    given = [operand] if operand and not op.outputs[0].is_discrete else op.inputs
    pending, seen = [use.tensor for use in given], set[Op]()
    while pending and len(seen) < _MOST_VISITED:
        tensor = pending.pop()
        if tensor.op.name in operators.SELECTIONS and (
            tensor.is_discrete or tensor.op.name not in operators.WITH_INDICES
        ):
            return True
        if tensor.op not in seen and tensor.op.name not in operators.SELECTIONS:
            seen.add(tensor.op)
            pending += [use.tensor for use in tensor.op.inputs if use.tensor.is_discrete or not use.tensor.dtype]
    return False


def _leads_to_training(op: Op, guesses: frozenset[int]) -> bool:
    """Whether a loss, an average or a layer with parameters is computed from the operator's result."""
    # A decoder feeds what it picked back through the model.
    feeds_back = op.name == "embedding" or (op.block is not None and op.block.kind == "While")
    pending, seen = [op], {op}
    while pending:
        current = pending.pop()
        has_parameters = not (feeds_back or current is op) and any(
            use.tensor.op.name == operators.PARAMETER for use in current.inputs
        )
        if operators.is_loss(current.name) or current.name in _AVERAGES or has_parameters or len(seen) > _MOST_VISITED:
            return True
        users = {use.op for tensor in current.outputs for use in tensor.uses if guesses <= use.op.guard} - seen
        seen |= users
        pending += users
    return False


def _is_bypassed(trace: Trace, op: Op) -> bool:
    """Whether the file trains, and has calls of the function that the operator is in, none of which was made."""
    entry = entry_call(op.activation)
    if not (entry and trace.trains):
        return False
    module, function = entry.function
    calls = _own_calls(module).get(getattr(function, "name", ""), ())
    return any(function not in module.ancestors(call) for call in calls)


@per_module
def _own_calls(module: Module) -> dict[str, list[ast.Call]]:
    """The calls `name(...)` and `self.name(...)`, by name."""
    calls: dict[str, list[ast.Call]] = {}
    for call in module.nodes(ast.Call):
        match call.func:
            case ast.Name(name) | ast.Attribute(ast.Name("self"), name):
                calls.setdefault(name, []).append(call)
    return calls
