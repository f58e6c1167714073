"""The layers whose every call is in sight, so that all that is done with their results is too."""

import ast
from collections import defaultdict

from ..program.calls import calls_named, class_of_self
from ..program.literals import literal
from ..program.module import Module, per_module
from ..program.names import Definition, lineage
from ..program.scopes import end_position, position
from ..program.uses import attributes_named, only_target
from .readers import files_beside, may_reach_sublayers_otherwise, readers_of_attribute

_STATE = frozenset({"weight", "bias", "parameters", "named_parameters", "state_dict"})


def calls_of_sublayer(module: Module, made: ast.AST) -> list[ast.Call]:
    """Each `self.name(...)`, for the value of `self.name = ...`. Empty unless nothing else can call it."""
    store = only_target(module, made)
    if not isinstance(store, ast.Attribute):
        return []
    if may_reach_sublayers_otherwise(module) or not _is_only_named_here(module, store.attr):
        return []
    own = _mentions_by_class(module, store.attr).get(_class_of(module, store), [])
    calls = [call for each in own if isinstance(call := module.parent(each), ast.Call) and call.func is each]
    is_simple = all(position(call) > end_position(made) and not module.enclosing(call, ast.JoinedStr) for call in calls)
    return calls if is_simple and len(own) == len(calls) + 1 else []


def _is_only_named_here(module: Module, name: str) -> bool:
    readers = readers_of_attribute(module, name)
    if readers is None or not all(isinstance(node, ast.Attribute) for _, node in readers):
        return False
    files = files_beside(module, name)
    return not any(
        name in _names_set_by_text(file) or (file is not module and attributes_named(file, name)) for file in files
    )


@per_module
def _names_set_by_text(module: Module) -> set[str]:
    """The names that are written out in a `setattr` or an `add_sublayer`."""
    calls = (*calls_named(module, "setattr"), *calls_named(module, "add_sublayer"))
    given = (each for call in calls for each in (*call.args, *(word.value for word in call.keywords)))
    return {text for text in map(literal, given) if isinstance(text, str)}


@per_module
def _mentions_by_class(module: Module, name: str) -> dict[ast.AST | None, list[ast.Attribute]]:
    """But for reads of its parameters. Empty unless each is on `self`, in a class that has its own and no relative."""
    found: dict[ast.AST | None, list[ast.Attribute]] = defaultdict(list)
    for node in attributes_named(module, name):
        if getattr(module.parent(node), "attr", "") not in _STATE:
            found[_class_of(module, node)].append(node)
    owners = {Definition(module, each) for each in found if isinstance(each, ast.ClassDef)}
    is_own = all(any(isinstance(node.ctx, ast.Store) for node in nodes) for nodes in found.values())
    classes = (Definition(module, each) for each in module.nodes(ast.ClassDef))
    are_apart = len(owners) == 1 or all(len(owners.intersection(lineage(each))) <= 1 for each in classes)
    return found if None not in found and is_own and are_apart else {}


def _class_of(module: Module, attribute: ast.Attribute) -> ast.AST | None:
    owner = class_of_self(module, attribute.value)
    return owner.node if owner else None
