"""Where a value goes: through variables, attributes, containers, calls and returns, in all the project's files.

It errs towards more places, and says so where it loses the trail.
"""

import ast
from collections import OrderedDict
from collections.abc import Callable, Hashable
from enum import Enum, auto
from types import GeneratorType
from typing import NamedTuple

from ..program.calls import callee_of, class_of_self, unpacks
from ..program.functions import call_signature
from ..program.literals import UNKNOWN, literal
from ..program.module import Module
from ..program.names import Definition, assigned_value, methods_of, qualified_name, resolve
from ..program.scopes import is_class_method
from ..program.scripts import is_in_package
from ..program.uses import reads_of, user_of, variable_of
from ..values import Kind, value_of
from ..values.callers import RUN_BY_CALLING, invoked, methods_by_name
from ..values.calls import outside_callee
from ..values.objects import bases_of
from ..values.origins import Origin
from .flagged_returns import never_reaches
from .merges import may_have_several_sources
from .readers import (
    files_beside,
    may_reach_sublayers_otherwise,
    readers_of_attribute,
    readers_of_name,
    stores_of_attribute,
)

_MOST_PLACES = 600
_DEEPEST_NESTING = 5
_PLAIN_BASES = frozenset({"builtins.object", "abc.ABC", "fluid.dygraph.Layer"})
_PLAIN_DECORATORS = frozenset(
    {"builtins.staticmethod", "builtins.classmethod", "abc.abstractmethod", "fluid.dygraph.no_grad", "paddle.no_grad"}
)
_LOOK_ONLY_AT_THE_HOLDER = frozenset(f"builtins.{name}" for name in ("len", "isinstance", "hasattr", "super", "type"))
_MEMBERS_OF_CONTAINERS = frozenset(dir(list) + dir(OrderedDict) + dir(GeneratorType))
_ADD_TO_THE_END = ("append", "extend")


class Holder(Enum):
    SEQUENCE = auto()
    MAPPING = auto()
    CALLABLE = auto()


class Step(NamedTuple):
    """From a holder to what it holds or returns."""

    holder: Holder
    key: object = UNKNOWN
    """That of a function is the `return` that gives the value."""
    is_among_its_like: bool = False
    """All the items of the sequence come the same way."""


_CALL, _SOME_ITEM = Step(Holder.CALLABLE), Step(Holder.SEQUENCE)


class Place(NamedTuple):
    """An expression, a target, a parameter or a definition that may be the value, or hold it."""

    module: Module
    node: ast.AST
    form: Hashable
    """What the value has become, in the terms of the one who asks."""
    steps: tuple[Step, ...] = ()
    """The way from the node to the value."""
    is_one_of_several: bool = False
    """Other values come by here in turn, as in a loop over a list of results."""

    def at(self, node: ast.AST, *steps: Step) -> "Place":
        """The value is in this node, these steps further in."""
        return self._replace(node=node, steps=(*steps, *self.steps))

    def becomes(self, node: ast.AST, form: Hashable) -> "Place":
        """The node is what an operation makes of the value."""
        return self._replace(node=node, form=form, steps=())

    @property
    def opened(self) -> "Place":
        """One step nearer, by whichever key."""
        step = self.steps[0]
        is_mixed = step.holder is not Holder.CALLABLE and not step.is_among_its_like
        return self._replace(steps=self.steps[1:], is_one_of_several=self.is_one_of_several or is_mixed)

    def picked(self, key: object) -> "Place":
        """One step nearer, by this key."""
        return self.opened if UNKNOWN in (key, self.steps[0].key) else self._replace(steps=self.steps[1:])


Next = list[Place] | None
"""Where a value is after one more operation. None if that is not known."""


def places_reached(starts: list[Place], operate: Callable[[Place], Next]) -> set[Place] | None:
    """None if the trail is lost. `operate` is asked about each operation that does more than hand the value on."""
    seen, pending = set(starts), list(starts)
    while pending:
        place = pending.pop()
        further = _handed_on(place)
        further = operate(place) if further is None else further
        if further is None or len(seen) > _MOST_PLACES or len(place.steps) > _DEEPEST_NESTING:
            return None
        further = list(map(_arrived, further))
        pending += [each for each in further if each not in seen]
        seen.update(further)
    return seen


def _arrived(place: Place) -> Place:
    return place._replace(
        is_one_of_several=place.is_one_of_several or may_have_several_sources(place.module, place.node)
    )


def is_offered_by_package(places: set[Place]) -> bool:
    """Whether a package's function or object gives the value, perhaps also to users other than its scripts."""
    return any(is_in_package(each.module) for each in places if _offers(each.node))


