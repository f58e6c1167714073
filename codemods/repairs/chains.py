"""The lines that lead to a fault."""

from ...analysis.dialects import operators
from ...analysis.flow.gradients import BackwardPass
from ...analysis.flow.graph import Location, Operand, Tensor
from ...analysis.program.scopes import position
from ..findings import Step
from .rule import Symptom

_LONGEST = 4


def chain_of(symptom: Symptom, backward: BackwardPass) -> tuple[Step, ...]:
    """From where the tensor starts, through the faulty operator, to the call that differentiates it."""
    op = symptom.op
    steps = _history(symptom.operand, backward)[::-1] if symptom.operand else []
    if op.activation and op.activation.site:
        name = getattr(op.activation.function.node, "name", "the lambda")
        steps.append(_step(op.activation.site, f"`{name}` is called"))
    action = f"takes it as `{symptom.operand.parameter}`" if symptom.operand else "makes it"
    steps.append(_step(op.site, f"`{op.name}` {action}"))
    if backward.start.is_seen:
        steps.append(_step(backward.start.site, f"`{backward.start.api}` starts the backward pass"))
    return tuple(steps)


def _history(operand: Operand, backward: BackwardPass) -> list[Step]:
    """The operators that give the argument its flag, latest first."""
    steps: list[Step] = []
    for _ in range(_LONGEST):
        op, is_stopped = operand.tensor.op, backward.is_stopped(operand)
        if write := backward.flags.last_write(operand, backward.start):
            return [*steps, _step(write.site, f"`stop_gradient` is set to {is_stopped}")]
        if op.name == operators.UNKNOWN:
            return [*steps, _step(op.site, "a tensor comes from code that is out of sight")]
        steps.append(_step(op.site, _what_it_gives(operand.tensor, is_stopped)))
        inputs = [use for use in op.gradient_inputs if use.site]
        if not inputs or (is_stopped and (op.mode == "static" or not op.is_traced)):
            break
        operand = next((use for use in inputs if backward.is_stopped(use) == is_stopped), inputs[0])
    return steps


def _what_it_gives(tensor: Tensor, is_stopped: bool | None) -> str:
    kind = f"{tensor.dtype} tensor" if tensor.dtype else "tensor"
    article = "an" if kind.startswith("int") else "a"
    state = f"a stopped {kind}" if is_stopped else f"{article} {kind} that requires a gradient"
    reason = "" if tensor.op.is_traced else ", as no gradient is recorded here"
    return f"`{tensor.op.name}` gives {state}{reason}"


def _step(site: Location, message: str) -> Step:
    return Step(path=site.module.path, line=position(site.node)[0], message=message)
