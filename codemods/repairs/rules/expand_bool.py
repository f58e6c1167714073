from collections.abc import Iterator

from .. import blocks, safety
from ..rule import PassFacts, RuleExample, Symptom, repair

_EXAMPLES = [
    RuleExample(
        "the bool requires a gradient.",
        """
        def gate(x):
            active = layers.expand(layers.cast(layers.fc(x, 1), "bool"), [1, 5])
            return x * layers.cast(active, "float32")
        """,
        """
        def gate(x):
            active = layers.expand(layers.cast(layers.fc(x, 1), "bool"), [1, 5])
            active.stop_gradient = True
            return x * layers.cast(active, "float32")
        """,
    ),
    RuleExample(
        "the bool is stopped.",
        """
        def below(x, limit):
            mask = layers.less_than(x, limit)
            mask = layers.expand(mask, [1, 5])
            return layers.cast(mask, "float32")
        """,
        """
        def below(x, limit):
            mask = layers.less_than(x, limit)
            mask = layers.cast(layers.expand(layers.cast(mask, "float32"), [1, 5]), "bool")
            mask.stop_gradient = True
            return layers.cast(mask, "float32")
        """,
    ),
    RuleExample(
        "the mask is a float by then.",
        """
        def below(x, limit):
            return layers.expand(layers.cast(layers.less_than(x, limit), "float32"), [1, 5])
        """,
    ),
]
_ADVICE = "Cast it to float32 before `expand`, and set `stop_gradient = True` on the result."


@repair("expand-bool", examples=_EXAMPLES)
def expand_bool(facts: PassFacts) -> Iterator[Symptom]:
    """`expand` of a bool tensor has no backward kernel, and refuses a stopped one.

    For a bool that requires a gradient, the repair stops the output of `expand`; stopping the input would raise.
    Moving `expand` before the cast to bool would run, but would leak a gradient through the mask. A stopped bool,
    as from `less_than`, is expanded as a float. Both repairs keep the values and the dtype.
    """
    if not (facts.start.roots or facts.start.is_seen):
        yield from _stopped(facts)
    for op in facts.reached(["expand"]):
        for operand in op.given("x"):
            if facts.is_bool(operand.tensor) and facts.is_free(operand):
                message = "this bool tensor requires a gradient, and `expand` has no backward kernel for bools"
                repairs = safety.STOP_RESULT, *safety.via_float(operand), safety.STOP_BOOL_RESULT
                error = "expand_grad does not have kernel for data_type[bool]"
                yield Symptom(op, operand, message, error, repairs, _ADVICE)
    # In a block, stopping the output leaves what the mask is made from waiting.
    stopped = (
        op for op in facts.backward.in_trained_blocks if op.name == "expand" and op not in facts.backward.reached
    )
    masks = (operand for op in stopped for operand in op.given("x") if facts.is_bool(operand.tensor))
    yield from blocks.awaiting_outer_tensors(facts, masks, "mask")


def _stopped(facts: PassFacts) -> Iterator[Symptom]:
    """This one is raised while the graph is built, whether or not it is trained."""
    flags = facts.backward.flags
    for op in flags.trace.ops:
        if op.name == "expand" and (op.mode == "static" or facts.dialect.checks_expand_in_dygraph):
            for operand in op.given("x"):
                if facts.is_bool(operand.tensor) and flags.is_stopped(operand, as_it_runs=True):
                    error = "ValueError: expand op bool date type must set the stop_gradient to be False"
                    message = "`expand` refuses a bool tensor that is stopped"
                    yield Symptom(op, operand, message, error, safety.via_float(operand), _ADVICE)