def _offers(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) or (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))


def _handed_on(place: Place) -> Next:
    module, node = place.module, place.node
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return _from_definition(place, node)
        case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()) if not _is_updated(place):
            return _from_variable(place, node, name)
        case ast.Attribute(attr=name, ctx=ast.Store()) if not _is_updated(place):
            return _at_readers(place, readers_of_attribute(module, name) or None)
        case ast.Subscript(ctx=ast.Store()) if not _is_updated(place):
            return _put_in(place, node.value, Step(Holder.MAPPING, literal(node.slice)))
        case ast.Tuple(ctx=ast.Store()) | ast.List(ctx=ast.Store()):
            return _unpacked(place, node.elts)
        case ast.AugAssign(target=target):
            return _stored(place, target)
    return _from_expression(place)


def _is_updated(place: Place) -> bool:
    """The target of `x += 1` stands for the old `x`, and the statement for the new."""
    return isinstance(place.module.parent(place.node), ast.AugAssign)


def _stored(place: Place, target: ast.expr) -> Next:
    match target:
        case ast.Name(id=name):
            return _from_variable(place, target, name)
        case ast.Attribute(attr=name):
            return _at_readers(place, readers_of_attribute(place.module, name))
    return None


def _from_variable(place: Place, binding: ast.AST, name: str) -> Next:
    """A global that is only ever filled is there for a reader that is out of sight."""
    module = place.module
    readers = readers_of_name(module, binding, name)
    is_global = isinstance(binding, ast.Name) and variable_of(module, binding)[0] is module.index.globals
    if is_global and name != "_" and all(_is_for_filling(*reader, name) for reader in readers or ()):
        return None
    return _at_readers(place, readers)


def _is_for_filling(module: Module, read: ast.AST, name: str) -> bool:
    match module.statement(read):
        case ast.AugAssign(target=filled) | ast.Assign(targets=[ast.Subscript(value=filled)]):
            return getattr(filled, "id", "") == name
    return getattr(module.parent(read), "attr", "") in _ADD_TO_THE_END


def _at_readers(place: Place, readers: list[Origin] | None) -> Next:
    return None if readers is None else [place._replace(module=home, node=node) for home, node in readers]


def _from_definition(place: Place, definition: ast.FunctionDef | ast.ClassDef) -> Next:
    module, owner = place.module, place.module.parent(definition)
    decorators = _decorators(module, definition)
    if decorators == {"builtins.property"}:
        place = place.opened
    elif not decorators <= _PLAIN_DECORATORS:
        return None
    readers = _at_readers(place, readers_of_name(module, definition, definition.name))
    if readers is not None and isinstance(definition, ast.ClassDef):
        return readers + _first_parameters(place, Definition(module, definition)) if readers else None
    if readers is None or not isinstance(owner, ast.ClassDef):
        return readers or None  # What nothing seems to call has a caller that is out of sight.
    if not bases_of(Definition(module, owner)) <= _PLAIN_BASES:
        return None  # The library of its base may call it.
    if definition.name not in RUN_BY_CALLING:
        return None if definition.name.endswith("__") else readers or None
    if "fluid.dygraph.Layer" in bases_of(Definition(module, owner)) and may_reach_sublayers_otherwise(module):
        return None
    return [*readers, place.at(owner, _CALL)]


def _decorators(module: Module, definition: ast.FunctionDef | ast.ClassDef) -> set[str | None]:
    return {qualified_name(module, getattr(each, "func", each)) for each in definition.decorator_list}


def _first_parameters(place: Place, owner: Definition) -> list[Place]:
    """For the place of a class: each `cls`, which is the class, and each `self`, which is what calling it gives."""
    return [
        (place if is_class_method(method) else place.opened)._replace(module=home, node=first)
        for home, method in methods_of(owner)
        for first in method.args.args[:1]
        if class_of_self(home, first)
    ]


def _unpacked(place: Place, targets: list[ast.expr]) -> Next:
    if not place.steps or any(isinstance(target, ast.Starred) for target in targets):
        return None
    if place.steps[0].holder is not Holder.SEQUENCE:
        return []
    return [
        place.picked(index).at(target) for index, target in enumerate(targets) if place.steps[0].key in (index, UNKNOWN)
    ]


