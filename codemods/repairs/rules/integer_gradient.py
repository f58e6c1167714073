from collections.abc import Iterator
from itertools import combinations

from ....analysis.flow import operators
from ....analysis.flow.graph import Mode, Op, Tensor, are_compatible
from .. import safety, versions
from ..rule import Example, Flow, Symptom, repair

WITHOUT_KERNEL = {"pad": ("int", ">=1.7"), "expand_as": ("bool", versions.ALL)}
"""The kind of dtype for which each has no backward kernel, and the versions."""
_UNSTOPPED_ON_1_6 = ("elementwise_mod", "elementwise_floordiv", "logical_not", "reduce_any")
_CANNOT_ADD = {
    Mode.STATIC: "op sum does not have kernel for data_type[bool]",
    Mode.DYGRAPH: "Not supported data type int64_t for AddTo",
}
_ADVICE = "Set `stop_gradient = True` on it."

_EXAMPLES = [
    Example(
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
    Example(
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
    f"{', '.join(f'`{name}`' for name in _UNSTOPPED_ON_1_6)} of a computed tensor (static graphs, 1.6 and older)",
]


@repair("integer-gradient", paddle=versions.ALL, examples=_EXAMPLES, table=_TABLE)
def integer_gradient(flow: Flow) -> Iterator[Symptom]:
    """A gradient flows through an integer or bool tensor, into an operator that cannot carry it.

    `cast` passes gradients through integers and bools, and most operators carry them on; these few cannot. The repair
    stops the tensor, so no gradient flows along a path on which Paddle could never compute one. It is not made where
    another caller of the same code trains through that path.
    """
    yield from _without_kernel(flow)
    yield from _accumulated(flow)
    if flow.on("<1.7"):
        for op in flow.built(_UNSTOPPED_ON_1_6):
            for operand in filter(flow.backward.awaits_gradient, op.operands):
                message = f"Paddle 1.6 and older wait for a gradient that `{op.name}` never gives this input"
                error = "The input of cast op must be set"
                yield Symptom(op, operand, message, error, safety.stopping(operand), _ADVICE)


def _without_kernel(flow: Flow) -> Iterator[Symptom]:
    for op in flow.reached(WITHOUT_KERNEL):
        kind, paddle = WITHOUT_KERNEL[op.name]
        for operand in op.given("x"):
            dtype = operand.tensor.dtype or ""
            if kind in dtype and flow.on(paddle) and flow.is_free(operand):
                message = f"this {dtype} tensor requires a gradient, and `{op.name}` has no backward kernel for it"
                error = f"{op.name}_grad does not have kernel for data_type[{kind}]"
                yield Symptom(op, operand, message, error, safety.stopping(operand), _ADVICE)


def _accumulated(flow: Flow) -> Iterator[Symptom]:
    for op in flow.backward.reached:
        is_dygraph, is_bool = op.mode is Mode.DYGRAPH, flow.is_bool(op.outputs[0])
        if not (is_bool or (is_dygraph and op.outputs[0].is_integer)) or (is_bool and op.name == "expand"):
            continue
        if any(_is_used_twice(flow, tensor) for tensor in op.outputs):
            cause, error = "cannot add up the gradients of its uses", _CANNOT_ADD[op.mode]
        elif is_dygraph and op.name == "split" and flow.on(">=1.7") and _has_unused_part(flow, op):
            cause = "cannot join the gradients of a `split` with an unused part"
            error = "Tensor holds the wrong type, it holds float, but desires to be int64_t"
        else:
            continue
        for origin in _origins(flow, op) if is_dygraph else [op]:  # Only in dygraph does the flag spread.
            message = f"this {origin.outputs[0].dtype} tensor requires a gradient, and Paddle {cause}"
            yield Symptom(origin, None, message, error, (safety.STOP_RESULT,), _ADVICE)


def _is_used_twice(flow: Flow, tensor: Tensor) -> bool:
    uses = [use for use in flow.backward.gradient_uses(tensor) if flow.is_free(use)]
    return any(are_compatible(first.guard, second.guard) for first, second in combinations(uses, 2))


def _has_unused_part(flow: Flow, split: Op) -> bool:
    used = sum(flow.backward.gets_gradient(part) for part in split.outputs)
    return 0 < used < sum(not part.is_read for part in split.outputs)


def _origins(flow: Flow, op: Op) -> list[Op]:
    """The operators that turned floats into this integer or bool."""
    origins, pending, seen = [], [op], {op}
    while pending:
        current = pending.pop()
        inputs = [use.tensor for use in current.gradient_inputs if flow.is_free(use)]
        is_origin = current.name == "cast" and not all(tensor.is_discrete for tensor in inputs)
        if is_origin or current.name in operators.WITHOUT_GRADIENT:
            origins.append(current)
        else:
            new = [tensor.op for tensor in inputs if tensor.is_discrete and tensor.op not in seen]
            seen.update(new)
            pending += new
    return origins
