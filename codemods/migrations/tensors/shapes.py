"""Joining, splitting, repeating and reordering tensors and their axes."""

from ..engine import STATIC, Call, Example, api, mapping
from .frozen_inputs import behind_frozen_layer
from .single_numbers import single_number

api("layers.transpose", "paddle.transpose", "layers.transpose(seq, [0, 2, 1]), layers.transpose(x=x, perm=[1, 0])")
api("layers.unstack", "paddle.unstack", "layers.unstack(seq, 1), layers.unstack(x=w), layers.unstack(w, axis=1, num=5)")
api(
    "layers.concat",
    "paddle.concat(input, axis=axis, name=name)",
    "layers.concat([x, y]), layers.concat(input=[seq, seq], axis=-1), layers.concat([layers.mean(x), layers.mean(y)])",
)
api(
    "layers.split",
    "paddle.split(input, num_or_sections, axis=dim, name=name)",
    "layers.split(x, 2), layers.split(seq, num_or_sections=[1, -1, 2], dim=1)",
)
api(
    "layers.squeeze",
    "paddle.squeeze(input, axis=axes, name=name)",
    "layers.squeeze(label, [1]), layers.squeeze(input=seq[:, :1, :1], axes=[-1]), layers.squeeze(seq[:, :1], [])",
)
api(
    "layers.unsqueeze",
    "paddle.unsqueeze(input, axis=axes, name=name)",
    "layers.unsqueeze(x, [1]), layers.unsqueeze(input=x, axes=[0, -1]), layers.unsqueeze(x, 2)",
)
api(
    "layers.expand_as",
    "paddle.tile(x, paddle.shape(target_tensor) // paddle.shape(x), name=name)",
    "layers.expand_as(x[:, :2], y), layers.expand_as(w[:2, :3], target_tensor=layers.concat([x, y]))",
)
api("layers.reverse", "paddle.flip(x, axis)", "layers.reverse(x, 1), layers.reverse(seq, axis=[0, 2])")
api("layers.flip", "paddle.flip(input, dims, name=name)", "layers.flip(seq, [0, 2])")
api("layers.roll", "paddle.roll(input, shifts, axis=dims)", "layers.roll(w, 2), layers.roll(seq, [1, -2], dims=[1, 2])")
api(
    "layers.meshgrid",
    "paddle.meshgrid(support.differentiable_together(*input))",
    "layers.meshgrid([v, v[:3]])",
    behind_frozen_layer("v", "layers.meshgrid([frozen, w[0]])"),
    drop="name",
)
api("layers.tril", "paddle.tril(input, diagonal=diagonal, name=name)", "layers.tril(w), layers.tril(seq, -1)")
api("layers.triu", "paddle.triu(input, diagonal=diagonal, name=name)", "layers.triu(w), layers.triu(seq, diagonal=2)")
single_number("layers.size", "paddle.numel(input)", "layers.size(seq)")
api("layers.rank", "paddle.rank", "layers.rank(seq)")
api(
    "layers.shape",
    "paddle.shape",
    "layers.shape(seq), layers.concat([layers.shape(input=x), index])",
    on3="paddle.shape(input).astype('int32')",
)


@mapping(
    "layers.expand",
    "layers.expand(x, [2, 3]), layers.expand(x=label, expand_times=[1, 4]), layers.expand(layers.relu(x) > 0, [2, 1])",
    Example("layers.expand(w, [layers.shape(x)[0], 1])", modes=STATIC),
)
def expand(call: Call) -> str:
    """`paddle.tile`; `paddle.expand` now means broadcasting to a shape."""
    if call.target == "2.6" and call.mode != "dygraph" and call.proved("x").family == "bool":
        # There the result of a comparison asks for a gradient, which `tile` refuses.
        return "paddle.tile(x.detach(), expand_times, name=name)"
    return "paddle.tile(x, expand_times, name=name)"


@mapping(
    "layers.stack",
    "layers.stack([x, y]), layers.stack(x=[x, y], axis=-1), layers.stack([layers.mean(x), layers.mean(y)])",
    "layers.stack(layers.relu(x), 1)",
)
def stack(call: Call) -> str:
    """`paddle.stack`; a single tensor goes into a list."""
    parts = "[x]" if call.proved("x").is_tensor else "x"
    axis = "0" if call.literal("axis") is None else "axis"
    return f"paddle.stack({parts}, axis={axis})"
