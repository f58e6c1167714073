"""Padding and cropping."""

import ast

from ....analysis.program.literals import written_items
from ..engine import STATIC, Call, Example, api, mapping

_WRONG_GRADIENT = "1.8.5's gradient was wrong for some uneven paddings; the new one is right."

api(
    "layers.pad",
    "F.pad(x, paddings, value=pad_value, name=name)",
    "layers.pad(x, [0, 1, 2, 1])",
    "layers.pad(img, [0, 0, 1, 1, 2, 2, 0, 0], 0.5)",
    Example("layers.pad(x, [1, 0, 0, 2], pad_value=3)", gradients=False),
    note=_WRONG_GRADIENT,
)


@mapping(
    "layers.pad2d",
    "layers.pad2d(img, [0, 1, 2, 3])",
    "layers.pad2d(img, [1, 0, 0, 2], pad_value=0.5, data_format='NHWC')",
    "layers.pad2d(img, [2] * 4, 'reflect')",
    "layers.pad2d(img, paddings=(1, 2, 0, 3), mode='edge')",
    Example("layers.pad2d(img, sides)", inputs={"sides": "int32[4] = [0, 1, 2, 3]"}),
    Example("layers.conv2d(layers.pad2d(img, [1, 1, 1, 1], 'reflect'), 2, 3)", modes=STATIC),
)
def pad2d(call: Call) -> str:
    """`F.pad`, which lists left and right before top and bottom, and calls "edge" "replicate"."""
    mode = "'replicate' if mode == 'edge' else mode"
    layout = "" if call.is_default("data_format") else ", data_format=data_format"
    return f"F.pad(input, {_sides_first(call['paddings'])}, mode={mode}, value=pad_value{layout}, name=name)"


def _sides_first(paddings: ast.expr | None) -> str:
    if len(written_items(paddings) or ()) == 4:
        return "[paddings[2], paddings[3], paddings[0], paddings[1]]"
    match paddings:
        case ast.BinOp(left=ast.List() as repeated, op=ast.Mult()) if len(written_items(repeated) or ()) == 1:
            return "paddings"
    return "support.sides_first(paddings)"


api(
    "layers.pad_constant_like",
    "support.pad_to_shape(y, x.shape, value=pad_value)",
    Example("layers.pad_constant_like(large, w, 1.5)", inputs={"large": "float32[7,8]"}, gradients=False),
    Example("layers.pad_constant_like(large, seq)", inputs={"large": "float32[N,5,8]"}, gradients=False),
    drop="name",
    note=_WRONG_GRADIENT,
)


@mapping(
    "layers.crop",
    "layers.crop(w, [3, 2], [1, 2])",
    "layers.crop(img, shape=[-1, 2, 5, 5])",
    Example("layers.crop(img, small, [0, 1, 2, 0])", inputs={"small": "float32[N,2,3,4]"}),
    Example("layers.crop(w, [2, 2], corner)", inputs={"corner": "int32[2] = [1, 3]"}),
    Example("layers.conv2d(layers.crop(img, small), 2, 3)", inputs={"small": "float32[N,2,3,4]"}, modes=STATIC),
    drop="name",
)
def crop(call: Call) -> str:
    """`paddle.crop`; a helper where `shape` may be a tensor, of which fluid took the shape."""
    if isinstance(call["shape"], ast.List | ast.Tuple):
        return "paddle.crop(x, shape, offsets=offsets)"
    return "support.crop_to(x, shape, offsets=offsets)"


api(
    "layers.crop_tensor",
    "paddle.crop",
    "layers.crop_tensor(w, [3, -1], [1, 2])",
    Example("layers.crop_tensor(w, size)", inputs={"size": "int32[2] = [2, 3]"}),
)
