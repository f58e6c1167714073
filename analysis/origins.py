"""Where a value comes from: the expressions that may have produced it."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from typing import Any

from .dialects.signatures import BindingError
from .program.functions import call_signature, exits_of, may_fall_through, returns_of
from .program.module import Module, per_module
from .program.names import Definition, Variable, assigned_value, find_method, lineage, qualified_name, resolve
from .program.reaching import MOST_BINDINGS, reaching_bindings
from .program.scopes import is_static_method

_MOST_STEPS = 60


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


@dataclass(frozen=True, slots=True)
class Origin:
    """An expression; or, where the trail ends, whatever bound the name, such as a parameter."""

    module: Module
    node: ast.AST

    @property
    def callee(self) -> str | None:
        """The canonical name of the outside function or class that this call calls."""
        return qualified_name(self.module, self.node.func) if isinstance(self.node, ast.Call) else None


def origins(module: Module, node: ast.AST, *, guess: bool = False) -> list[Origin]:
    """Follow names, conditional expressions and the returns of the project's functions.

    The list is complete: the value is one of them. With `guess`, also follow `self.` attributes, items of
    literal containers and parameters (to the calls in the same file), which unseen code may set otherwise.
    """
    found: list[Origin] = []
    seen, pending = set(), [Origin(module, node)]
    while pending:
        origin = pending.pop()
        if origin not in seen:
            seen.add(origin)
            earlier = list(islice(_step_back(origin, guess), MOST_BINDINGS)) if len(seen) < _MOST_STEPS else []
            if earlier and len(earlier) < MOST_BINDINGS:
                pending += reversed(earlier)
            else:
                found.append(origin)
    return found or [Origin(module, node)]


def makers(module: Module, node: ast.AST) -> set[str]:
    """Evidence of what a value is: the outside functions and classes, or base classes, that may have made it."""
    names: set[str] = set()
    for origin in origins(module, node, guess=True):
        made_by = resolve(origin.module, origin.node.func) if isinstance(origin.node, ast.Call) else None
        made_by = made_by or class_of_self(origin.module, origin.node)
        if isinstance(made_by, Definition):
            names.update(base for base in lineage(made_by) if isinstance(base, str))
        elif isinstance(made_by, str):
            names.add(made_by)
    return names


def literal(node: ast.AST) -> Any:
    """The value that is written out here, or UNKNOWN."""
    # The common cases avoid `literal_eval`, each call of which leaves reference cycles for the collector.
    match node:
        case ast.Constant(value):
            return UNKNOWN if value is ... else value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return -value
        case ast.List(items) | ast.Tuple(items):
            values = [literal(item) for item in items]
            if UNKNOWN in values:
                return UNKNOWN
            return values if isinstance(node, ast.List) else tuple(values)
        case ast.UnaryOp() | ast.Dict():
            with suppress(ValueError, TypeError):
                return ast.literal_eval(node)
    return UNKNOWN


def constant(module: Module, node: ast.AST) -> Any:
    """The one value that the expression always has, or UNKNOWN. A list that has a name may change, so it is unknown."""
    found = [origin.node for origin in origins(module, node)]
    if isinstance(found[0], ast.List | ast.Dict) and found[0] is not node:
        return UNKNOWN
    first, *others = map(literal, found)
    return first if all(other == first and type(other) is type(first) for other in others) else UNKNOWN


def called_definition(module: Module, call: ast.Call) -> Definition | None:
    """The project's function, method (called on `self`) or class that a call calls."""
    symbol = resolve(module, call.func)
    if isinstance(symbol, Definition):
        return symbol
    if isinstance(call.func, ast.Attribute) and (owner := class_of_self(module, call.func.value)):
        return find_method(owner, call.func.attr)
    return None


def class_of_self(module: Module, node: ast.AST) -> Definition | None:
    """The class, when the node is the first parameter of one of its methods or a read of it."""
    if isinstance(node, ast.Name) and (scope := module.scope(node).owner(node.id)):
        node = next(iter(scope.bindings.get(node.id, ())), node)
    method = module.enclosing(node, ast.FunctionDef) if isinstance(node, ast.arg) else None
    if method and method.args.args[:1] == [node] and not is_static_method(method):
        owner = module.parent(method)
        return Definition(module, owner) if isinstance(owner, ast.ClassDef) else None
    return None


