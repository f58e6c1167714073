from collections.abc import Iterator

from ....analysis.dialects.gradient_needs import NEEDS
from ..blocks import stopped_rnn_inputs
from ..patterns import stopped_arguments
from ..rule import PassFacts, RuleExample, Symptom, repair

_EXAMPLES = [
    RuleExample(
        "a constant is stacked with a learned value.",
        """
        def pair(x):
            start = layers.zeros([4, 3], "float32")
            return layers.stack([start, layers.fc(x, 3)])
        """,
        """
        def pair(x):
            start = layers.zeros([4, 3], "float32")
            start.stop_gradient = False
            return layers.stack([start, layers.fc(x, 3)])
        """,
    ),
    RuleExample(
        "`concat` accepts stopped inputs.",
        """
        def pair(x):
            return layers.concat([layers.zeros([4, 3], "float32"), layers.fc(x, 3)])
        """,
    ),
]

_RNN_ROWS = (
    "`StaticRNN`: a step input, or any other tensor from outside its block (every 1.x version and 2.0 beta)",
    "`StaticRNN`: the `init` of a memory (1.6 and older)",
)


@repair("stopped-input", examples=_EXAMPLES, table=[*map(str, NEEDS), *_RNN_ROWS])
def stopped_input(facts: PassFacts) -> Iterator[Symptom]:
    """An operator's backward op must write the gradient of an input that is stopped.

    Several of these end in a segmentation fault, with no message. The repair frees float data or a constant. A tensor
    that was stopped on purpose, holds integers or has other uses keeps its flag, and a free copy is passed, so nothing
    that was frozen is trained.

    Paddle 1.7 and older also fail on a static `stack` or `sums` whose inputs are all stopped. That is reported only
    when `--paddle` or the project's pin names such a version.

    In a control-flow block the other operators do not see the flag of a tensor from outside, so that is no fault.
    """
    yield from stopped_arguments(facts, NEEDS)
    yield from stopped_rnn_inputs(facts)
