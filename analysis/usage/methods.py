"""Whose method a call runs: Paddle's or the project's."""

import ast
from typing import Literal

from ..program.calls import called_name, is_on_super, receiver_of
from ..program.module import Module, per_module
from ..program.names import Definition, find_method, resolve
from ..program.outline import reachable_modules
from ..values import value_of


def method_owner(module: Module, call: ast.AST) -> Literal["project", "paddle", "either"]:
    """On an unknown receiver it is Paddle's, unless a class within reach has a method so named."""
    assert isinstance(call, ast.Call)
    name = called_name(call)

    def defines_it(maker: object) -> bool:
        return isinstance(maker, Definition) and bool(find_method(maker, name))

    if is_on_super(module, call):
        subclass = module.enclosing(call, ast.ClassDef)
        bases = subclass.bases if subclass else []
        return "project" if any(defines_it(resolve(module, base)) for base in bases) else "paddle"
    receiver = value_of(module, receiver_of(call))
    makers = receiver.likely.makers
    if receiver.may_have_any_class:
        return "either" if any(map(defines_it, makers)) or _project_defines_method(module, name) else "paddle"
    if all(map(defines_it, makers)):
        return "project"
    return "either" if any(map(defines_it, makers)) else "paddle"


@per_module
def _project_defines_method(module: Module, name: str) -> bool:
    return any(
        function.name == name and isinstance(other.parent(function), ast.ClassDef)
        for other in reachable_modules(module, f"def {name}(")
        for function in other.nodes(ast.FunctionDef)
    )
