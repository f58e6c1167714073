"""What the attributes of the project's Layers are given in turn."""

import ast

from ..program.calls import class_of_self
from ..program.module import Module
from ..program.names import Definition
from ..program.scopes import position
from ..program.uses import attributes_named
from ..values import Kind, value_of
from ..values.objects import maker_order
from ..values.origins import Origin, attribute_stores, stored_by

_MOST_STORES = 20


def may_replace_a_tensor(module: Module, target: ast.Attribute) -> bool:
    """Whether a Layer's attribute may hold a tensor when this assignment gives it what is neither that nor None."""
    given = value_of(module, target).likely
    if given.is_tensor is not False or given.is_a(Kind.LAYER) or given.kinds == {Kind.NONE}:
        return False
    owner = value_of(module, target.value).likely
    if Kind.LAYER not in owner.kinds:
        return False
    classes = sorted((maker for maker in owner.makers if isinstance(maker, Definition)), key=maker_order)
    stores = [store for maker in classes for store in attribute_stores(maker, target.attr)]
    outside = (node for node in attributes_named(module, target.attr) if isinstance(node.ctx, ast.Store))
    stores += [stored_by(module, node) for node in outside if not class_of_self(module, node.value)]
    return any(_may_precede(store, module, target) and _may_be_tensor(store) for store in stores[:_MOST_STORES])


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
