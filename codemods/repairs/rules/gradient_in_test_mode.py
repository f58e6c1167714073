from collections.abc import Iterator

from ....analysis.flow.graph import Op, are_compatible
from ..call_settings import dropout_as_product, has_movable_test_flag
from ..faults import Action, Repair
from ..rule import PassFacts, RuleExample, Symptom, repair

_EXAMPLES = [
    RuleExample(
        "dropout is switched off in a trained graph.",
        """
        hidden = layers.dropout(layers.fc(fluid.data("x", [None, 4]), 4), 0.25, is_test=True)
        fluid.optimizer.SGD(0.1).minimize(layers.mean(hidden))
        """,
        """
        hidden = layers.fc(fluid.data("x", [None, 4]), 4) * (1 - 0.25)
        fluid.optimizer.SGD(0.1).minimize(layers.mean(hidden))
        """,
    ),
    RuleExample(
        "batch norm is to keep its statistics.",
        """
        def block(x, is_test):
            return layers.batch_norm(layers.fc(x, 4), is_test=is_test)

        fluid.optimizer.SGD(0.1).minimize(layers.mean(block(fluid.data("x", [None, 4]), True)))
        """,
        """
        def block(x, is_test):
            return layers.batch_norm(layers.fc(x, 4), use_global_stats=is_test)

        fluid.optimizer.SGD(0.1).minimize(layers.mean(block(fluid.data("x", [None, 4]), True)))
        """,
    ),
    RuleExample(
        "the backbone is frozen, so no gradient comes to it.",
        """
        features = layers.batch_norm(layers.fc(fluid.data("x", [None, 4]), 4), is_test=True)
        features.stop_gradient = True
        fluid.optimizer.SGD(0.1).minimize(layers.mean(layers.fc(features, 1)))
        """,
    ),
]


@repair("test-mode-gradient", examples=_EXAMPLES)
def gradient_in_test_mode(facts: PassFacts) -> Iterator[Symptom]:
    """A gradient reaches `dropout` or `batch_norm` with `is_test=True`, which has no backward pass.

    The repairs give the same forward values: dropout becomes the product that it computes in that mode, and batch norm
    gets `use_global_stats`. On 1.6 batch norm raises no error and gives a wrong gradient, which is only reported.
    """
    for op in facts.reached(["dropout", "batch_norm"]) if facts.start.is_seen else ():
        is_trained = any(facts.backward.flags.is_fed(operand) for operand in op.gradient_inputs)
        if op.is_test and op.mode == "static" and is_trained and are_compatible(op.guard, facts.start.guard):
            yield _of_dropout(op) if op.name == "dropout" else _of_batch_norm(facts, op)


def _of_dropout(op: Op) -> Symptom:
    repairs = (Repair(Action.AS_PRODUCT),) if dropout_as_product(*op.site) else ()
    advice = "Multiply by `1 - dropout_prob` instead, or by 1 for `upscale_in_train`."
    message = "`dropout` has no backward pass with `is_test=True`"
    return Symptom(op, None, message, "GradOp is only callable when is_test is false", repairs, advice)


def _of_batch_norm(facts: PassFacts, op: Op) -> Symptom:
    advice = "Pass `use_global_stats=True` in place of `is_test=True`."
    if not facts.dialect.refuses_gradient_of_test_batch_norm:
        return Symptom(op, None, "`batch_norm` gives a wrong gradient with `is_test=True`", None, (), advice)
    repairs = (Repair(Action.USE_GLOBAL_STATS),) if has_movable_test_flag(*op.site) else ()
    message = "`batch_norm` has no backward pass with `is_test=True`"
    return Symptom(op, None, message, "`is_test = True` CANNOT be used in train program", repairs, advice)
