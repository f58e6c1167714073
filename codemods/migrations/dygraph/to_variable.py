"""Making a tensor from an array."""

import ast

from ....analysis.module import Module
from ....analysis.origins import Origin, origins
from ....analysis.scopes import position
from ..engine import Call, Decline, mapping
from .examples import eager

_METHODS_THAT_GIVE_ARRAYS = frozenset({"numpy", "copy", "ravel"})
_ARRAY_METHODS = frozenset("astype reshape transpose squeeze flatten repeat sum mean clip swapaxes".split())
_GENERATOR_METHODS = frozenset("rand randn randint uniform normal random random_sample permutation".split())
_MAY_GIVE_ANY_OBJECT = ("numpy.load", "numpy.random.choice")
_DEEPEST_TRAIL = 8


@mapping(
    "dygraph.to_variable",
    eager("fluid.dygraph.to_variable(np.arange(6).reshape(2, 3), 'numbers', zero_copy=False)"),
    eager("fluid.dygraph.to_variable(np.ones(3) * 0.5)"),
    eager("[fluid.dygraph.to_variable(value) * 2 for value in (x, x.astype('float64'), x.numpy())]"),
    drop="name zero_copy",
)
def to_variable(call: Call) -> str:
    """`paddle.to_tensor`, which copies where 1.8.5 shared the array's memory on the CPU. What may already be a tensor
    goes through a helper, because `to_tensor` would cut its gradient."""
    value = call["value"]
    if isinstance(value, ast.Name) and call.literal("zero_copy") is not False and _relies_on_sharing(call, value):
        raise Decline(
            f"on the CPU this tensor shared the memory of `{value.id}`, which is changed later, and `paddle.to_tensor` "
            "copies. Call `paddle.to_tensor` after each change, or once here if the change should not show."
        )
    return "paddle.to_tensor(value)" if value and _is_array(call.module, value) else "helpers.ensure_tensor(value)"


def _relies_on_sharing(call: Call, array: ast.Name) -> bool:
    """Whether the array is written to, and the tensor read after that without being made anew."""
    module, statement = call.module, call.module.parent(call.node)
    if not isinstance(statement, ast.Assign) or not isinstance(tensor := statement.targets[0], ast.Name):
        return False
    block = module.block(statement)
    is_changed = False
    for later in block[block.index(statement) + 1 :]:
        for node in sorted((node for node in ast.walk(later) if isinstance(node, ast.Name)), key=position):
            user = module.parent(node)
            if node.id in (array.id, tensor.id) and not isinstance(node.ctx, ast.Load):
                return False
            if node.id == array.id != tensor.id and isinstance(user, ast.Subscript) and user.value is node:
                is_changed = is_changed or isinstance(user.ctx, ast.Store)
            elif node.id == tensor.id and is_changed:
                return True
    return False


def _is_array(module: Module, node: ast.expr, depth: int = 0) -> bool:
    """Whether it is certainly no tensor."""
    return depth < _DEEPEST_TRAIL and all(_makes_array(origin, depth + 1) for origin in origins(module, node))


def _makes_array(origin: Origin, depth: int) -> bool:
    module, node = origin.module, origin.node
    if isinstance(node, ast.BinOp):
        # 1.8.5 could not mix arrays and tensors.
        return _is_array(module, node.left, depth) or _is_array(module, node.right, depth)
    if isinstance(node, ast.Subscript) or (isinstance(node, ast.Attribute) and node.attr == "T"):
        return _is_array(module, node.value, depth)
    if callee := origin.callee:
        return callee.startswith("numpy.") and callee not in _MAY_GIVE_ANY_OBJECT
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        name = node.func.attr
        if name in _ARRAY_METHODS or name in _GENERATOR_METHODS:
            return _is_array(module, node.func.value, depth)
        return name in _METHODS_THAT_GIVE_ARRAYS
    return False
