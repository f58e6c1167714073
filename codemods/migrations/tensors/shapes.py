"""Reshaping, joining and splitting."""

import ast

from ....analysis.origins import reaching_bindings
from ....analysis.scopes import end_position, position
from ..engine import STATIC, UNKNOWN, Call, Decline, Example, api, mapping, method
from .tensor_forms import is_flagged_later, likely, may_hold_tensors, with_activation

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
api("layers.meshgrid", "paddle.meshgrid(input)", "layers.meshgrid([v, v[:3]])", drop="name")
api("layers.tril", "paddle.tril(input, diagonal=diagonal, name=name)", "layers.tril(w), layers.tril(seq, -1)")
api("layers.triu", "paddle.triu(input, diagonal=diagonal, name=name)", "layers.triu(w), layers.triu(seq, diagonal=2)")
api("layers.size", "paddle.numel(input).reshape([1])", "layers.size(seq)")
api("layers.rank", "paddle.rank", "layers.rank(seq)")
api(
    "layers.shape",
    "paddle.shape",
    "layers.shape(seq), layers.concat([layers.shape(input=x), index])",
    on3="paddle.shape(input).astype('int32')",
)


api(
    "layers.cast",
    "paddle.cast",
    "layers.cast(a, 'float32'), layers.cast(x=x * 3, dtype='int64'), layers.cast(x, np.float64)",
)


@method(
    "Variable.astype(dtype)",
    "hidden = layers.tanh(x)\nfixed = hidden.astype('float32')\nfixed.stop_gradient = True\nhidden * fixed",
)
def astype(call: Call) -> str | None:
    """`paddle.cast` where the result's `stop_gradient` is set: on Paddle 3, `astype` may return its own receiver."""
    if call.target == "3" and may_hold_tensors(call) and is_flagged_later(call):
        return "paddle.cast(self, dtype)" if likely(call, "self").is_tensor is not False else None
    return None


@mapping(
    "layers.reshape",
    "layers.reshape(x, [-1, 3]), layers.reshape(x=seq, shape=[0, 0, 2, 3], act='tanh')",
    "layers.reshape(seq * 2, (-1, 30), inplace=True)",
    "hidden = layers.tanh(w)\nfixed = layers.reshape(hidden, [6, 5])\nfixed.stop_gradient = True\nhidden * fixed",
    Example(
        "layers.reshape(seq, [layers.shape(x)[0], -1]), layers.reshape(y, [-1, 6], layers.shape(x))",
        modes=STATIC,
    ),
    Example(
        """
        with fluid.program_guard(fluid.default_main_program()):
            first, second = x * 2, y * 2
            layers.reshape(first, [-1, 3], inplace=True)
            flat = layers.reshape(second, [-1], inplace=True)
        first + 1, second + flat
        """,
        modes=STATIC,
        gradients=False,
    ),
)
def reshape(call: Call) -> str:
    """`paddle.reshape`. Where static code reads the input of an `inplace` call again, its name is rebound."""
    shape = "shape if actual_shape is None else actual_shape"
    if call.mode == "dygraph":  # There 1.8.5 ignored both.
        call.ignore("actual_shape", "inplace")
        shape = "shape"
    elif call.tensor("actual_shape").is_tensor:
        call.ignore("shape")
        shape = "actual_shape"
    template = f"paddle.reshape(x, {shape}, name=name)"
    if call.mode != "static" and is_flagged_later(call):  # Dygraph returns the input itself if its shape fits.
        template += ".clone()"
    if call.mode != "dygraph" and call.literal("inplace") and _is_read_again(call):
        if call.mode is None or call.constant("inplace") is not True:
            raise Decline(
                "in a static graph `inplace` also reshaped the input, which is read again. "
                "Assign the result to the name that later code reads, and remove `inplace`."
            )
        call.ignore("inplace")
        parent = call.module.parent(call.node)
        if call.is_statement:
            return f"x = {template}"
        if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name) and call.literal("act") is None:
            call.bind(result=parent.targets[0])
            call.after("x = result")
        else:
            call.after(f"x = {template}")
    call.ignore("inplace")
    return with_activation(call, template)


def _is_read_again(call: Call) -> bool:
    """Whether later statements of this block may read the tensor `x` through the same name."""
    module, source = call.module, call["x"]
    if not isinstance(source, ast.Name):
        return False
    statement, scope = module.statement(source), module.scope(source)
    rebindings = scope.bindings.get(source.id, ())
    if isinstance(statement, ast.Return) or any(module.statement(name) is statement for name in rebindings):
        return False
    bindings = set(reaching_bindings(module, source))
    return any(
        isinstance(name, ast.Name)
        and name.id == source.id
        and isinstance(name.ctx, ast.Load)
        and position(name) > end_position(statement)
        and not _are_alternatives(call, name)
        and bindings.intersection(reaching_bindings(module, name))
        for name in ast.walk(scope.node)
    )


def _are_alternatives(call: Call, later: ast.AST) -> bool:
    """Whether the call and a later node are in the two branches of one `if`."""
    above_call, above_later = set(call.module.ancestors(call.node)), set(call.module.ancestors(later))
    return any(
        isinstance(node, ast.If) and above_call.intersection(node.body) and above_later.intersection(node.orelse)
        for node in above_later
    )


@mapping(
    "layers.flatten",
    "layers.flatten(img), layers.flatten(x=img, axis=2), layers.flatten(img, 0), layers.flatten(img, 3)",
    "layers.flatten(layers.reshape(x, [-1]), 1), layers.flatten(layers.reshape(x, [-1, 3]), 2)",
)
def flatten(call: Call) -> str:
    """`paddle.flatten`, applied so that the result is a matrix, as it always was in fluid."""
    axis = call.literal("axis")
    if axis == 0:
        return "paddle.reshape(x, [1, -1], name=name)"
    if axis is not UNKNOWN and call.tensor("x").rank == axis:
        return "paddle.reshape(x, [-1, 1], name=name)"
    if axis == 1:
        return "paddle.flatten(x, 1, name=name)"
    if axis is not UNKNOWN:
        return f"paddle.flatten(paddle.flatten(x, axis), 0, {axis - 1}, name=name)"
    call.ignore("name")
    return "helpers.flatten_to_matrix(x, axis)"


@mapping(
    "layers.expand",
    "layers.expand(x, [2, 3]), layers.expand(x=label, expand_times=[1, 4]), layers.expand(layers.relu(x) > 0, [2, 1])",
    Example("layers.expand(w, [layers.shape(x)[0], 1])", modes=STATIC),
)
def expand(call: Call) -> str:
    """`paddle.tile`; `paddle.expand` now means broadcasting to a shape."""
    if call.target == "2.6" and call.mode != "dygraph" and call.tensor("x").kind == "bool":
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
    parts = "[x]" if call.tensor("x").is_tensor else "x"
    return f"paddle.stack({parts}, axis={'0' if call.literal('axis') is None else 'axis'})"
