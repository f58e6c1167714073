from collections.abc import Iterator

from ....analysis.flow.graph import Operand
from .. import safety
from ..casts import movable_cast
from ..faults import Repair
from ..rule import PassFacts, RuleExample, Symptom, repair

_WITH_TENSOR_TIMES = """
    def tile(x):
        cell = layers.cast(layers.fc(x, 2), "int32")
        return layers.expand(cell, [layers.shape(x)[0], 1])
    """
_EXAMPLES = [
    RuleExample(
        "no parameter feeds the integer.",
        """
        def grid():
            steps = layers.cast(layers.range(0, 8, 1, "float32"), "int32")
            return layers.expand(steps, [4])
        """,
        """
        def grid():
            steps = layers.cast(layers.range(0, 8, 1, "float32"), "int32")
            steps.stop_gradient = True
            return layers.expand(steps, [4])
        """,
    ),
    RuleExample(
        "a parameter feeds it.",
        """
        def tile(x):
            offset = layers.fc(x, 2)
            cell = layers.cast(offset, "int32")
            return layers.expand(cell, [1, 2])
        """,
        """
        def tile(x):
            offset = layers.fc(x, 2)
            return layers.cast(layers.expand(offset, [1, 2]), "int32")
        """,
    ),
    RuleExample("a parameter feeds it, and `expand_times` holds a tensor.", _WITH_TENSOR_TIMES, _WITH_TENSOR_TIMES),
    RuleExample(
        "integer data is stopped already.",
        """
        def tile():
            return layers.expand(fluid.data("ids", [4, 1], "int64"), [1, 2])
        """,
    ),
]


@repair("expand-integer", applies=lambda dialect: not dialect.differentiates_integer_expand, examples=_EXAMPLES)
def expand_integer(facts: PassFacts) -> Iterator[Symptom]:
    """`expand` of an integer tensor that requires a gradient has no backward kernel.

    If no parameter feeds the integer, the repair stops it. Otherwise it expands the floats and casts afterwards:
    fluid passes a truncated gradient through an integer `cast`, and stopping it would silently end that training.
    That order is reported to fail on 1.5 when `expand_times` holds a tensor, so there the code is left.

    These versions cannot be installed, so verification looks for the integer `expand_grad` in 1.6.1's graph.
    """
    for op in facts.reached(["expand"]):
        for operand in op.given("x"):
            if operand.tensor.is_integer and facts.is_free(operand):
                message = "this integer tensor requires a gradient, and `expand` has no backward kernel for integers"
                advice = (
                    "A parameter may be trained through it, so do not stop it: write `expand_times` as plain numbers"
                    " and cast after `expand`, or upgrade to Paddle 1.6."
                )
                error = "expand_grad does not have kernel for data_type[int]"
                yield Symptom(op, operand, message, error, _repairs(facts, operand), advice)


def _repairs(facts: PassFacts, operand: Operand) -> tuple[Repair, ...]:
    stops = safety.stopping(operand) if facts.backward.flags.is_fed(operand) is False else ()
    if operand.op.given("expand_times"):
        return stops
    maker = operand.tensor.op
    is_cast_from_float = maker.name == "cast" and not any(use.tensor.is_discrete for use in maker.operands)
    can_move = is_cast_from_float and not operand.is_relayed and operand.site and movable_cast(*operand.site)
    moves = (safety.CAST_AFTER,) if can_move else ()
    return *stops, *moves, *safety.via_float(operand)
