"""The sequence operators whose backward pass takes its LoD from the incoming gradient."""

from ....analysis.usage.lod_readers import gets_gradient_with_lod
from ..engine import STATIC, Call, Example, amendment

_INPUTS = {
    "tags": "int64[9,1] in 0..6 lod [[2, 4, 3]]",
    "padded": "float32[3,4,6]",
    "lengths": "int64[3] = [2, 4, 3]",
}
_READERS = (
    "sequence_pool({}, 'max')",
    "sequence_pool({}, 'sqrt')",
    "sequence_last_step({})",
    "sequence_conv({}, 2)",
)


@amendment(
    "ragged-gradient",
    ["layers.sequence_unpad", "layers.sequence_reverse"],
    lambda site: site.target == "2.6",
    Example("layers.cross_entropy(layers.sequence_reverse(layers.softmax(words)), tags)", _INPUTS),
    Example("layers.cross_entropy(layers.sequence_unpad(layers.softmax(padded), lengths), tags)", _INPUTS),
    *(
        Example(f"layers.{reader.format(made)}", _INPUTS)
        for made in ("layers.sequence_unpad(layers.tanh(padded), lengths)", "layers.sequence_reverse(words * 2)")
        for reader in _READERS
    ),
    modes=STATIC,
)
def keep_gradient_lod(call: Call) -> str | None:
    """On 2.6, a helper around the call, unless only operators on sequences read it. The successors of `cross_entropy`
    and others give a gradient no LoD."""
    if gets_gradient_with_lod(call.module, call.node):
        return None
    return f"support.with_ragged_gradient({call.usual_template})"
