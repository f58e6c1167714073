"""What changes inside the control-flow blocks of a static graph.

To the graph around it a block is one operator, whose inputs are all that it reads from outside. So a stop inside it
does not keep the backward pass from what lies before the block, and a stop outside it is not seen inside.
"""

import ast
from collections.abc import Iterable, Iterator

from ...analysis.dialects import operators
from ...analysis.dialects.operators import Role
from ...analysis.flow.graph import ControlBlock, Op, Operand
from . import safety
from .rule import PassFacts, Symptom
from .writing.placement import can_precede

_LONGEST_CHAIN = 50
_HOIST = "Compute the {noun} before the block, and set `stop_gradient = True` on it there."


def awaiting_outer_tensors(facts: PassFacts, arguments: Iterable[Operand], noun: str) -> Iterator[Symptom]:
    """The tensors from outside a block that these arguments, which give no gradient, are computed from."""
    for argument in arguments:
        block = argument.op.block
        if block and facts.dialect.awaits_every_input_of(block.kind):
            for use in _reads_from_outside(facts, argument):
                if facts.backward.awaits_gradient(use) and (
                    use is argument or use.tensor.op not in facts.backward.reached
                ):
                    yield _awaiting(facts, use, block, noun)
                elif use is not argument and _loses_its_gradient(facts, use):
                    message = f"Paddle 1.6 and older fail, or drop this tensor's gradient, as it also makes the {noun}"
                    yield Symptom(use.op, use, f"{message} in the block", None, (), _HOIST.format(noun=noun))


def stopped_rnn_inputs(facts: PassFacts) -> Iterator[Symptom]:
    """`StaticRNN` must write the gradient of all that it reads. A copy would be made in the block, so none helps."""
    for op in facts.backward.in_trained_blocks:
        if not (op.block and op.block.kind == "StaticRNN"):
            continue
        if op.name == "memory" and not facts.dialect.rnn_needs_memory_gradient:
            continue
        for use in op.inputs:
            is_read = use.is_from_outside and not _is_computed_outside(facts, use.op, _LONGEST_CHAIN)
            if is_read and use.tensor.op.name != operators.PARAMETER and facts.is_stopped(use):
                slot = {"step_input": "inputs", "memory": "initial_states"}.get(op.name, "parameters")
                yield Symptom(
                    op,
                    use,
                    "this tensor is stopped, and the backward pass of `StaticRNN` needs its gradient",
                    f"The output of({slot}@GRAD) should not be empty",
                    safety.freeing_for_block(use, facts.backward) if _can_be_flagged(use) else (),
                    "Before the block, make a copy with `layers.assign` and set its `stop_gradient` to False.",
                )


def _awaiting(facts: PassFacts, use: Operand, block: ControlBlock, noun: str) -> Symptom:
    message = (
        f"this tensor requires a gradient, which the `{block.kind}` block never gives it, as it only makes the {noun}"
    )
    error = "Input(Out@GRAD) is not initialized, in the backward op of what made the tensor"
    if block.kind == "StaticRNN":  # It refuses a stopped tensor as well.
        advice = "Before the block, stop the tensor, then pass a copy made with `layers.assign` that is not stopped."
        return Symptom(use.op, use, message, error, (), advice)
    repairs, advice = safety.stopping_for_block(use, facts.backward), _HOIST.format(noun=noun)
    if not repairs or _can_be_flagged(use):
        return Symptom(use.op, use, message, error, repairs, advice)
    maker = use.tensor.op
    if use.site and isinstance(use.site.node, ast.Name) and len(maker.outputs) == 1:  # It is made before the block.
        return Symptom(maker, None, message, error, (safety.STOP_RESULT,), advice)
    return Symptom(use.op, use, message, error, (), advice)


def _can_be_flagged(use: Operand) -> bool:
    """Where no statement can go, as in a lambda, a repair would be written as a copy."""
    return use.site is not None and isinstance(use.site.node, ast.expr) and can_precede(use.site.module, use.site.node)


def _reads_from_outside(facts: PassFacts, argument: Operand) -> Iterator[Operand]:
    """Back from the argument, through the operators of the block that get no gradient, whatever their flags."""
    pending, seen = [argument], set[Op]()
    while pending and len(seen) < _LONGEST_CHAIN:
        use = pending.pop()
        maker = use.tensor.op
        if use.is_from_outside or _is_computed_outside(facts, maker, _LONGEST_CHAIN):
            yield use
        elif maker not in seen and maker not in facts.backward.reached and maker.name != operators.UNKNOWN:
            seen.add(maker)
            if facts.start.is_seen or maker.name not in operators.SELECTIONS:  # Or else it may only decode.
                pending += maker.inputs


def _is_computed_outside(facts: PassFacts, op: Op, depth: int) -> bool:
    """Whether it is written in the block as `x * 2` or the like, but this release puts it before the block."""
    if not (facts.dialect.computes_beside_left_operand and op.operands and depth) or isinstance(op.site.node, ast.Call):
        return False
    first = op.operands[0]
    return first.is_from_outside or _is_computed_outside(facts, first.tensor.op, depth - 1)


def _loses_its_gradient(facts: PassFacts, use: Operand) -> bool:
    if facts.dialect.adds_outer_gradients_in_blocks or use.role is not Role.GRADIENT or not facts.is_free(use):
        return False
    return any(other.op.block is use.op.block for other in facts.backward.gradient_uses(use.tensor))