def _from_expression(place: Place) -> Next:
    module, node = place.module, place.node
    parent = module.parent(node)
    match parent:
        case ast.Expr() | ast.If() | ast.While() | ast.Assert() | ast.UnaryOp(op=ast.Not()):
            return []
        case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            return []
        case ast.Assign(targets=targets):
            return [place.at(target) for target in targets]
        case ast.AnnAssign(target=target):
            return [place.at(target)]
        case ast.IfExp(test=test):
            return [] if node is test else [place.at(parent)]
        case ast.BoolOp():
            return [place.at(parent)]
        case ast.Tuple(elts=items) | ast.List(elts=items) if isinstance(node, ast.expr):
            is_fixed = not any(isinstance(item, ast.Starred) for item in items)
            return [place.at(parent, Step(Holder.SEQUENCE, items.index(node)) if is_fixed else _SOME_ITEM)]
        case ast.Dict(keys=keys, values=values) if node in values and (key := keys[values.index(node)]):
            return [place.at(parent, Step(Holder.MAPPING, literal(key)))]
        case ast.ListComp() | ast.GeneratorExp():
            return [place.at(parent, Step(Holder.SEQUENCE, is_among_its_like=not place.is_one_of_several))]
        case ast.DictComp(value=value) if node is value:
            return [place.at(parent, Step(Holder.MAPPING))]
        case ast.Return() if isinstance(function := module.scope(parent).node, ast.FunctionDef):
            return [place.at(function, Step(Holder.CALLABLE, Origin(module, parent)))]
        case ast.Lambda():
            return [place.at(parent, _CALL)]
    user = user_of(module, node)
    if isinstance(user, ast.Call) and node is not user.func:
        return _from_argument(place, user)
    return _from_holder(place, parent) if place.steps else None


def _from_holder(place: Place, user: ast.AST | None) -> Next:
    step, content = place.steps[0], place.opened
    is_sequence = step.holder is Holder.SEQUENCE
    if step.holder is Holder.CALLABLE:
        if isinstance(user, ast.ClassDef):
            return [place.at(user)] if place.node in user.bases else None
        if isinstance(user, ast.Attribute):
            return None if user.attr == "__call__" else []
        if not isinstance(user, ast.Call):
            return None
        is_missed = isinstance(step.key, Origin) and never_reaches(Origin(place.module, user), step.key)
        return [] if is_missed else [content.at(user)]
    match user:
        case ast.Subscript(slice=ast.Slice(), ctx=ast.Load()):
            return [content.at(user, step._replace(key=UNKNOWN))]
        case ast.Subscript(value=holder, slice=index, ctx=context) if holder is place.node:
            if isinstance(index, ast.Slice | ast.Tuple) or isinstance(context, ast.Del):
                return None
            is_read = isinstance(context, ast.Load) or isinstance(place.module.parent(user), ast.AugAssign)
            return [place.picked(literal(index)).at(user)] if is_read and _may_be_key(step, index) else []
        case ast.For(target=target) | ast.comprehension(target=target):
            return [content.at(target)] if is_sequence else []
        case ast.BinOp(left, ast.Add(), right) | ast.AugAssign(left, ast.Add(), right) if is_sequence:
            if Kind.ARRAY in value_of(place.module, right if left is place.node else left).likely.kinds:
                return None  # NumPy adds the items, where a list would join them.
            return [content.at(user, Step(Holder.SEQUENCE, step.key if left is place.node else UNKNOWN))]
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if not is_sequence:
            return []
        case ast.Attribute(attr=name) if name not in _MEMBERS_OF_CONTAINERS:
            return []  # This is the branch in which it is something else.
        case ast.Attribute(attr=name) if isinstance(call := place.module.parent(user), ast.Call):
            return _from_method_of_holder(place, name, call)
    return None


def _may_be_key(step: Step, index: ast.expr) -> bool:
    key = literal(index)
    return UNKNOWN in (key, step.key) or key == step.key or (isinstance(key, int) and key < 0)


def _from_method_of_holder(place: Place, name: str, call: ast.Call) -> Next:
    step, content = place.steps[0], place.opened
    if step.holder is Holder.SEQUENCE:
        return [] if name in _ADD_TO_THE_END else None
    if name == "get" and call.args:
        return [content.at(call)] if _may_be_key(step, call.args[0]) else []
    found = {
        "keys": [],
        "update": [],
        "copy": [place.at(call)],
        "values": [content.at(call, _SOME_ITEM)],
        "items": [content.at(call, _SOME_ITEM, Step(Holder.SEQUENCE, 1))],
    }
    return found.get(name)


