"""The two shapes that most faults have, so that a new operator is one row of a table."""

from collections.abc import Iterable, Iterator, Mapping

from ...analysis.dialects.gradient_needs import Need
from ...analysis.dialects.operators import SPLITS, OperatorInput
from ...analysis.flow.graph import Op, Operand, are_compatible
from . import blocks, safety
from .rule import PassFacts, Symptom


def awaiting_arguments(facts: PassFacts, arguments: Mapping[str, OperatorInput], noun: str) -> Iterator[Symptom]:
    """Computed values that ask for a gradient which their consumer never gives."""
    is_old = facts.dialect.differentiates_index_makers
    if not (is_old or facts.start.is_seen):
        return
    awaits = facts.backward.awaits_gradient if is_old else facts.backward.awaits_part_of_split
    for op in facts.built(arguments):
        for operand in filter(awaits, op.given(arguments[op.name].argument)):
            if operand.is_from_outside:
                continue
            message = f"this {noun} requires a gradient, which `{op.name}` never gives it"
            advice = "Pass a copy made with `layers.assign`, and set its `stop_gradient` to True."
            error = _missing_gradient(op, operand, is_old=is_old)
            yield Symptom(op, operand, message, error, safety.stopping(operand), advice)
    in_blocks = (op for op in facts.backward.in_trained_blocks if op.name in arguments)
    given = (operand for op in in_blocks for operand in op.given(arguments[op.name].argument))
    yield from blocks.awaiting_outer_tensors(facts, given, noun)


def _missing_gradient(op: Op, operand: Operand, *, is_old: bool) -> str:
    """The error that Paddle gives."""
    maker = operand.tensor.op.name
    if maker in SPLITS or not is_old:
        return "Cannot find variable ...@GRAD, or No Input(X) found for Concat operator"
    if maker == "cast":
        return "The input of cast op must be set (on 1.5: IndexError: _Map_base::at)"
    if maker == "concat":
        return "The Input Variable(Out@GRAD) of concat_grad Op used to determine kernel data type is empty"
    return "Segmentation fault" if op.name in ("roi_align", "expand_as") else "Input(Out@GRAD) shouldn't be null"


def stopped_arguments(facts: PassFacts, needs: Iterable[Need]) -> Iterator[Symptom]:
    """Stopped tensors whose gradient a backward op insists on writing."""
    needs = list(needs)
    names = {need.operator for need in needs}
    ops = facts.reached(names)
    if facts.is_release_named and facts.dialect.differentiates_behind_stops:
        ops += [op for op in facts.backward.behind_stops if op.name in names]
    for op in ops:
        for need in needs:
            if need.operator == op.name and facts.dialect.has_need(need, in_dygraph=op.mode == "dygraph"):
                yield from (_symptom(facts, need, operand) for operand in _needed(facts, need, op))


def _needed(facts: PassFacts, need: Need, op: Op) -> Iterator[Operand]:
    """The stopped arguments on which the backward op fails."""
    stopped = list(filter(facts.backward.sees_stop, op.given(*need.slots)))
    if not stopped:
        return
    fails_alone = facts.is_release_named and op.mode == "static" and facts.dialect.has_need_when_all_stopped(need)
    free_partners = list(filter(facts.is_free, op.given(*need.partners.split()) or op.gradient_inputs))
    for operand in stopped:
        if operand.tensor.is_discrete and not facts.start.is_seen:
            continue  # Integers that leave a function are far more likely an index than part of a loss.
        if fails_alone or any(_are_passed_together(operand, partner) for partner in free_partners):
            yield operand


def _are_passed_together(first: Operand, second: Operand) -> bool:
    return (first.parameter, first.item) != (second.parameter, second.item) and are_compatible(
        first.guard, second.guard
    )


def _symptom(facts: PassFacts, need: Need, operand: Operand) -> Symptom:
    subject = "an item of this list" if operand.is_in_list else "this input"
    outcome = "needs its gradient" if need.error else "then computes wrong gradients without any error"
    message = f"{subject} is stopped, and the backward pass of `{need.operator}` {outcome}"
    advice = "Pass a copy made with `layers.assign`, and set its `stop_gradient` to False."
    return Symptom(operand.op, operand, message, need.error, safety.freeing(operand, facts.backward), advice)
