"""The layers whose every call is in sight, so that all that is done with their results is too."""

import ast
from collections import defaultdict

from ...sources.paths import absolute
from ..program.calls import class_of_self
from ..program.module import Module, per_module
from ..program.scopes import end_position, position
from ..program.scripts import is_whole_program
from ..program.uses import attributes_named, only_target
from ..program.whole_programs import other_files, program_mentions, scripts_running

_OTHER_WAYS_IN = ("sublayers(", "children(", "_sub_layers", "getattr(", "_post_hook(", "unfluid: ignore")
_STATE = frozenset({"weight", "bias", "parameters", "named_parameters", "state_dict"})


def calls_of_sublayer(module: Module, made: ast.AST) -> list[ast.Call]:
    """Each `self.name(...)`, for the value of `self.name = ...`. Empty unless nothing else can call it."""
    store = only_target(module, made)
    if not isinstance(store, ast.Attribute):
        return []
    if not _has_no_other_ways_in(module) or _is_named_elsewhere(module, f".{store.attr}"):
        return []
    own = _mentions_by_class(module, store.attr).get(_class_of(module, store), [])
    calls = [call for each in own if isinstance(call := module.parent(each), ast.Call) and call.func is each]
    is_simple = all(position(call) > end_position(made) and not module.enclosing(call, ast.JoinedStr) for call in calls)
    return calls if is_simple and len(own) == len(calls) + 1 else []


@per_module
def _has_no_other_ways_in(module: Module) -> bool:
    scripts = scripts_running(module) or ([module] if is_whole_program(module) else [])
    is_plain = not module.source.is_notebook and not any(program_mentions(each, *_OTHER_WAYS_IN) for each in scripts)
    return bool(scripts) and is_plain


def _is_named_elsewhere(module: Module, text: str) -> bool:
    """In another file of a program that this one is part of."""
    scripts = scripts_running(module) or [module]
    paths = {path for script in scripts for path in (absolute(script.path), *other_files(script))}
    return any(module.project.mentions(path, text) for path in paths - {absolute(module.path)})


@per_module
def _mentions_by_class(module: Module, name: str) -> dict[ast.AST | None, list[ast.Attribute]]:
    """But for reads of its parameters. Empty unless each is on `self`, in a class that has its own and no relative."""
    found: dict[ast.AST | None, list[ast.Attribute]] = defaultdict(list)
    for node in attributes_named(module, name):
        if getattr(module.parent(node), "attr", "") not in _STATE:
            found[_class_of(module, node)].append(node)
    owners = [each for each in found if isinstance(each, ast.ClassDef)]
    is_own = all(any(isinstance(node.ctx, ast.Store) for node in nodes) for nodes in found.values())
    are_apart = len(owners) == 1 or not any(isinstance(base, ast.Name) for each in owners for base in each.bases)
    return found if None not in found and is_own and are_apart else {}


def _class_of(module: Module, attribute: ast.Attribute) -> ast.AST | None:
    owner = class_of_self(module, attribute.value)
    return owner.node if owner else None