def _from_argument(place: Place, call: ast.Call) -> Next:
    module, node = place.module, place.node
    callee, holder = outside_callee(module, call), place.steps[0].holder if place.steps else None
    if unpacks(call):
        return None
    if holder and callee in _LOOK_ONLY_AT_THE_HOLDER:
        return []
    if holder is Holder.CALLABLE and callee in ("fluid.dygraph.DataParallel", "paddle.DataParallel"):
        return [place.at(call)]
    if holder is Holder.SEQUENCE and node in call.args:
        if callee in ("builtins.list", "builtins.tuple"):
            return [place.at(call)]
        if callee in ("builtins.zip", "builtins.enumerate"):
            column = 1 if callee == "builtins.enumerate" else call.args.index(node)
            return [place.opened.at(call, _SOME_ITEM, Step(Holder.SEQUENCE, column))]
        if callee == "builtins.dict" and len(place.steps) > 1 and place.steps[1].key == 1:
            return [place.opened.opened.at(call, Step(Holder.MAPPING))]
    if callee:
        return None
    match call.func:
        case ast.Attribute(value=container, attr="append"):
            return _put_in(place, container, _SOME_ITEM)
        case ast.Attribute(value=container, attr="extend") if holder is Holder.SEQUENCE:
            return _put_in(place.opened, container, _SOME_ITEM)
    return _at_parameters(place, call)


def _at_parameters(place: Place, call: ast.Call) -> Next:
    found = []
    functions = _all_called_by(place.module, call)
    for home, function in functions:
        bound = call_signature(home, function).bind_written(call)
        names = [name for name, value in bound.items() if value is place.node]
        parameters = [each for each in (*function.args.args, *function.args.kwonlyargs) if each.arg in names]
        if not _decorators(home, function) <= _PLAIN_DECORATORS:
            return None
        if not parameters and (function.args.vararg or function.args.kwarg or len(functions) == 1):
            return None
        found += [place._replace(module=home, node=parameter) for parameter in parameters]
    return found or None


def _all_called_by(module: Module, call: ast.Call) -> list[tuple[Module, ast.FunctionDef]]:
    """Empty unless it surely calls the project. Any method of the same name may override the one that is seen."""
    seen = [(each.module, each.node) for each in invoked(module, call) if isinstance(each.node, ast.FunctionDef)]
    if isinstance(resolve(module, call.func), Definition):
        return seen
    if not isinstance(call.func, ast.Attribute) or isinstance(resolve(module, call.func.value), Definition):
        return []
    makers = value_of(module, call.func.value).likely.makers
    if not makers or not all(isinstance(each, Definition) and bases_of(each) <= _PLAIN_BASES for each in makers):
        return []
    name = call.func.attr
    methods = (each for file in files_beside(module, name) for each in methods_by_name(file).get(name, ()))
    return [(each.module, each.node) for each in methods if isinstance(each.node, ast.FunctionDef)]


def _put_in(place: Place, container: ast.expr, step: Step) -> Next:
    """Only into a list or dict that its one variable or attribute was given new, so that it has no other name yet."""
    module = place.module
    if isinstance(container, ast.Name):
        scope = module.scope(container).owner(container.id)
        stores = [Origin(module, each) for each in (scope.bindings.get(container.id, []) if scope else [])]
    elif isinstance(container, ast.Attribute):
        stores = stores_of_attribute(module, container.attr)
    else:
        return None
    made = [assigned_value(*store) for store in stores]
    kinds = {_holder_made_by(store.module, each) for store, each in zip(stores, made, strict=True)}
    if len(kinds) != 1 or (holder := kinds.pop()) is None:
        return None
    step = Step(holder, step.key if holder is Holder.MAPPING else UNKNOWN)
    if holder is Holder.SEQUENCE and not any(getattr(each, "elts", True) for each in made):
        step = step._replace(
            is_among_its_like=not place.is_one_of_several and _is_filled_in_one_place(module, container)
        )
    return [place.at(store, step)._replace(module=home) for home, store in stores]


def _holder_made_by(module: Module, node: ast.expr | None) -> Holder | None:
    if isinstance(node, ast.List | ast.ListComp):
        return Holder.SEQUENCE
    is_mapping = isinstance(node, ast.Dict) or callee_of(module, node) in ("builtins.dict", "collections.OrderedDict")
    return Holder.MAPPING if is_mapping else None


def _is_filled_in_one_place(module: Module, container: ast.expr) -> bool:
    users = [module.parent(read) for read in reads_of(module, container)]
    readers = [
        user for user in users if callee_of(module, user) or isinstance(user, ast.For | ast.comprehension | ast.If)
    ]
    return len(users) == len(readers) + 1
