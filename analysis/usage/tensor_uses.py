"""What is done with a value later, which may show it to be a tensor or make a copy of it matter."""

import ast
from bisect import bisect_right
from collections import defaultdict
from typing import Literal

from ..program.calls import callee_of, fluid_arguments
from ..program.module import Module, per_module
from ..program.reaching import reaching_bindings
from ..program.scopes import end_position, position
from ..program.uses import VariableKey, assigned_name, attributes_named, reads_of, user_of, variable_of
from ..values import value_of

_ID_ARGUMENTS = {
    **{f"fluid.{name}": "input" for name in "embedding one_hot layers.embedding layers.one_hot".split()},
    **{f"fluid.layers.{name}": "index" for name in "gather gather_nd scatter scatter_nd_add".split()},
    **{f"fluid.layers.{name}": "label" for name in "cross_entropy softmax_with_cross_entropy accuracy".split()},
}
"""The arguments that take only integer tensors."""
_DATA_ARGUMENTS = ("x", "y", "input", "label")
_Mention = Literal["read", "bound", "item written"]
_Position = tuple[int, int]


def is_used_as_ids(module: Module, node: ast.AST) -> bool:
    """Whether a result goes, directly or by its name, where only integer tensors fit."""
    name = assigned_name(module, node)
    reads = reads_of(module, name) if name else []
    return _is_id_argument(module, node) or (bool(reads) and _is_ever_ids(module, reads[0]))


def feeds_a_layer(module: Module, variable: ast.AST) -> bool:
    reads = reads_of(module, variable)
    return bool(reads) and _ever_feeds_a_layer(module, reads[0])


def is_computed_with(module: Module, variable: ast.Name, block: ast.AST) -> bool:
    """Whether the block computes with the variable as with a tensor."""
    is_parameter = any(isinstance(origin.node, ast.arg) for origin in value_of(module, variable).origins())
    uses = [node for node in ast.walk(block) if isinstance(node, ast.Name) and node.id == variable.id]
    for use in uses:
        operation = module.parent(use)
        if isinstance(operation, ast.BinOp | ast.AugAssign):
            other = value_of(module, _other_operand(operation, use)).likely
            may_be_residual = is_parameter and isinstance(operation.op, ast.Add) and other.is_tensor is None
            if other.is_tensor or may_be_residual:
                return True
    return any(_is_layer_input(module, use) for use in uses)


def gets_own_stop_gradient(module: Module, result: ast.AST) -> bool:
    """Whether the result gets a name whose `stop_gradient` is set, so that it must be a tensor of its own."""
    parent = module.parent(result)
    targets = parent.targets if isinstance(parent, ast.Assign) else []
    return any((module.scope(target), ast.unparse(target)) in _flagged(module) for target in targets)


def is_read_again(module: Module, source: ast.AST | None) -> bool:
    """Whether later statements may read this tensor through the same name."""
    if not isinstance(source, ast.Name):
        return False
    statement = module.statement(source)
    rebindings = module.scope(source).bindings.get(source.id, ())
    if isinstance(statement, ast.Return) or any(module.statement(name) is statement for name in rebindings):
        return False
    bindings = set(reaching_bindings(module, source))
    return any(
        position(later) > end_position(statement)
        and not _are_alternatives(module, source, later)
        and bindings.intersection(reaching_bindings(module, later))
        for later in reads_of(module, source)
    )


def relies_on_sharing(module: Module, conversion: ast.AST, array: ast.Name) -> bool:
    """Whether the array is written to, and the tensor made of it read after that, before either name is bound anew."""
    tensor = assigned_name(module, conversion)
    if not tensor or tensor.id == array.id:
        return False
    start, end = end_position(conversion), end_position(module.block(module.statement(tensor))[-1])

    def first(name: ast.Name, mention: _Mention, after: _Position) -> _Position:
        places = _places_of_mentions(module).get((variable_of(module, name), mention), [])
        index = bisect_right(places, after)
        return places[index] if index < len(places) else end

    read = first(tensor, "read", after=first(array, "item written", after=start))
    return read < min(end, first(array, "bound", after=start), first(tensor, "bound", after=start))


@per_module
def _is_ever_ids(module: Module, first_read: ast.Name) -> bool:
    return any(_is_id_argument(module, use) for use in reads_of(module, first_read))


def _is_id_argument(module: Module, node: ast.AST) -> bool:
    call = user_of(module, node)
    if not isinstance(call, ast.Call):
        return False
    if callee := callee_of(module, call):
        return fluid_arguments(module, call).get(_ID_ARGUMENTS.get(callee, "")) is node
    is_input = node in call.args[:1] or getattr(module.parent(node), "arg", None) == "input"
    return is_input and "fluid.dygraph.Embedding" in value_of(module, call.func).classes


@per_module
def _ever_feeds_a_layer(module: Module, first_read: ast.Name) -> bool:
    return any(_is_layer_input(module, use) for use in reads_of(module, first_read))


def _is_layer_input(module: Module, use: ast.AST) -> bool:
    """Whether the value, or a sum or product with it, is among the data that a fluid layer is given."""
    while isinstance(parent := module.parent(use), ast.BinOp | ast.List):
        use = parent
    call = user_of(module, use)
    if not isinstance(call, ast.Call) or not callee_of(module, call).startswith("fluid.layers."):
        return False
    arguments = fluid_arguments(module, call)
    return bool(arguments) and (use in call.args[:1] or any(arguments.get(name) is use for name in _DATA_ARGUMENTS))


def _other_operand(operation: ast.BinOp | ast.AugAssign, operand: ast.expr) -> ast.expr:
    if isinstance(operation, ast.BinOp):
        return operation.right if operand is operation.left else operation.left
    return operation.value if operand is operation.target else operation.target


@per_module
def _flagged(module: Module) -> set[tuple[object, str]]:
    stores = (node for node in attributes_named(module, "stop_gradient") if isinstance(node.ctx, ast.Store))
    return {(module.scope(node), ast.unparse(node.value)) for node in stores}


def _are_alternatives(module: Module, earlier: ast.AST, later: ast.AST) -> bool:
    """Whether they are in the two branches of one `if`."""
    above_earlier, above_later = set(module.ancestors(earlier)), set(module.ancestors(later))
    return any(
        isinstance(node, ast.If) and above_earlier.intersection(node.body) and above_later.intersection(node.orelse)
        for node in above_later
    )


@per_module
def _places_of_mentions(module: Module) -> dict[tuple[VariableKey, _Mention], list[_Position]]:
    places: dict[tuple[VariableKey, _Mention], list[_Position]] = defaultdict(list)
    for name in sorted(module.nodes(ast.Name), key=position):
        variable = variable_of(module, name)
        if _writes_into_array(module, name):
            places[variable, "item written"].append(position(name))
        is_bound = isinstance(name.ctx, ast.Store) and not isinstance(module.parent(name), ast.AugAssign)
        places[variable, "bound" if is_bound else "read"].append(position(name))
    return places


def _writes_into_array(module: Module, array: ast.expr) -> bool:
    while isinstance(user := module.parent(array), ast.Subscript) and user.value is array:
        array = user
    if isinstance(getattr(array, "ctx", None), ast.Store):
        return isinstance(array, ast.Subscript) or isinstance(user, ast.AugAssign)
    if isinstance(user, ast.Call):
        return array in user.args[:1] and callee_of(module, user) in ("numpy.copyto", "numpy.random.shuffle")
    return getattr(user, "attr", "") in ("fill", "sort", "put") or getattr(user, "arg", "") == "out"
