"""Tensor arrays: lists in dygraph mode, and growing variables in a static graph."""

import ast

from ...analysis.origins import literal
from .engine import DYGRAPH, STATIC, Call, Decline, Example, api, mapping

_INDICES = "first, second = layers.fill_constant([1], 'int64', 0), layers.fill_constant([1], 'int64', 1)\n"
_FILLED = _INDICES + "array = layers.array_write(x, first)\nlayers.array_write(y * 2, i=second, array=array)\n"

api(
    "layers.create_array",
    "paddle.tensor.create_array",
    _INDICES + "layers.array_read(layers.array_write(x, first, layers.create_array(dtype='float32')), first)",
)
api("layers.array_write", "paddle.tensor.array_write", _FILLED + "layers.array_read(array, first) * 3")
api("layers.array_length", "paddle.tensor.array_length", _FILLED + "layers.array_length(array)")


def _array_read_on_3(call: Call) -> str:
    """The support module's `array_read`, whose result has known sizes; in dygraph code, Paddle's own."""
    return f"{'paddle.tensor' if call.mode == 'dygraph' else 'support'}.array_read(array, i)"


api(
    "layers.array_read",
    "paddle.tensor.array_read",
    _FILLED + "layers.array_read(array=array, i=second) * layers.array_read(array, first)",
    Example(_FILLED + "layers.fc(layers.array_read(array, first), 2)", modes=STATIC),
    on3=_array_read_on_3,
)


@mapping(
    "layers.tensor_array_to_tensor",
    _FILLED + "layers.tensor_array_to_tensor(array)[0]",
    _FILLED + "stacked, _ = layers.tensor_array_to_tensor(array, 0, None, True)\nstacked",
    Example(_FILLED + "layers.tensor_array_to_tensor(array)", modes=DYGRAPH, left_on=("2.6", "3")),
)
def tensor_array_to_tensor(call: Call) -> str:
    """The function of that name in `paddle.tensor.manipulation`, where its second result, the sizes, is not used."""
    if call.mode != "dygraph" and not _takes_first_result_only(call):
        raise Decline(
            "its second result, the size of each item, is empty in a modern static graph. Take `[0]` of the call, "
            "and get the sizes from `paddle.shape` of the items."
        )
    return "paddle.tensor.manipulation.tensor_array_to_tensor(input, axis=axis, use_stack=use_stack, name=name)"


def _takes_first_result_only(call: Call) -> bool:
    module = call.module
    match module.parent(call.node):
        case ast.Subscript(slice=index):
            return bool(literal(index) == 0)
        case ast.Assign(targets=[ast.Tuple(elts=[_, ast.Name(id=sizes)])]):
            reads = (node for node in ast.walk(module.scope(call.node).node) if isinstance(node, ast.Name))
            return sizes == "_" or not any(node.id == sizes and isinstance(node.ctx, ast.Load) for node in reads)
    return False
