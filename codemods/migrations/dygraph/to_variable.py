"""Making a tensor from an array."""

import ast
from bisect import bisect_right
from collections import defaultdict
from typing import Literal

from ....analysis.origins import Origin, origins
from ....analysis.program.module import Module, per_module
from ....analysis.program.scopes import end_position, position
from ..engine import Call, Decline, mapping
from .examples import eager

_METHODS_THAT_GIVE_ARRAYS = frozenset({"numpy", "copy", "ravel"})
_ARRAY_METHODS = frozenset("astype reshape transpose squeeze flatten repeat sum mean clip swapaxes".split())
_GENERATOR_METHODS = frozenset("rand randn randint uniform normal random random_sample permutation".split())
_MAY_GIVE_ANY_OBJECT = ("numpy.load", "numpy.random.choice")
_DEEPEST_TRAIL = 8
_Use = Literal["read", "bound", "item written"]
_Position = tuple[int, int]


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
    return "paddle.to_tensor(value)" if value and _is_array(call.module, value) else "support.ensure_tensor(value)"


def _relies_on_sharing(call: Call, array: ast.Name) -> bool:
    """Whether the array is written to, and the tensor read after that, before either name is bound anew."""
    module, statement = call.module, call.module.parent(call.node)
    tensor = statement.targets[0] if isinstance(statement, ast.Assign) else None
    if not isinstance(tensor, ast.Name) or tensor.id == array.id:
        return False
    start, end = end_position(call.node), end_position(module.block(module.statement(tensor))[-1])

    def first(name: ast.Name, use: _Use, after: _Position) -> _Position:
        places = _places_of_uses(module).get((name.id, use), [])
        index = bisect_right(places, after)
        return places[index] if index < len(places) else end

    read = first(tensor, "read", after=first(array, "item written", after=start))
    return read < min(end, first(array, "bound", after=start), first(tensor, "bound", after=start))


@per_module
def _places_of_uses(module: Module) -> dict[tuple[str, _Use], list[_Position]]:
    places: dict[tuple[str, _Use], list[_Position]] = defaultdict(list)
    for name in sorted(module.nodes(ast.Name), key=position):
        places[name.id, "read" if isinstance(name.ctx, ast.Load) else "bound"].append(position(name))
        user = module.parent(name)
        if isinstance(user, ast.Subscript) and user.value is name and isinstance(user.ctx, ast.Store):
            places[name.id, "item written"].append(position(name))
    return places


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
