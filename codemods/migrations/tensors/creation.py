"""Making tensors: constants, ranges and copies."""

import ast
import re

from ..engine import DYGRAPH, STATIC, Call, Example, api, mapping
from .tensor_forms import batch_shape, stored_in

_INFINITY = re.compile(r"-?(float\('[-+]?inf'\)|\w+\.inf)", re.IGNORECASE)

api(
    "layers.zeros",
    "paddle.zeros(shape, dtype)",
    "layers.zeros([2, 3], 'int64'), layers.zeros(shape=[1], dtype='float32', force_cpu=True)",
    drop="force_cpu",
)
api(
    "layers.ones",
    "paddle.ones(shape, dtype)",
    "layers.ones([2, 3], 'int32'), layers.ones([layers.shape(x)[0]], 'float32')",
    drop="force_cpu",
)
api(
    "layers.range",
    "paddle.arange(start, end, step, dtype=dtype)",
    "layers.range(0, 10, 3, 'int32'), layers.range(1, 0, -0.25, 'float32')",
    "layers.range(0, layers.shape(x)[0], 1, 'int64')",
)
api(
    "layers.arange",
    "paddle.arange(start, end, step, dtype=dtype or 'float32', name=name)",
    "layers.arange(0, 4), layers.arange(1, 9, 2, 'int64')",
)
api(
    "layers.linspace",
    "paddle.linspace(start, stop, num, dtype=dtype)",
    "layers.linspace(0, 1, 5, 'float32'), layers.linspace(-2.0, 3.0, num=3, dtype='float64')",
)
api(
    "layers.diag_embed",
    "paddle.diag_embed",
    Example("layers.diag_embed(x), layers.diag_embed(x, 1, 0, 2)", gradients=False),
)


@mapping(
    "layers.assign",
    "layers.assign(x), layers.assign(np.arange(6, dtype='int64').reshape(2, 3))",
    Example("kept = y * 2\nlayers.assign(input=x, output=kept)\nkept + 1", gradients=False),
    "kept = layers.zeros([2], 'float32')\nlayers.assign(np.float32([1, 2]), kept)\nkept",
    "kept = layers.zeros([4, 6], 'float32')\nlayers.assign(x * 2, kept)\nkept * x",
    "kept = layers.zeros_like(x)\nkept.stop_gradient = False\nlayers.assign(x * 2, kept) * y",
    Example(
        "layers.assign(np.ones([4, 6], 'float32'), x)\nlayers.assign(layers.ones([6], 'float32'), v)\nx * v",
        modes=DYGRAPH,
    ),
    Example("layers.assign(y * 2, x)\nx * 3", modes=DYGRAPH, gradients=False),
    Example(
        """
        empty = fluid.core.VarBase(x.dtype, x.shape, "empty", fluid.core.VarDesc.VarType.LOD_TENSOR, True)
        layers.assign(fluid.dygraph.to_variable(x) * 2, empty)
        empty * y
        """,
        modes=DYGRAPH,
    ),
)
def assign(call: Call) -> str:
    """`paddle.assign`. Outside 2.6's static graphs a helper keeps `output` from gaining or losing a gradient."""
    source = call.proved("input")
    has_no_gradient = source.is_tensor is False or source.family in ("int", "bool")
    if call.literal("output") is None or has_no_gradient or (call.target, call.mode) == ("2.6", "static"):
        return "paddle.assign(input, output=output)"
    return "support.assign_into(input, output)"


def _fill_value(call: Call, name: str) -> str:
    """Dygraph turns a tensor into a number, which needs it to be 0-d."""
    return f"{name}.reshape([])" if call.proved(name).is_tensor and call.mode != "static" else name


@mapping(
    "layers.fill_constant",
    "layers.fill_constant([2, 3], 'float32', 1.5)",
    "layers.fill_constant(shape=[1], value=2.7, dtype='int64', force_cpu=True)",
    "layers.fill_constant([layers.shape(x)[0], 2], 'bool', True), layers.fill_constant(layers.shape(x), x.dtype, -1e9)",
    "layers.fill_constant([2], 'float32', layers.mean(x))",
    "kept = layers.zeros([2], 'int32')\nlayers.fill_constant([2], 'int32', 7, out=kept)\nkept + 1",
    drop="force_cpu",
)
def fill_constant(call: Call) -> str:
    """`paddle.full`, which takes the value before the dtype."""
    if (value := call["value"]) and _INFINITY.fullmatch(ast.unparse(value)):
        call.note("1.8.5 filled the tensor with 0 when asked for an infinity; now it holds the infinity.")
    return stored_in(call, "out", f"paddle.full(shape, {_fill_value(call, 'value')}, dtype=dtype)")


@mapping("layers.full", "layers.full([2, 3], 4), layers.full([2], 1, dtype='int64')", drop="device stop_gradient")
def full(call: Call) -> str:
    """`paddle.full`."""
    template = f"paddle.full(shape, {_fill_value(call, 'fill_value')}, dtype=dtype or 'float32', name=name)"
    return stored_in(call, "out", template)


@mapping("layers.full_like", "layers.full_like(x, 2.0), layers.full_like(x, 3.0, dtype='float64')", drop="device")
def full_like(call: Call) -> str:
    """`paddle.full_like`."""
    return stored_in(call, "out", "paddle.full_like(input, fill_value, dtype=dtype, name=name)")


@mapping("layers.zeros_like", "layers.zeros_like(x) + y, layers.zeros_like(a)")
def zeros_like(call: Call) -> str:
    """`paddle.zeros_like`."""
    return stored_in(call, "out", "paddle.zeros_like(x)")


@mapping("layers.ones_like", Example("layers.ones_like(x), layers.ones_like(x=a)", gradients=False))
def ones_like(call: Call) -> str:
    """`paddle.ones_like`."""
    return stored_in(call, "out", "paddle.ones_like(x)")


@mapping(
    "layers.fill_constant_batch_size_like",
    "layers.fill_constant_batch_size_like(x, [-1, 3], 'float32', 0.5)",
    "layers.fill_constant_batch_size_like(seq, [2, 1, 3], 'int64', 4, input_dim_idx=1, output_dim_idx=1)",
    "layers.fill_constant_batch_size_like(x, shape=[1], dtype='int64', value=1)",
    Example("layers.fill_constant_batch_size_like(x, [1, 3], x.dtype, 0).shape[1]", modes=STATIC),
    drop="force_cpu",
)
def fill_constant_batch_size_like(call: Call) -> str:
    """`paddle.full`, with one size taken from `paddle.shape(input)`."""
    return f"paddle.full({batch_shape(call)}, value, dtype=dtype)"


@mapping("layers.eye", "layers.eye(3), layers.eye(2, 3, dtype='int64'), layers.eye(2, batch_shape=[3, 1])")
def eye(call: Call) -> str:
    """`paddle.eye`, tiled for `batch_shape`."""
    template = "paddle.eye(num_rows, num_columns=num_columns, dtype=dtype)"
    return template if call.literal("batch_shape") is None else f"paddle.tile({template}, [*(batch_shape or []), 1, 1])"


@mapping(
    "layers.diag", "layers.diag(v) * w[:, :1], layers.diag(np.array([1, 2], 'int32')), layers.diag(layers.relu(v))"
)
def diag(call: Call) -> str:
    """`paddle.diag`, which passes no gradient, as in fluid."""
    diagonal = "diagonal" if call.proved("diagonal").is_tensor else "paddle.assign(diagonal)"
    return f"paddle.diag({diagonal}).detach()"