def _step_back(origin: Origin, guess: bool) -> Iterable[Origin]:
    """What the value was one step earlier; nothing where the trail ends."""
    module, node = origin.module, origin.node
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return _assigned(module, node)
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(symbol := resolve(module, node), Variable):
        if isinstance(node, ast.Name) and symbol.module is module and symbol.name == node.id:
            return (Origin(module, binding) for binding in reaching_bindings(module, node))
        return (Origin(symbol.module, binding) for binding in symbol.bindings)
    if isinstance(node, ast.IfExp):
        return [Origin(module, node.body), Origin(module, node.orelse)]
    if isinstance(node, ast.BoolOp):
        return [Origin(module, value) for value in node.values]
    if isinstance(node, ast.Call):
        return _returned(module, node)
    if guess and isinstance(node, ast.Attribute):
        return _attribute_values(module, node)
    if guess and isinstance(node, ast.arg):
        return _passed_values(module, node)
    if guess and isinstance(node, ast.Subscript):
        return _items(module, node.value, literal(node.slice))
    return []


def _assigned(module: Module, target: ast.expr) -> list[Origin]:
    if value := assigned_value(module, target):
        return [Origin(module, value)]
    targets = module.parent(target)
    if not isinstance(targets, ast.Tuple | ast.List):
        return []
    packed = assigned_value(module, targets)
    if not isinstance(packed, ast.Call):
        return []
    items = []
    for origin in _returned(module, packed):
        if not isinstance(origin.node, ast.Tuple | ast.List) or len(origin.node.elts) != len(targets.elts):
            return []
        items.append(Origin(origin.module, origin.node.elts[targets.elts.index(target)]))
    return items


def _returned(module: Module, call: ast.Call) -> list[Origin]:
    called = called_definition(module, call)
    if not called or not isinstance(called.node, ast.FunctionDef):
        return []
    return _results_of(called.module, called.node)


@per_module
def _results_of(module: Module, function: ast.FunctionDef) -> list[Origin]:
    """A bare `return`, and the function itself, stand for the None that it may give."""
    returns = returns_of(module, function)
    is_generator = len(returns) < len(exits_of(module, function))
    if not returns or is_generator or (function.decorator_list and not is_static_method(function)):
        return []
    results = [Origin(module, node.value or node) for node in returns]
    return [*results, Origin(module, function)] if may_fall_through(function.body) else results


def _attribute_values(module: Module, node: ast.Attribute) -> Iterator[Origin]:
    owner = class_of_self(module, node.value)
    for ancestor in lineage(owner) if owner else ():
        if isinstance(ancestor, Definition):
            for store in _attribute_stores(ancestor.module).get((ancestor.node, node.attr), ()):
                yield from _assigned(ancestor.module, store)


@per_module
def _attribute_stores(module: Module) -> dict[tuple[ast.AST, str], list[ast.Attribute]]:
    """Each `self.name = ...`, by class and name."""
    stores: dict[tuple[ast.AST, str], list[ast.Attribute]] = defaultdict(list)
    for node in module.nodes(ast.Attribute):
        if isinstance(node.ctx, ast.Store) and (owner := class_of_self(module, node.value)):
            stores[owner.node, node.attr].append(node)
    return stores


def _items(module: Module, container: ast.expr, key: object) -> Iterator[Origin]:
    for origin in origins(module, container):
        if isinstance(origin.node, ast.Dict):
            values = _entries(origin.module, origin.node).get(repr(key), ())
            yield from (Origin(origin.module, value) for value in values)
        elif isinstance(origin.node, ast.List | ast.Tuple) and isinstance(key, int):
            with suppress(IndexError):
                yield Origin(origin.module, origin.node.elts[key])


@per_module
def _entries(module: Module, table: ast.Dict) -> dict[str, list[ast.expr]]:
    """By the `repr` of each key's literal value, since that may not be hashable."""
    entries: dict[str, list[ast.expr]] = defaultdict(list)
    for key, value in zip(table.keys, table.values, strict=True):
        if key:
            entries[repr(literal(key))].append(value)
    return entries


def _passed_values(module: Module, parameter: ast.arg) -> Iterator[Origin]:
    function = module.enclosing(parameter, ast.FunctionDef)
    if not function or parameter not in function.args.args or class_of_self(module, parameter):
        return
    signature = call_signature(module, function)
    for call in _callers(module).get(function, ()):
        try:
            value = signature.bind_call(call).get(parameter.arg) or signature.defaults.get(parameter.arg)
        except BindingError:
            continue
        if value:
            yield Origin(module, value)


@per_module
def _callers(module: Module) -> dict[ast.AST, list[ast.Call]]:
    callers: dict[ast.AST, list[ast.Call]] = defaultdict(list)
    for call in module.nodes(ast.Call):
        called = called_definition(module, call)
        if called and isinstance(called.node, ast.ClassDef):
            called = find_method(called, "__init__")
        if called:
            callers[called.node].append(call)
    return callers
