"""The two shapes that most faults have, so that a new operator is one row of a table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass

from ...analysis.flow.graph import Op, Operand, are_compatible
from ...analysis.flow.operators import SPLITS
from . import safety, versions
from .rule import Flow, Symptom


def awaiting_arguments(flow: Flow, arguments: Mapping[str, str], noun: str) -> Iterator[Symptom]:
    """Computed values that ask for a gradient which their consumer never gives."""
    is_old = flow.on(versions.OLD)
    if not (is_old or flow.start.is_seen):
        return
    awaits = flow.backward.awaits_gradient if is_old else flow.backward.awaits_part_of_split
    for op in flow.built(arguments):
        for operand in filter(awaits, op.given(arguments[op.name])):
            message = f"this {noun} requires a gradient, which `{op.name}` never gives it"
            advice = "Pass a copy made with `layers.assign`, and set its `stop_gradient` to True."
            error = _missing_gradient(op, operand, is_old=is_old)
            yield Symptom(op, operand, message, error, safety.stopping(operand), advice)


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


@dataclass(frozen=True)
class Need:
    """An operator whose backward op fails unless it may write the gradient of these arguments."""

    operator: str
    parameters: str
    error: str | None
    """None if it computes wrong gradients instead."""
    _: KW_ONLY
    static: str = versions.NONE
    dygraph: str = versions.NONE
    partners: str = ""
    """It only fails while one of these arguments is free; by default, any other."""
    when_all_stopped: str = versions.NONE
    """The versions that build its backward op in a static graph even if every input is stopped.

    Sound code for later versions often does that, so it counts only when such a version is known to be in use.
    """

    def __str__(self) -> str:
        modes = [(self.static, "static graphs"), (self.dygraph, "dygraph")]
        if self.static == self.dygraph:
            modes = [(self.static, "both modes")]
        where = "; ".join(f"{mode}, {versions.in_words(spec)}" for spec, mode in modes if spec != versions.NONE)
        return f"`{self.operator}`: {' or '.join(f'`{name}`' for name in self.parameters.split())} ({where})"


def stopped_arguments(flow: Flow, needs: Iterable[Need]) -> Iterator[Symptom]:
    """Stopped tensors whose gradient a backward op insists on writing."""
    needs = list(needs)
    names = {need.operator for need in needs}
    ops = flow.reached(names)
    if flow.is_release_named and flow.on(versions.OLD):
        ops += [op for op in flow.backward.behind_stops if op.name in names]
    for op in ops:
        for need in needs:
            if need.operator == op.name and flow.affects(op, static=need.static, dygraph=need.dygraph):
                yield from (_symptom(flow, need, operand) for operand in _needed(flow, need, op))


def _needed(flow: Flow, need: Need, op: Op) -> Iterator[Operand]:
    """The stopped arguments on which the backward op fails."""
    stopped = list(filter(flow.is_stopped, op.given(*need.parameters.split())))
    if not stopped:
        return
    fails_alone = flow.is_release_named and flow.affects(op, static=need.when_all_stopped)
    free_partners = list(filter(flow.is_free, op.given(*need.partners.split()) or op.gradient_inputs))
    for operand in stopped:
        if operand.tensor.is_discrete and not flow.start.is_seen:
            continue  # Integers that leave a function are far more likely an index than part of a loss.
        if fails_alone or any(_are_passed_together(operand, partner) for partner in free_partners):
            yield operand


def _are_passed_together(first: Operand, second: Operand) -> bool:
    return (first.parameter, first.item) != (second.parameter, second.item) and are_compatible(
        first.guard, second.guard
    )


def _symptom(flow: Flow, need: Need, operand: Operand) -> Symptom:
    subject = "an item of this list" if operand.is_in_list else "this input"
    outcome = "needs its gradient" if need.error else "then computes wrong gradients without any error"
    message = f"{subject} is stopped, and the backward pass of `{need.operator}` {outcome}"
    advice = "Pass a copy made with `layers.assign`, and set its `stop_gradient` to False."
    return Symptom(operand.op, operand, message, need.error, safety.freeing(operand, flow.backward), advice)
