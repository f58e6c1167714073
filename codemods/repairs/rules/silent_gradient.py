from collections.abc import Iterator

from ....analysis.dialects.gradient_needs import SILENT_NEEDS
from ..patterns import stopped_arguments
from ..rule import PassFacts, RuleExample, Symptom, repair

_EXAMPLES = [
    RuleExample(
        "data is joined to a learned sequence.",
        """
        def joined(hidden):
            prefix = fluid.data("prefix", [None, 4], "float32", lod_level=1)
            return layers.sequence_concat([prefix, layers.fc(hidden, 4)])
        """,
        """
        def joined(hidden):
            prefix = fluid.data("prefix", [None, 4], "float32", lod_level=1)
            prefix.stop_gradient = False
            return layers.sequence_concat([prefix, layers.fc(hidden, 4)])
        """,
    ),
    RuleExample(
        "both sequences are learned.",
        """
        def joined(left, right):
            return layers.sequence_concat([layers.fc(left, 4), layers.fc(right, 4)])
        """,
    ),
]


@repair("silent-gradient", examples=_EXAMPLES, table=[str(need) for need in SILENT_NEEDS], is_unsafe=True)
def silent_gradient(facts: PassFacts) -> Iterator[Symptom]:
    """A stopped input makes an operator compute wrong gradients, with no error.

    `inplace_abn` gives its scale and bias no gradient, and the others give a wrong one to their remaining inputs
    (after `affine_channel`, the optimizer may then fail on a shape). The repair is that of `stopped-input`.
    """
    return stopped_arguments(facts, SILENT_NEEDS)
