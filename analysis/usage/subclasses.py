"""What a class relies on of its base."""

import ast

from ..program.calls import is_method_call, is_on_super
from ..program.module import Module
from ..program.names import qualified_name


def members_touched(module: Module, node: ast.AST) -> set[str]:
    """The methods that the class around the node defines, and every attribute that its body reads."""
    definition = module.enclosing(node, ast.ClassDef)
    if not definition:
        return set()
    read = {each.attr for each in ast.walk(definition) if isinstance(each, ast.Attribute)}
    return read | module.index.opened_by[definition].bindings.keys()


def constructed_base(module: Module, call: ast.Call) -> str | None:
    """The class outside the project whose constructor a `super().__init__(...)` calls."""
    is_super = is_method_call(call, "__init__") and is_on_super(module, call)
    owner = module.enclosing(call, ast.ClassDef) if is_super else None
    return qualified_name(module, owner.bases[0]) if owner and owner.bases else None
