"""Whether a plain list of Layers can become a `LayerList`."""

import ast
from collections.abc import Iterator, Set

from ..program.calls import callee_of, is_on_super, method_calls
from ..program.module import Module
from ..program.names import assigned_value
from ..program.scopes import position
from ..program.uses import attributes_named, reads_of
from ..values import value_of

_ONLY_ITERATE = ("builtins.len", "builtins.enumerate", "builtins.zip", "builtins.reversed", "builtins.list")


def can_be_layer_list(module: Module, target: ast.AST, makers: Set[ast.AST]) -> bool:
    """Whether the attribute holds only what these calls made, and is used only as Paddle 1.7's `LayerList` allows."""
    value = assigned_value(module, target)
    if not isinstance(target, ast.Attribute) or not value or _precedes_base_init(module, target):
        return False
    owner = module.enclosing(target, ast.ClassDef)
    mentions = (each for each in attributes_named(module, target.attr) if each is not target)
    uses: list[ast.expr] = [each for each in mentions if module.enclosing(each, ast.ClassDef) in (owner, None)]
    local = [each for each in reads_of(module, value) if each is not value]
    if not all(_suits_layer_list(module, use) for use in uses + local):
        return False
    if any(position(each) > position(value) for each in local):  # The LayerList is a copy.
        return False
    lists = [origin.node for origin in value_of(module, value).origins()]
    if not all(isinstance(each, ast.List | ast.Tuple | ast.ListComp) for each in lists):
        return False
    items = [item for each in lists for item in getattr(each, "elts", [getattr(each, "elt", None)])]
    items += _appended(module, uses + local)
    return all(origin.node in makers for item in items for origin in value_of(module, item).origins())


def _precedes_base_init(module: Module, target: ast.AST) -> bool:
    """A Layer takes no sublayer before `super().__init__()`."""
    calls = (call for call in method_calls(module, "__init__") if module.scope(call) is module.scope(target))
    return any(is_on_super(module, call) and position(call) > position(target) for call in calls)


def _suits_layer_list(module: Module, use: ast.expr) -> bool:
    match module.parent(use):
        case ast.For(iter=iterated) | ast.comprehension(iter=iterated):
            return iterated is use
        case ast.Subscript(value=indexed, slice=index, ctx=ast.Load()):
            is_negative = any(isinstance(part, ast.USub) for part in ast.walk(index))
            return indexed is use and (isinstance(index, ast.Slice) or not is_negative)
        case ast.Attribute(attr=method):
            return method == "append"
        case ast.Call() as call:
            return callee_of(module, call) in _ONLY_ITERATE
    return False


def _appended(module: Module, uses: list[ast.expr]) -> Iterator[ast.expr]:
    for method in map(module.parent, uses):
        if isinstance(method, ast.Attribute):
            yield from getattr(module.parent(method), "args", [method])
