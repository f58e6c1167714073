"""`reshape`, whose `inplace` also changed its input in a static graph, and `flatten`."""

import ast

from ....analysis.usage.tensor_uses import gets_own_stop_gradient, is_read_again
from ..engine import STATIC, Call, Decline, Example, mapping
from .tensor_forms import with_activation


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
    template = f"paddle.reshape(x, {_new_shape(call)}, name=name)"
    if call.mode != "static" and gets_own_stop_gradient(call.module, call.node):
        template += ".clone()"  # Dygraph returns the input itself if its shape fits.
    call.ignore("inplace")
    if call.mode == "dygraph" or not call.literal("inplace") or not is_read_again(call.module, call["x"]):
        return with_activation(call, template)
    if call.mode is None or call.constant("inplace") is not True:
        raise Decline(
            "in a static graph `inplace` also reshaped the input, which is read again. "
            "Assign the result to the name that later code reads, and remove `inplace`."
        )
    if call.is_statement:
        return f"x = {template}"
    parent = call.module.parent(call.node)
    if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name) and call.literal("act") is None:
        call.bind(result=parent.targets[0])
        call.after("x = result")
    else:
        call.after(f"x = {template}")
    return with_activation(call, template)


def _new_shape(call: Call) -> str:
    if call.mode == "dygraph":  # There 1.8.5 ignored `actual_shape`.
        call.ignore("actual_shape")
        return "shape"
    if call.proved("actual_shape").is_tensor:
        call.ignore("shape")
        return "actual_shape"
    return "shape if actual_shape is None else actual_shape"


@mapping(
    "layers.flatten",
    "layers.flatten(img), layers.flatten(x=img, axis=2), layers.flatten(img, 0), layers.flatten(img, 3)",
    "layers.flatten(v), layers.flatten(x, 2), layers.flatten(layers.reshape(img, [-1, 4, 63]), 2)",
    "layers.flatten(layers.reshape(x, [-1]), 1), layers.flatten(layers.reshape(x, [-1, 3]), 2)",
)
def flatten(call: Call) -> str:
    """`paddle.flatten`, applied so that the result is a matrix, as it always was in fluid. A helper where `axis`
    may be the rank, which `paddle.flatten` refuses."""
    axis = call.literal("axis")
    if axis == 0:
        return "paddle.reshape(x, [1, -1], name=name)"
    if isinstance(axis, int) and axis == call.proved("x").rank:
        return "paddle.reshape(x, [-1, 1], name=name)"
    if not isinstance(axis, int) or call.value("x").reliable.least_rank <= axis:
        call.ignore("name")
        return "support.flatten_to_matrix(x, axis)"
    if axis == 1:
        return "paddle.flatten(x, 1, name=name)"
    return f"paddle.flatten(paddle.flatten(x, axis), 0, {axis - 1}, name=name)"
