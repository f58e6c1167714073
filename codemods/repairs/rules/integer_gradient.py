from collections.abc import Iterator
from itertools import combinations

from ....analysis.dialects import operators
from ....analysis.dialects.gradient_needs import MISSING_KERNELS
from ....analysis.flow.graph import Op, Tensor, are_compatible
from .. import safety
from ..rule import PassFacts, RuleExample, Symptom, repair

_CANNOT_ADD = {
    "static": "op sum does not have kernel for data_type[bool]",
    "dygraph": "Not supported data type int64_t for AddTo",
}
_ADVICE = "Set `stop_gradient = True` on it."

_EXAMPLES = [
    RuleExample(
        "an integer is padded.",
        """
        def padded(x):
            steps = layers.cast(layers.fc(x, 2), "int64")
            return layers.cast(layers.pad(steps, [0, 0, 1, 1]), "float32")
        """,
        """
        def padded(x):
            steps = layers.cast(layers.fc(x, 2), "int64")
            steps.stop_gradient = True
            return layers.cast(layers.pad(steps, [0, 0, 1, 1]), "float32")
        """,
    ),
    RuleExample(
        "`reshape` passes an integer's gradient on, and the model learns from it.",
        """
        def flat(x):
            steps = layers.cast(layers.fc(x, 2), "int64")
            return layers.cast(layers.reshape(steps, [-1]), "float32")
        """,
    ),
]
_TABLE = [
    "`pad` of an integer (both modes, 1.7 and later)",
    "`expand_as` of a bool (both modes)",
    "a bool (both modes) or an integer (dygraph) that gets a gradient from two uses",
    "`split` of an integer with an unused part (dygraph, 1.7 and later)",
    ", ".join(f"`{name}`" for name in operators.DISCRETE_ARITHMETIC)
    + " of a computed tensor (static graphs, 1.6 and older)",
]


@repair("integer-gradient", examples=_EXAMPLES, table=_TABLE)
def integer_gradient(facts: PassFacts) -> Iterator[Symptom]:
    """A gradient flows through an integer or bool tensor, into an operator that cannot carry it.

    `cast` passes gradients through integers and bools, and most operators carry them on; these few cannot. The repair
    stops the tensor, so no gradient flows along a path on which Paddle could never compute one. It is not made where
    another caller of the same code trains through that path.
    """
    yield from _without_kernel(facts)
    yield from _accumulated(facts)
    if facts.dialect.enters_gradient_free_operators:
        for op in facts.built(operators.DISCRETE_ARITHMETIC):
            for operand in filter(facts.backward.awaits_gradient, op.operands):
                message = f"Paddle 1.6 and older wait for a gradient that `{op.name}` never gives this input"
                error = "The input of cast op must be set"
                yield Symptom(op, operand, message, error, safety.stopping(operand), _ADVICE)


def _without_kernel(facts: PassFacts) -> Iterator[Symptom]:
    for op in facts.reached(MISSING_KERNELS):
        kind = MISSING_KERNELS[op.name].kind
        for operand in op.given("x"):
            dtype = operand.tensor.dtype or ""
            if facts.dialect.lacks_backward_kernel(op.name, dtype) and facts.is_free(operand):
                message = f"this {dtype} tensor requires a gradient, and `{op.name}` has no backward kernel for it"
                error = f"{op.name}_grad does not have kernel for data_type[{kind}]"
                yield Symptom(op, operand, message, error, safety.stopping(operand), _ADVICE)


def _accumulated(facts: PassFacts) -> Iterator[Symptom]:
    for op in facts.backward.reached:
        is_dygraph, is_bool = op.mode == "dygraph", facts.is_bool(op.outputs[0])
        if not (is_bool or (is_dygraph and op.outputs[0].is_integer)) or (is_bool and op.name == "expand"):
            continue
        if any(_is_used_twice(facts, tensor) for tensor in op.outputs):
            cause, error = "cannot add up the gradients of its uses", _CANNOT_ADD[op.mode]
        elif is_dygraph and op.name == "split" and _fails_on_unused_part(facts, op):
            cause = "cannot join the gradients of a `split` with an unused part"
            error = "Tensor holds the wrong type, it holds float, but desires to be int64_t"
        else:
            continue
        for origin in _origins(facts, op) if is_dygraph else [op]:  # Only in dygraph does the flag spread.
            message = f"this {origin.outputs[0].dtype} tensor requires a gradient, and Paddle {cause}"
            yield Symptom(origin, None, message, error, (safety.STOP_RESULT,), _ADVICE)


def _is_used_twice(facts: PassFacts, tensor: Tensor) -> bool:
    uses = [use for use in facts.backward.gradient_uses(tensor) if facts.is_free(use)]
    return any(are_compatible(first.guard, second.guard) for first, second in combinations(uses, 2))


def _fails_on_unused_part(facts: PassFacts, split: Op) -> bool:
    if facts.dialect.differentiates_partly_used_integer_split:
        return False
    used = sum(facts.backward.gets_gradient(part) for part in split.outputs)
    return 0 < used < sum(not part.is_read for part in split.outputs)


def _origins(facts: PassFacts, op: Op) -> list[Op]:
    """The operators that turned floats into this integer or bool."""
    origins, pending, seen = [], [op], {op}
    while pending:
        current = pending.pop()
        inputs = [use.tensor for use in current.gradient_inputs if facts.is_free(use)]
        is_origin = current.name == "cast" and not all(tensor.is_discrete for tensor in inputs)
        if is_origin or current.name in operators.WITHOUT_GRADIENT:
            origins.append(current)
        else:
            new = [tensor.op for tensor in inputs if tensor.is_discrete and tensor.op not in seen]
            seen.update(new)
            pending += new
    return origins
