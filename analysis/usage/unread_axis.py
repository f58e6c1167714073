"""Whether anything reads the axis of a result that fluid gave shape `[1]`, so that it must keep it."""

import ast

from ..program.calls import is_method_call, receiver_of
from ..program.literals import literal, written_items
from ..program.module import Module, per_module
from ..program.outline import mentions
from ..program.scopes import Scope
from ..program.scripts import is_whole_program, may_be_imported
from ..program.uses import only_target, reads_in, reads_of, user_of, variable_of
from ..values import value_of
from ..values.callers import callers_of, has_only_seen_callers
from .conversions import converted_to_numbers
from .sublayer_calls import calls_of_forward

_FLAGS = ("stop_gradient", "persistable")
_DEEPEST = 12


def is_axis_unread(module: Module, result: ast.AST) -> bool:
    """Whether it only goes into backward passes, numbers, and arithmetic of which the same holds."""
    may_be_read_unseen = any(mentions(module, text) for text in ("unfluid: ignore", "locals()", "eval('", 'eval("'))
    return not may_be_read_unseen and not module.source.is_notebook and _suits_0d(module, result, _DEEPEST)


def tensor_read_as_number(module: Module, node: ast.AST | None) -> ast.expr | None:
    """The `loss` of `loss.numpy()[0]`, if it has one element and a Python number will do for NumPy's."""
    if not isinstance(node, ast.Subscript) or not isinstance(node.ctx, ast.Load) or literal(node.slice) != 0:
        return None
    if not is_method_call(node.value, "numpy") or _has_member_read(module, node):
        return None
    tensor = receiver_of(node.value)
    facts = value_of(module, tensor).proved
    is_single = facts.is_tensor and facts.shape == (1,) and not facts.may_be_modern
    return tensor if is_single and not module.enclosing(node, ast.JoinedStr) else None


def _has_member_read(module: Module, number: ast.AST) -> bool:
    """As in `value.astype(...)`, which a Python number lacks."""
    match module.parent(number):
        case ast.Assign(targets=[ast.Name() as name]):
            readers = [module.parent(read) for read in reads_of(module, name)]
        case parent:
            readers = [parent]
    return any(isinstance(reader, ast.Attribute) for reader in readers)


def _suits_0d(module: Module, node: ast.AST, depth: int) -> bool:
    parent = module.parent(node)
    if not depth:
        return False
    match parent:
        case ast.Assign(targets=[ast.Name() as name]):
            return _variable_suits_0d(module, *variable_of(module, name), depth - 1)
        case ast.AugAssign(target=ast.Name() as name):
            return name is node or _variable_suits_0d(module, *variable_of(module, name), depth - 1)
        case ast.Return():
            calls = _calls_returned_to(module, parent)
            return bool(calls) and all(_suits_0d(module, call, depth - 1) for call in calls)
        case ast.Tuple(elts=items) if isinstance(statement := module.parent(parent), ast.Return):
            targets = [_unpacked(module, call, items, node) for call in _calls_returned_to(module, statement)]
            return bool(targets) and all(each and _item_suits_0d(module, each, depth - 1) for each in targets)
        case ast.UnaryOp(op=ast.USub()):
            return _suits_0d(module, parent, depth - 1)
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow()):
            other = value_of(module, parent.right if node is parent.left else parent.left).proved
            return bool(other.is_tensor and other.least_rank > 1) or _suits_0d(module, parent, depth - 1)
        case ast.Attribute(attr="numpy"):
            array = module.parent(parent) or parent
            return _is_converted(module, array) or tensor_read_as_number(module, module.parent(array)) is node
        case ast.Attribute(attr=name):
            return name == "backward" or (name in _FLAGS and isinstance(parent.ctx, ast.Store))
    call = user_of(module, node)
    if is_method_call(call, "minimize"):
        return node in call.args[:1] or getattr(parent, "arg", None) == "loss"
    return _is_converted(module, node)


def _calls_returned_to(module: Module, statement: ast.Return) -> list[ast.AST]:
    """Empty unless they are all in sight, and in this file."""
    function = module.scope(statement).node
    if not isinstance(function, ast.FunctionDef) or function.decorator_list or not is_whole_program(module):
        return []
    if function.name == "forward" and function.args.args:
        return [*calls_of_forward(module, function)]
    is_plain = module.parent(function) is module.tree and has_only_seen_callers(module, function)
    return [call.node for call in callers_of(module, function).certain] if is_plain else []


def _unpacked(module: Module, call: ast.AST, items: list[ast.expr], item: ast.AST) -> ast.Name | None:
    """The variable that takes one of the items that a call returns."""
    names = written_items(only_target(module, call))
    if not names or len(names) != len(items) or any(isinstance(each, ast.Starred) for each in items):
        return None
    name = next(name for name, each in zip(names, items, strict=True) if each is item)
    return name if isinstance(name, ast.Name) else None


def _item_suits_0d(module: Module, target: ast.Name, depth: int) -> bool:
    is_thrown_away = target.id == "_" and not reads_of(module, target)
    return is_thrown_away or _variable_suits_0d(module, *variable_of(module, target), depth)


@per_module
def _variable_suits_0d(module: Module, owner: Scope | None, name: str, depth: int) -> bool:
    if not owner or isinstance(owner.node, ast.ClassDef) or (owner is module.index.globals and may_be_imported(module)):
        return False
    reads = reads_in(module, owner, name)
    # What nothing seems to read is there for a reader that is out of sight; so is a global that is only trained on.
    if owner is module.index.globals and all(_is_trained_on(module, read) for read in reads):
        return False
    return bool(reads) and all(_is_assigned_back(module, read) or _suits_0d(module, read, depth) for read in reads)


def _is_trained_on(module: Module, read: ast.Name) -> bool:
    user = user_of(module, read)
    return getattr(user, "attr", "") == "backward" or is_method_call(user, "minimize")


def _is_assigned_back(module: Module, read: ast.Name) -> bool:
    """As in `total = total + loss`, which gives the variable no new reader."""
    node: ast.AST = read
    while isinstance(parent := module.parent(node), ast.BinOp) and not isinstance(parent.op, ast.Mod | ast.MatMult):
        node = parent
    targets = parent.targets if isinstance(parent, ast.Assign) else ()
    return len(targets) == 1 and getattr(targets[0], "id", None) == read.id


def _is_converted(module: Module, node: ast.AST) -> bool:
    parent = module.parent(node)
    user = module.parent(parent) if isinstance(parent, ast.Tuple) else parent
    return user is not None and node in converted_to_numbers(module, user)
