"""What a class relies on of its base."""

import ast

from ..program.module import Module


def members_touched(module: Module, node: ast.AST) -> set[str]:
    """The methods that the class around the node defines, and every attribute that its body reads."""
    definition = module.enclosing(node, ast.ClassDef)
    if not definition:
        return set()
    read = {each.attr for each in ast.walk(definition) if isinstance(each, ast.Attribute)}
    return read | module.index.opened_by[definition].bindings.keys()
