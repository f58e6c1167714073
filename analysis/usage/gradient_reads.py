"""The tensors whose gradients a program reads."""

import ast
from collections import defaultdict

from ..program.calls import method_calls, receiver_of, tensor_backward_calls
from ..program.module import Module, per_module
from ..program.outline import reachable_apis
from ..program.reaching import reaching_bindings
from ..program.scopes import Scope, position
from ..program.uses import attributes_named, is_in_loop
from ..values import Kind, value_of
from .gradient_clearing import CLEARING_METHODS


def tensors_read_after(module: Module, backward: ast.AST) -> list[ast.Name]:
    """The variables that exist before this pass, and whose gradient is read before the next."""
    return list(_tensors_read_after_each_pass(module).get(backward, {}).values())


def may_read_sums(module: Module, backward: ast.AST) -> bool:
    """Whether other gradients are read too, which passes may add up with nothing to clear or overwrite them."""
    named = _tensors_read_after_each_pass(module).get(backward, {})
    return not _read_names(module).issubset(named) and _may_add_up_unseen(module)


def computed_bindings(module: Module, tensor: ast.AST | None) -> list[ast.AST]:
    """The assignments that give this variable an operation's result, unless the code sets its `stop_gradient`."""
    if not isinstance(tensor, ast.Name) or tensor.id in _flagged_names(module):
        return []
    assigned = (
        binding for binding in reaching_bindings(module, tensor) if isinstance(module.parent(binding), ast.Assign)
    )
    return [binding for binding in assigned if _is_computed(module, binding)]


def _is_computed(module: Module, binding: ast.AST) -> bool:
    """Whether it is one tensor that an operation made, rather than an input, a parameter or a list."""
    for origin in value_of(module, binding).origins():
        facts = value_of(*origin).proved
        is_operation = isinstance(origin.node, ast.BinOp) or origin.callee.startswith("fluid.layers.")
        if not is_operation or facts.is_named or Kind.SEQUENCE in facts.kinds:
            return False
    return True


@per_module
def _flagged_names(module: Module) -> set[str]:
    return {ast.unparse(node.value) for node in attributes_named(module, "stop_gradient")}


@per_module
def _tensors_read_after_each_pass(module: Module) -> dict[ast.AST, dict[str, ast.Name]]:
    """For each pass, by name, the variables that exist before it and whose gradient is read before the next."""
    passes = set(tensor_backward_calls(module))
    latest: dict[Scope, ast.expr] = {}
    tensors: dict[ast.AST, dict[str, ast.Name]] = defaultdict(dict)
    for node in sorted([*passes, *_read_tensors(module)], key=position):
        scope = module.scope(node)
        if node in passes:
            latest[scope] = node
        elif isinstance(node, ast.Name) and scope in latest:
            start = position(module.statement(latest[scope]))
            if all(position(binding) < start for binding in reaching_bindings(module, node)):
                tensors[latest[scope]][node.id] = node
    return tensors


def _read_tensors(module: Module) -> list[ast.expr]:
    """The `x` of each `x.gradient()`."""
    return [receiver_of(read) for read in method_calls(module, "gradient") if not read.args]


@per_module
def _read_names(module: Module) -> set[str]:
    return {ast.unparse(tensor) for tensor in _read_tensors(module)}


@per_module
def _may_add_up_unseen(module: Module) -> bool:
    """Whether passes may repeat while nothing clears the gradients, and no optimizer is there to overwrite them."""
    first, *others = tensor_backward_calls(module)
    may_repeat = others or is_in_loop(module, first)
    if not may_repeat or any(method_calls(module, "minimize", "clear_gradient", *CLEARING_METHODS)):
        return False
    return not any(name.startswith(("fluid.optimizer.", "paddle.optimizer.")) for name in reachable_apis(module))
