"""Matrix products."""

from ..engine import Call, Example, api, mapping

api("layers.bmm", "paddle.bmm", "layers.bmm(seq, layers.transpose(seq, [0, 2, 1]))")
api(
    "layers.addmm",
    "paddle.addmm(input, x, y, beta=beta, alpha=alpha, name=name)",
    Example("layers.addmm(m, n, w), layers.addmm(m, n, w, 0.5, 2.0)", {"m": "float32[3,5]", "n": "float32[3,6]"}),
)
api(
    "layers.dot",
    "paddle.dot(x, y, name=name).unsqueeze(-1)",
    "layers.dot(v, v * v), layers.dot(x, y)",
)


@mapping(
    "layers.matmul",
    "layers.matmul(x, w), layers.matmul(x=seq, y=seq, transpose_y=True, alpha=0.5), layers.matmul(x, y, True)",
    "layers.matmul(v, v), layers.matmul(x, v), layers.matmul(seq, w, False, False, 2)",
    "row = layers.reshape(v, [6])\nlayers.matmul(row, row * 2, transpose_x=True, transpose_y=True)",
)
def matmul(call: Call) -> str:
    """`paddle.matmul`, times `alpha`. The product of what may be two vectors keeps shape `[1]`."""
    x, y = _matmul_operand(call, "x", new_axis=0), _matmul_operand(call, "y", new_axis=1)
    template = f"paddle.matmul({x}, {y}, transpose_x=transpose_x, transpose_y=transpose_y, name=name)"
    if call.dialect.keeps_one_axis and not _is_matrix(call, "x") and not _is_matrix(call, "y"):
        template = f"paddle.atleast_1d({template})"
    return template if call.literal("alpha") == 1 else f"{template} * alpha"


def _matmul_operand(call: Call, name: str, new_axis: int) -> str:
    """Fluid made a vector a matrix before transposing it; Paddle ignores the flag of a vector."""
    if call.proved(name).rank == 1 and not call.is_default(f"transpose_{name}"):
        return f"{name}.unsqueeze({new_axis}) if transpose_{name} else {name}"
    return name


def _is_matrix(call: Call, name: str) -> bool:
    return call.value(name).reliable.least_rank > 1 or call.literal(f"transpose_{name}") is True


@mapping(
    "layers.mul",
    "layers.mul(x, w), layers.mul(seq, layers.reshape(w, [6, 5]), x_num_col_dims=2)",
    "layers.mul(seq, layers.reshape(w, [30, 1])), layers.mul(seq, layers.reshape(w, [2, 3, 5]), 2, 2)",
)
def mul(call: Call) -> str:
    """`paddle.matmul` of the operands, flattened as `x_num_col_dims` and `y_num_col_dims` say."""
    kept = call.literal("x_num_col_dims")
    if call.proved("y").rank != 2 or call.literal("y_num_col_dims") != 1:
        call.ignore("name")
        return "support.flat_matmul(x, y, x_num_col_dims=x_num_col_dims, y_num_col_dims=y_num_col_dims)"
    is_flat = isinstance(kept, int) and call.proved("x").rank == kept + 1
    rows = "x" if is_flat else "paddle.flatten(x, x_num_col_dims)"
    return f"paddle.matmul({rows}, y, name=name)"
