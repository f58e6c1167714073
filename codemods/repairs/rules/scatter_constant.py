from collections.abc import Iterator

from ....analysis.flow.operators import CONSTANTS
from .. import safety, versions
from ..rule import Example, Flow, Symptom, repair

_EXAMPLES = [
    Example(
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
    Example(
        "the constant is what is written.",
        """
        def erase(nodes, rows):
            return layers.scatter(layers.fc(nodes, 2), rows, layers.zeros([3, 2], "float32"))
        """,
    ),
]


@repair("scatter-constant", paddle=versions.UNINSTALLABLE, examples=_EXAMPLES)
def scatter_constant(flow: Flow) -> Iterator[Symptom]:
    """A constant as the input of `scatter` is stopped, but the backward op must write its gradient.

    `fill_constant`, `zeros`, `ones` and their kin are born stopped. The repair frees the constant, or a copy if it has
    other uses. That is safe, as no parameter lies behind a constant.

    These versions cannot be installed, so verification looks for a `scatter_grad` without `X@GRAD` in 1.6.1's graph.
    """
    for op in flow.reached(["scatter"]):
        if not all(map(flow.is_stopped, op.given("updates"))):
            for operand in op.given("input"):
                if operand.tensor.op.name in CONSTANTS and flow.is_stopped(operand):
                    message = "this constant is stopped, and the backward pass of `scatter` needs its gradient"
                    error, advice = "Output(X@GRAD) should hold one element", "Set its `stop_gradient` to False."
                    yield Symptom(op, operand, message, error, safety.freeing(operand, flow.backward), advice)
