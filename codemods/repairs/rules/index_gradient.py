from collections.abc import Iterator

from ....analysis.dialects.operators import COMPARISON, INDEX_INPUTS, LABEL_INPUTS, Role
from .. import safety
from ..patterns import awaiting_arguments
from ..rule import PassFacts, RuleExample, Symptom, repair

_UNSTOPPED_ON_1_6 = ("argmax", "argmin", "ones_like", "sampling_id")
# Too common in sound code for later versions to be reported unless 1.6 is known to be in use.
_UNSTOPPED_IF_NAMED = (COMPARISON, "shape")

_EXAMPLES = [
    RuleExample(
        "a learned position is cast to an index.",
        """
        def pick(rows, position):
            return layers.gather(rows, layers.cast(position * 5, "int32"))
        """,
        """
        def pick(rows, position):
            index = layers.cast(position * 5, "int32")
            index.stop_gradient = True
            return layers.gather(rows, index)
        """,
    ),
    RuleExample(
        "no statement can go inside a comprehension.",
        """
        def pick(rows, positions):
            return [layers.gather(rows, layers.cast(p * 5, "int32")) for p in positions]
        """,
        '''
        def _without_gradient(tensor):
            """A copy of the tensor at which the backward pass stops."""
            copy = layers.assign(tensor)
            copy.stop_gradient = True
            return copy


        def pick(rows, positions):
            return [
                layers.gather(rows, _without_gradient(layers.cast(p * 5, "int32")))
                for p in positions
            ]
        ''',
    ),
    RuleExample(
        "the index is also cast back to float, so it gets a gradient, which stopping it would remove.",
        """
        def pick(rows, position):
            index = layers.cast(position * 5, "int32")
            return layers.gather(rows, index) * layers.cast(index, "float32")
        """,
    ),
]


@repair(
    "index-gradient",
    examples=_EXAMPLES,
    table=[f"`{operator}`: `{argument}`" for operator, (argument, _) in INDEX_INPUTS.items()],
)
def index_gradient(facts: PassFacts) -> Iterator[Symptom]:
    """A computed index asks for a gradient that its consumer never gives.

    In a static graph, Paddle 1.7 and older build a backward op for whatever computed the index, and fail because
    nothing feeds that op. One operator on data is harmless, except `concat`. On 1.6 the same happens before `argmax`,
    `ones_like` and `sampling_id`, and (reported only if 1.6 is named) before `shape` and `>`. Later versions fail only
    if the index comes from one part of a `split`.

    The repair stops the index itself, or a copy if it has other uses. That is safe, as the index never got a gradient.
    Stopping the float that it was computed from would end the training of interpolation weights.

    In a control-flow block, a tensor from outside that only makes the index must be stopped as well. For `cond`,
    `Switch` and `StaticRNN` that is so on every version.
    """
    symptoms = list(awaiting_arguments(facts, INDEX_INPUTS, "index"))
    yield from symptoms
    if not (facts.dialect.enters_gradient_free_operators and facts.start.is_seen):
        return  # An `argmax` that a function returns is a prediction, which nobody trains.
    # Stopping an index or a label cuts off all that comes before it.
    if not symptoms and not any(awaiting_arguments(facts, LABEL_INPUTS, "label")):
        unstopped = _UNSTOPPED_ON_1_6 + _UNSTOPPED_IF_NAMED if facts.is_release_named else _UNSTOPPED_ON_1_6
        for op in facts.built(unstopped):
            if any(use.role is Role.NO_GRADIENT and facts.backward.awaits_gradient(use) for use in op.operands):
                message = f"Paddle 1.6 and older wait for a gradient that `{op.name}` never gives its input"
                advice = "Set `stop_gradient = True` on the result."
                yield Symptom(op, None, message, "Input(Out@GRAD) shouldn't be null", (safety.STOP_RESULT,), advice)
