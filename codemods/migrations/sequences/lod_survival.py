"""Keeping LoD through the few calls whose successors drop it or overlook it.

On Paddle 3 the helpers that need a LoD restore it themselves.
"""

from ....analysis.usage.lod import may_hold_lod, uses_lod
from ....analysis.usage.lod_readers import may_reach_lod_reader
from ..engine import STATIC, UNKNOWN, Call, Example, Site, amendment
from ..tensors.tensor_forms import batch_shape

_REDUCTIONS = [f"layers.reduce_{kind}" for kind in ("sum", "mean", "max", "min", "prod")]
_CARRIERS = {
    **dict.fromkeys(_REDUCTIONS, "input"),
    **dict.fromkeys(["layers.abs", "layers.matmul", "layers.mul"], "x"),
    **dict.fromkeys(["layers.elementwise_mod", "layers.logsumexp"], "x"),
    "layers.cos_sim": "X",
}
"""The operand whose LoD the result had in 1.8.5."""


def _in_lod_code(site: Site) -> bool:
    return site.target == "2.6" and site.mode != "dygraph" and uses_lod(site.module)


def _may_carry_lod(call: Call, operand: str) -> bool:
    return call[operand] is not None and not call.proved(operand).is_dense


def _reduces_rows(axes: object) -> bool:
    if isinstance(axes, list | tuple):
        return not axes or 0 in axes
    return axes in (None, 0)


def _pooled(code: str) -> str:
    return f"[layers.sequence_pool(rows, 'sum') for rows in ({code})]"


@amendment(
    "kept-lod",
    _CARRIERS,
    _in_lod_code,
    _pooled("layers.reduce_sum(words * words, dim=1, keep_dim=True), layers.reduce_max(words, [-1], True)"),
    _pooled("layers.abs(words), layers.matmul(words, w, alpha=0.5), layers.mul(words, w)"),
    _pooled("layers.cos_sim(words, words * words), layers.topk(words, 2)[0], layers.logsumexp(words, 1, True)"),
    "layers.sequence_last_step(layers.reduce_mean(words, 1, True)), layers.reduce_sum(words, dim=0),"
    " layers.abs(x), layers.reduce_sum(layers.matmul(words, words, transpose_x=True))",
    modes=STATIC,
)
def keep_lod(call: Call) -> str | None:
    """Where something may need it, reductions, `abs`, `matmul`, `cos_sim` and the like get their operand's LoD back."""
    name = call.name.removeprefix("fluid.")
    if name in _REDUCTIONS and _reduces_rows(call.literal("dim")):
        return None
    is_needed = _may_carry_lod(call, _CARRIERS[name]) and may_reach_lod_reader(call.module, call.node)
    if not is_needed or call.goes_plain("with_lod_of"):
        return None
    return f"support.with_lod_of({_CARRIERS[name]}, {call.usual_template})"


@amendment(
    "batch-size-of-lod",
    ["layers.fill_constant_batch_size_like"],
    lambda site: site.mode != "dygraph" and may_hold_lod(site.module),
    Example(
        "layers.sequence_last_step(words) + layers.fill_constant_batch_size_like(words, [-1, 6], 'float32', 0.5),"
        " layers.fill_constant_batch_size_like(x, [2, 1], 'int64', 3, output_dim_idx=1)",
    ),
    "[layers.fill_constant_batch_size_like(rows, [-1, 2], 'float32', 1) for rows in (layers.sequence_reverse(words),"
    " layers.reduce_sum(words, 1), layers.reshape(words, [-1, 3]), layers.gather(words, index))]",
    modes=STATIC,
)
def count_sequences(call: Call) -> str | None:
    """The batch size of what may be a LoD tensor is its number of sequences, not of rows."""
    if call.literal("input_dim_idx") not in (0, UNKNOWN) or not _may_carry_lod(call, "input"):
        return None
    if call.target == "3":
        size = "support.count_sequences(input)"
        if call.literal("input_dim_idx") is UNKNOWN:
            size = f"(paddle.shape(input)[input_dim_idx] if input_dim_idx else {size})"
        return f"paddle.full({batch_shape(call, size)}, value, dtype=dtype)"
    return (
        "support.full_for_each_sequence(input, shape, dtype, value, input_dim_idx=input_dim_idx, "
        "output_dim_idx=output_dim_idx)"
    )
