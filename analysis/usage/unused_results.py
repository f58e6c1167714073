"""Results that nothing computes with."""

import ast

from ..program.calls import is_method_call, receiver_of
from ..program.module import Module
from ..program.uses import assigned_name, reads_of, variable_of


def is_never_used(module: Module, result: ast.AST) -> bool:
    """Whether a result is thrown away, or its local name only put into a collection that is never read."""
    if isinstance(module.parent(result), ast.Expr):
        return True
    name = assigned_name(module, result)
    if not name or not _is_local(module, name):
        return False
    return all(_is_written_only(module, _collection_of(module.parent(read))) for read in reads_of(module, name))


def _is_local(module: Module, name: ast.Name) -> bool:
    owner, _ = variable_of(module, name)
    return owner is not None and isinstance(owner.node, ast.FunctionDef)


def _collection_of(call: ast.AST | None) -> ast.expr | None:
    """The receiver of `add` or `append`."""
    return receiver_of(call) if is_method_call(call, "add", "append") else None


def _is_written_only(module: Module, collection: ast.expr | None) -> bool:
    if not isinstance(collection, ast.Name) or not _is_local(module, collection):
        return False
    if any(isinstance(binding, ast.arg) for binding in module.scope(collection).bindings.get(collection.id, ())):
        return False
    attributes = (module.parent(read) for read in reads_of(module, collection))
    return all(isinstance(each, ast.Attribute) and _collection_of(module.parent(each)) for each in attributes)
