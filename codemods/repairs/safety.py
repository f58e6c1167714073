"""Which repairs leave a use of a tensor learning exactly what it did."""

import ast

from ...analysis.dialects import operators
from ...analysis.dialects.operators import Role
from ...analysis.flow.flags import Flags
from ...analysis.flow.gradients import BackwardPass
from ...analysis.flow.graph import Op, Operand, Tensor, call_stack
from .faults import Action, Repair

STOP, STOP_COPY = Repair(Action.STOP), Repair(Action.STOP_COPY)
FREE, FREE_COPY = Repair(Action.FREE), Repair(Action.FREE_COPY)
STOP_RESULT, STOP_BOOL_RESULT = Repair(Action.STOP_RESULT), Repair(Action.STOP_BOOL_RESULT)
CAST_AFTER = Repair(Action.CAST_AFTER)

_READ_ONLY_THE_SHAPE = ("shape", "zeros_like", "fill_constant_batch_size_like")
_MOST_ANCESTORS = 50
_MOST_COMPARED = 100
"""With more uses of a tensor, or operands beside it, a repair works on a copy rather than weigh them all each time."""


def stopping(operand: Operand) -> tuple[Repair, ...]:
    """The ways to keep the gradient from this argument, and from no other use of its tensor."""
    if _can_stop_itself(operand):
        return STOP, STOP_COPY
    return () if operand.is_relayed else (STOP_COPY,)


def freeing(operand: Operand, backward: BackwardPass | None = None) -> tuple[Repair, ...]:
    """The ways to let this argument take a gradient, without training anything that was frozen."""
    is_excluded = backward is not None and operand.tensor in backward.start.excluded
    return (FREE, FREE_COPY) if not is_excluded and _can_free_itself(operand) else (FREE_COPY,)


def stopping_for_block(operand: Operand, backward: BackwardPass) -> tuple[Repair, ...]:
    """For a tensor from outside a block. A copy would be made inside it, so only the tensor's own flag helps."""
    tensor = operand.tensor
    is_own = _is_in_full_view(tensor) and not (_is_made_anew(operand) or operand.is_in_list or operand.is_relayed)
    return (STOP,) if is_own and tensor.op.name != operators.PARAMETER and _is_never_trained(tensor, backward) else ()


def freeing_for_block(operand: Operand, backward: BackwardPass) -> tuple[Repair, ...]:
    """Likewise. Integers may be freed if nothing but the block reads them."""
    tensor = operand.tensor
    if operand.is_in_list or operand.is_relayed or _is_made_anew(operand) or tensor in backward.start.excluded:
        return ()
    is_unshared = all(use.op.block is operand.op.block or _ignores_flag(use) for use in tensor.uses)
    return (FREE,) if _is_in_full_view(tensor) and _is_plain_input(tensor) and is_unshared else ()


def via_float(operand: Operand) -> tuple[Repair, ...]:
    return () if operand.is_relayed else (Repair(Action.VIA_FLOAT, operand.tensor.dtype),)


def harmless_to_argument(flags: Flags, operand: Operand, *, is_trained: bool) -> frozenset[Repair]:
    """What may be done at a place without changing this use of it, in which nothing is wrong."""
    tensor = operand.tensor
    harmless = {CAST_AFTER, STOP_BOOL_RESULT, *harmless_to_result(flags, operand.op, is_trained=is_trained)}
    if operand.role is Role.GRADIENT:
        harmless.add(FREE_COPY)
        is_free = flags.is_stopped(operand) is False and all(write.value is False for write in tensor.writes)
        if is_free or _can_free_itself(operand):
            harmless.add(FREE)
    is_idle = tensor.is_discrete and (not is_trained or flags.is_fed(operand) is False)
    if operand.role is Role.NO_GRADIENT or is_idle:
        harmless.update(stopping(operand))
    if flags.is_stopped(operand) and not tensor.writes:
        harmless.update((STOP, STOP_COPY))
    if tensor.is_discrete:
        harmless.update(via_float(operand))
    return frozenset(harmless)


