from collections.abc import Iterator

from ....analysis.dialects import operators
from ....analysis.dialects.gradient_needs import BATCH_NORM_NEED
from ..patterns import stopped_arguments
from ..rule import PassFacts, RuleExample, Symptom, repair

_EXAMPLES = [
    RuleExample(
        "the data is normalised.",
        """
        x = fluid.data("x", [None, 4], "float32")
        loss = layers.mean(layers.batch_norm(x))
        fluid.optimizer.SGD(0.1).minimize(loss)
        """,
        """
        x = fluid.data("x", [None, 4], "float32")
        x.stop_gradient = False
        loss = layers.mean(layers.batch_norm(x))
        fluid.optimizer.SGD(0.1).minimize(loss)
        """,
    ),
    RuleExample(
        "the input was stopped on purpose, to freeze a backbone.",
        """
        def head(x):
            features = layers.fc(x, 4)
            features.stop_gradient = True
            return layers.batch_norm(features)
        """,
        """
        def head(x):
            features = layers.fc(x, 4)
            features.stop_gradient = True
            features_copy = layers.assign(features)
            features_copy.stop_gradient = False
            return layers.batch_norm(features_copy)
        """,
    ),
    RuleExample(
        "in a static graph the flag does not spread through `reshape`.",
        """
        x = fluid.data("x", [None, 4], "float32")
        loss = layers.mean(layers.batch_norm(layers.reshape(x, [-1, 2])))
        fluid.optimizer.SGD(0.1).minimize(loss)
        """,
    ),
]


@repair("batch-norm-input", examples=_EXAMPLES)
def batch_norm_input(facts: PassFacts) -> Iterator[Symptom]:
    """Batch norm's parameters are trained while its input is stopped.

    The backward op cannot compute the gradients of scale and bias without writing the input's. This holds for
    `layers.batch_norm`, `dygraph.BatchNorm` and 2.0 beta's `paddle.nn.BatchNorm1d`, `2d` and `3d`. In dygraph all that
    is computed from data alone is stopped.

    The repair frees data or a constant. A tensor that was stopped on purpose or has other uses keeps its flag, and a
    free copy is passed: freeing a frozen backbone's output would train the backbone.
    """
    symptoms = list(stopped_arguments(facts, [BATCH_NORM_NEED]))
    if symptoms and not _shows_training(facts):
        # A network that normalises its data may only ever predict.
        symptoms = [symptom for symptom in symptoms if not _is_about_data(symptom)]
    yield from symptoms


def _shows_training(facts: PassFacts) -> bool:
    return facts.start.has_optimizer or any(operators.is_loss(op.name) for op in facts.backward.reached)


def _is_about_data(symptom: Symptom) -> bool:
    return symptom.operand is not None and symptom.operand.tensor.op.name in operators.DATA
