"""`reshape`, whose `inplace` also changed its input in a static graph, and `flatten`."""

import ast

from ....analysis.program.reaching import reaching_bindings
from ....analysis.program.scopes import end_position, position
from ..engine import STATIC, Call, Decline, Example, mapping
from .surroundings import (
    gets_own_stop_gradient,
)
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
    if call.mode != "static" and gets_own_stop_gradient(call):  # Dygraph returns the input itself if its shape fits.
        template += ".clone()"
    call.ignore("inplace")
    if call.mode == "dygraph" or not call.literal("inplace") or not _is_read_again(call):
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
    if call.tensor("actual_shape").is_tensor:
        call.ignore("shape")
        return "actual_shape"
    return "shape if actual_shape is None else actual_shape"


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
    if not isinstance(axis, int):
        call.ignore("name")
        return "support.flatten_to_matrix(x, axis)"
    if axis == 0:
        return "paddle.reshape(x, [1, -1], name=name)"
    if axis == call.tensor("x").rank:
        return "paddle.reshape(x, [-1, 1], name=name)"
    if axis == 1:
        return "paddle.flatten(x, 1, name=name)"
    return f"paddle.flatten(paddle.flatten(x, axis), 0, {axis - 1}, name=name)"
