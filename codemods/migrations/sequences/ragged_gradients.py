"""The sequence operators whose backward pass takes its LoD from the incoming gradient."""

from ..engine import STATIC, Call, Example, amendment

_INPUTS = {
    "tags": "int64[9,1] in 0..6 lod [[2, 4, 3]]",
    "padded": "float32[3,4,6]",
    "lengths": "int64[3] = [2, 4, 3]",
}


@amendment(
    "ragged-gradient",
    ["layers.sequence_unpad", "layers.sequence_reverse"],
    lambda site: site.target == "2.6",
    Example("layers.cross_entropy(layers.sequence_reverse(layers.softmax(words)), tags)", _INPUTS),
    Example("layers.cross_entropy(layers.sequence_unpad(layers.softmax(padded), lengths), tags)", _INPUTS),
    modes=STATIC,
)
def keep_gradient_lod(call: Call) -> str:
    """On 2.6, a helper around the call. The successors of `cross_entropy` and others give a gradient no LoD."""
    return f"support.with_ragged_gradient({call.usual_template})"
