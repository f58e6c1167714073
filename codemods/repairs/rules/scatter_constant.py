from collections.abc import Iterator

from ....analysis.dialects.operators import CONSTANTS
from .. import safety
from ..rule import PassFacts, RuleExample, Symptom, repair

_EXAMPLES = [
    RuleExample(
        "messages are written into a table of zeros.",
        """
        def spread(nodes, rows):
            table = layers.zeros([6, 2], "float32")
            return layers.scatter(table, rows, layers.fc(nodes, 2))
        """,
        """
        def spread(nodes, rows):
            table = layers.zeros([6, 2], "float32")
            table.stop_gradient = False
            return layers.scatter(table, rows, layers.fc(nodes, 2))
        """,
    ),
    RuleExample(
        "the constant is what is written.",
        """
        def erase(nodes, rows):
            return layers.scatter(layers.fc(nodes, 2), rows, layers.zeros([3, 2], "float32"))
        """,
    ),
]


@repair("scatter-constant", applies=lambda dialect: dialect.scatter_needs_input_gradient, examples=_EXAMPLES)
def scatter_constant(facts: PassFacts) -> Iterator[Symptom]:
    """A constant as the input of `scatter` is stopped, but the backward op must write its gradient.

    `fill_constant`, `zeros`, `ones` and their kin are born stopped. The repair frees the constant, or a copy if it has
    other uses. That is safe, as no parameter lies behind a constant.

    These versions cannot be installed, so verification looks for a `scatter_grad` without `X@GRAD` in 1.6.1's graph.
    """
    for op in facts.reached(["scatter"]):
        if not all(map(facts.is_stopped, op.given("updates"))):
            for operand in op.given("input"):
                if operand.tensor.op.name in CONSTANTS and facts.backward.sees_stop(operand):
                    message = "this constant is stopped, and the backward pass of `scatter` needs its gradient"
                    error, advice = "Output(X@GRAD) should hold one element", "Set its `stop_gradient` to False."
                    yield Symptom(op, operand, message, error, safety.freeing(operand, facts.backward), advice)
