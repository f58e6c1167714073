"""Whether an import still matters when its name is also bound in other ways."""

import ast

from ..program.module import Module
from ..program.scopes import bound_name, end_position, position


def is_read_before_rebinding(module: Module, alias: ast.alias) -> bool:
    name, scope = bound_name(alias), module.scope(alias)
    owner, block = scope.owner(name), module.block(module.statement(alias))
    later = (module.statement(each) for each in (owner.bindings[name] if owner else ()))
    replacing = next(
        (each for each in later if position(each) > position(alias) and each in block and not hasattr(each, "orelse")),
        None,
    )
    reads = (
        node
        for node in module.nodes(ast.Name)
        if node.id == name and isinstance(node.ctx, ast.Load) and module.scope(node).owner(name) is owner
    )
    if not replacing:
        return any(reads)
    return any(
        module.scope(node) is scope and position(alias) < position(node) < end_position(replacing) for node in reads
    )
