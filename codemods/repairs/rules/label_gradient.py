from collections.abc import Iterator

from ....analysis.dialects.operators import LABEL_INPUTS
from ..patterns import awaiting_arguments
from ..rule import PassFacts, RuleExample, Symptom, repair

_EXAMPLES = [
    RuleExample(
        "one column of the labels is reshaped.",
        """
        def loss(scores, labels):
            label = layers.reshape(layers.slice(labels, [1], [0], [1]), [-1, 1])
            return layers.cross_entropy(scores, label)
        """,
        """
        def loss(scores, labels):
            label = layers.reshape(layers.slice(labels, [1], [0], [1]), [-1, 1])
            label.stop_gradient = True
            return layers.cross_entropy(scores, label)
        """,
    ),
    RuleExample(
        "`square_error_cost` trains its label.",
        """
        def loss(student, teacher):
            return layers.square_error_cost(student, layers.reshape(teacher[:, 0], [-1, 1]))
        """,
    ),
]


@repair(
    "label-gradient",
    examples=_EXAMPLES,
    table=[f"`{operator}`: `{argument}`" for operator, (argument, _) in sorted(LABEL_INPUTS.items())],
)
def label_gradient(facts: PassFacts) -> Iterator[Symptom]:
    """A computed label asks for a gradient that its loss never gives.

    In a static graph `stop_gradient` does not spread, so a label that went through two operators, such as `slice` and
    `reshape`, requires a gradient. Paddle 1.7 and older then build a backward op that nothing feeds. Later versions
    fail only if the label comes from one part of a `split`.

    The repair stops the label itself, or a copy if it has other uses. It is never made for `square_error_cost` or
    `mse_loss`, which do train their label.
    """
    return awaiting_arguments(facts, LABEL_INPUTS, "label")
