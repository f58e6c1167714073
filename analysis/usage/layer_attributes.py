"""What the attributes of the project's Layers are given in turn."""

import ast

from ..program.calls import calls_named, class_of_self
from ..program.literals import UNKNOWN, literal
from ..program.module import Module
from ..program.names import Definition, lineage
from ..program.scopes import position
from ..program.uses import attributes_named
from ..values import Facts, Kind, value_of
from ..values.callers import callers_of
from ..values.objects import project_classes
from ..values.origins import Origin, attribute_stores, function_of, passed_by, stored_by

_MOST_STORES = 20


def may_replace_a_tensor(module: Module, target: ast.Attribute) -> bool:
    """Whether a Layer's attribute may hold a tensor when this assignment gives it what is neither that nor None."""
    owner = value_of(module, target.value).likely
    if Kind.LAYER not in owner.kinds or not _may_be_plain(module, target):
        return False
    stores = _stores(module, owner, target.attr)
    return any(_may_precede(store, module, target) and _may_be_tensor(store) for store in stores[:_MOST_STORES])


def may_set_over_a_tensor(module: Module, layer: ast.expr, name: ast.expr, value: ast.expr) -> bool:
    """The same for the arguments of `setattr`."""
    owner = value_of(module, layer).likely
    if Kind.LAYER not in owner.kinds or not _may_be_plain(module, value):
        return False
    known = value_of(module, name).constant
    classes = (each for maker in project_classes(owner) for each in lineage(maker))
    homes = {each.module for each in classes if isinstance(each, Definition)}
    stored = (node.attr for home in {module, *homes} for node in home.nodes(ast.Attribute) if _is_store(node))
    # The empty name finds what only `setattr` stores.
    names = [known] if isinstance(known, str) else sorted({"", *stored})
    return any(_may_be_tensor(store) for each in names for store in _stores(module, owner, each)[:_MOST_STORES])


def _stores(module: Module, owner: Facts, name: str) -> list[Origin]:
    """What the Layer's classes and this file give the attribute."""
    stores = [store for maker in project_classes(owner) for store in attribute_stores(maker, name)]
    outside = filter(_is_store, attributes_named(module, name))
    stores += [stored_by(module, node) for node in outside if not class_of_self(module, node.value)]
    calls = (call.args for call in calls_named(module, "setattr") if len(call.args) == 3)
    return stores + [Origin(module, value) for _, key, value in calls if literal(key) in (name, UNKNOWN)]


def _is_store(node: ast.Attribute) -> bool:
    return isinstance(node.ctx, ast.Store)


def _may_be_plain(module: Module, target: ast.expr) -> bool:
    """A value counts as a likely tensor if any caller passes one, so each caller is asked."""
    value = value_of(module, target)
    given = [value.likely]
    if value.likely.is_tensor and not value.proved.is_tensor:
        given = [value_of(*each).likely for origin in value.origins(follows_callers=True) for each in _passed(origin)]
    return any(each.is_tensor is False and not each.is_a(Kind.LAYER) and each.kinds != {Kind.NONE} for each in given)


def _passed(origin: Origin) -> list[Origin]:
    """What the callers give for a parameter, those of a Layer's `forward` included."""
    module, node = origin
    if not isinstance(node, ast.arg) or not (function := function_of(module, node)):
        return [origin]
    calls = callers_of(module, function).certain[:_MOST_STORES]
    return list(filter(None, (passed_by(call, Definition(module, function), node.arg) for call in calls)))


def _may_precede(store: Origin, module: Module, target: ast.Attribute) -> bool:
    function = module.enclosing(target, ast.FunctionDef)
    if not function or function.name != "__init__" or not class_of_self(module, target.value):
        return True
    return store.module.enclosing(store.node, ast.FunctionDef) is function and position(store.node) < position(target)


def _may_be_tensor(store: Origin) -> bool:
    """What `forward` stores is mostly a tensor, also where that cannot be seen."""
    kinds = value_of(*store).likely.kinds
    function = store.module.enclosing(store.node, ast.FunctionDef)
    return Kind.TENSOR in kinds or (Kind.UNKNOWN in kinds and function is not None and function.name == "forward")
