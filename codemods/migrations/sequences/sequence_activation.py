"""`sequence_softmax` as the `act` of a layer, which is how attention weights were often made."""

from ..engine import STATIC, Call, amendment


@amendment(
    "sequence-softmax-activation",
    ["layers.fc"],
    lambda site: site.target == "3",
    "layers.sequence_pool(words * layers.fc(words, 1, bias_attr=False, act='sequence_softmax'), 'sum')",
    modes=STATIC,
)
def softmax_over_sequences(call: Call) -> str | None:
    """On 3, a call of its own: a layer's `act` knows only the activations that need no LoD."""
    if call.literal("act") != "sequence_softmax":
        return None
    call.ignore("act")
    return f"support.sequence_softmax(support.fc({call.same_arguments(without=('act',))}))"