def harmless_to_result(flags: Flags, op: Op, *, is_trained: bool) -> frozenset[Repair]:
    if op.name in operators.WITHOUT_GRADIENT:
        return frozenset({STOP_RESULT})
    if not op.outputs[0].is_discrete:
        return frozenset()
    is_idle = not is_trained or all(flags.is_fed(operand) is False for operand in op.gradient_inputs)
    return frozenset({STOP_RESULT} if is_idle else ())


def _can_stop_itself(operand: Operand) -> bool:
    tensor = operand.tensor
    if not _is_in_full_view(tensor) or _is_made_anew(operand):
        return False
    if tensor.op.name == operators.PARAMETER or operand.is_in_list:
        return False
    return all(use.role in (Role.NO_GRADIENT, Role.SETTING) or use.site == operand.site for use in tensor.uses)


def _is_never_trained(tensor: Tensor, backward: BackwardPass) -> bool:
    """Whether all that is computed from it ends in an index, a label or a stop, so that no loss gives it a gradient."""
    pending = [tensor]
    for _ in range(_MOST_COMPARED):
        current = pending.pop()
        if current.escapes or not current.uses or len(current.uses) > _MOST_COMPARED:
            return False
        for use in current.uses:
            if use.role in (Role.GRADIENT, Role.UNSURE) and not backward.is_stopped(use):
                pending += use.op.outputs
        if not pending:
            return True
    return False


def _can_free_itself(operand: Operand) -> bool:
    tensor = operand.tensor
    if operand.is_in_list or operand.is_relayed or not _is_in_full_view(tensor) or _is_made_anew(operand):
        return False
    if len(operand.op.operands) > _MOST_COMPARED:
        return False
    # Freed integer data breaks its later uses as a label.
    if any(other.tensor.is_discrete for other in operand.op.given(operand.parameter)):
        return False
    return _is_plain_input(tensor) and all(use.site == operand.site or _ignores_flag(use) for use in tensor.uses)


def _is_in_full_view(tensor: Tensor) -> bool:
    """Whether all its uses are known, and nobody chose its flag."""
    if tensor.escapes or tensor.is_interchangeable or tensor.writes or tensor.op.name == operators.UNKNOWN:
        return False
    return not tensor.writers and len(tensor.uses) <= _MOST_COMPARED


def _is_made_anew(operand: Operand) -> bool:
    """Whether the argument looks like a variable, but is a property or the like that computes a tensor each time."""
    if not operand.site or isinstance(operand.site.node, ast.Call):
        return False
    return any(activation.site == operand.site for activation in call_stack(operand.tensor.op.activation))


def _is_plain_input(tensor: Tensor) -> bool:
    """Whether it is data or a constant, or in dygraph computed from those alone."""
    op = tensor.op
    if op.mode == "static":
        # On 1.6 freeing `zeros_like(x)` draws `x` into the backward pass.
        shapes = (operand.tensor for operand in op.inputs)
        is_trained = all(x.born_stopped or any(use.role is Role.GRADIENT for use in x.uses) for x in shapes)
        return op.name in operators.DATA | operators.CONSTANTS and is_trained
    pending = [tensor]
    for _ in range(_MOST_ANCESTORS):
        current = pending.pop()
        if current.writes or current.op.name in (operators.PARAMETER, operators.UNKNOWN, "detach"):
            return False
        if current.op.name not in operators.CONSTANTS:
            pending += [operand.tensor for operand in current.op.inputs]
        if not pending:
            return True
    return False


def _ignores_flag(use: Operand) -> bool:
    """Whether the operator's backward pass and its output's flag are the same if this input is freed."""
    if use.op.name in _READ_ONLY_THE_SHAPE:
        return use.op.mode == "static"
    weights = (operand.tensor for operand in use.op.given("weight"))
    return use.role is Role.GRADIENT and any(not (weight.born_stopped or weight.writes) for weight in weights)
