"""Where a value comes from: the expressions that may have produced it."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .module import Module
from .names import Definition, Variable, assigned_value, find_method, lineage, qualified_name, resolve
from .scopes import Function, end_position, position
from .signatures import BindingError, signature_of

_MOST_STEPS = 60


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


@dataclass(frozen=True)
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
            earlier = _step_back(origin, guess) if len(seen) < _MOST_STEPS else []
            if earlier and len(earlier) < _MOST_STEPS:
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
    if not isinstance(node, ast.Constant | ast.UnaryOp | ast.List | ast.Tuple | ast.Dict):
        return UNKNOWN
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return UNKNOWN
    return UNKNOWN if value is ... else value


def constant(module: Module, node: ast.AST) -> Any:
    """The one value that the expression always has, or UNKNOWN. A list that has a name may change, so it is unknown."""
    first, *others = (literal(origin.node) for origin in origins(module, node))
    if isinstance(first, list | dict) and literal(node) is UNKNOWN:
        return UNKNOWN
    return first if all(other == first and type(other) is type(first) for other in others) else UNKNOWN


def reaching_bindings(module: Module, use: ast.Name) -> list[ast.AST]:
    """The bindings whose value a read of a variable may see."""
    scope = module.scope(use)
    owner = scope.owner(use.id)
    bindings = owner.bindings.get(use.id, []) if owner else []
    if owner is not scope or len(bindings) < 2 or use.id in _declared_names(module):
        return bindings
    ancestors = list(module.ancestors(use))
    reaching, horizon = [], (0, 0)
    for index in reversed(range(bisect_left(bindings, position(use), key=position))):
        binding = bindings[index]
        statement = module.statement(binding)
        if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign) and statement in ancestors:
            continue
        reaching.append(binding)
        if _always_precedes(module, binding, statement, use, ancestors) or len(reaching) > _MOST_STEPS:
            horizon = position(binding)
            break
    for loop in ancestors:
        if isinstance(loop, ast.For | ast.While) and position(loop) > horizon:
            inside = slice(
                *(bisect_left(bindings, edge, key=position) for edge in (position(loop), end_position(loop)))
            )
            reaching += bindings[inside]
    return list(dict.fromkeys(reaching))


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
    if method and method.args.args[:1] == [node] and not _is_static(method):
        owner = module.parent(method)
        return Definition(module, owner) if isinstance(owner, ast.ClassDef) else None
    return None


def _declared_names(module: Module) -> set[str]:
    return module.fact(
        "declared", lambda: {name for scope in module.index.opened_by.values() for name in scope.declared}
    )


def _always_precedes(
    module: Module, binding: ast.AST, statement: ast.stmt, use: ast.AST, ancestors: list[ast.AST]
) -> bool:
    if isinstance(binding, ast.arg):
        return True
    if isinstance(module.parent(binding), ast.NamedExpr):
        return False
    if isinstance(statement, ast.For | ast.With):
        return statement in ancestors and position(statement.body[0]) <= position(use) < end_position(
            statement.body[-1]
        )
    return position(use) < end_position(module.block(statement)[-1]) and not isinstance(statement, ast.Try)


def _step_back(origin: Origin, guess: bool) -> list[Origin]:
    module, node = origin.module, origin.node
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return _assigned(module, node)
    if isinstance(node, ast.Name | ast.Attribute):
        symbol = resolve(module, node)
        if isinstance(symbol, Variable):
            is_local = isinstance(node, ast.Name) and symbol.module is module and symbol.name == node.id
            bindings = reaching_bindings(module, node) if is_local and isinstance(node, ast.Name) else symbol.bindings
            return [Origin(symbol.module, binding) for binding in bindings]
        return list(_attribute_values(module, node)) if guess and isinstance(node, ast.Attribute) else []
    if isinstance(node, ast.IfExp):
        return [Origin(module, node.body), Origin(module, node.orelse)]
    if isinstance(node, ast.BoolOp):
        return [Origin(module, value) for value in node.values]
    if isinstance(node, ast.Call):
        return _returned(module, node)
    if guess and isinstance(node, ast.arg):
        return list(_passed_values(module, node))
    if guess and isinstance(node, ast.Subscript):
        return list(_items(module, node.value, literal(node.slice)))
    return []


def _assigned(module: Module, target: ast.expr) -> list[Origin]:
    if value := assigned_value(module, target):
        return [Origin(module, value)]
    targets = module.parent(target)
    packed = assigned_value(module, targets) if isinstance(targets, ast.Tuple | ast.List) else None
    if not isinstance(packed, ast.Call) or not isinstance(targets, ast.Tuple | ast.List):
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
    if called.node.decorator_list and not _is_static(called.node):
        return []
    exits = _exits(called.module).get(called.node, [])
    if any(not isinstance(node, ast.Return) for node in exits):
        return []
    returned = [Origin(called.module, getattr(node, "value", None) or node) for node in exits]
    return returned + [Origin(called.module, called.node)] * (bool(exits) and _may_fall_through(called.node.body))


def _may_fall_through(block: list[ast.stmt]) -> bool:
    last = block[-1] if block else None
    while isinstance(last, ast.If) and not _may_fall_through(last.body):
        last = last.orelse[-1] if last.orelse else None
    if isinstance(last, ast.With):
        return _may_fall_through(last.body)
    return not isinstance(last, ast.Return | ast.Raise)


def _exits(module: Module) -> dict[ast.AST, list[ast.AST]]:
    def group() -> dict[ast.AST, list[ast.AST]]:
        exits: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        for node in (*module.nodes(ast.Return), *module.nodes(ast.Yield), *module.nodes(ast.YieldFrom)):
            exits[module.scope(node).node].append(node)
        return exits

    return module.fact("exits", group)


def _is_static(function: Function) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "staticmethod" for node in function.decorator_list)


def _attribute_values(module: Module, node: ast.Attribute) -> Iterator[Origin]:
    owner = class_of_self(module, node.value)
    for ancestor in lineage(owner) if owner else ():
        if isinstance(ancestor, Definition):
            for store in _attribute_stores(ancestor.module).get((ancestor.node, node.attr), ()):
                yield from _assigned(ancestor.module, store)


def _attribute_stores(module: Module) -> dict[tuple[ast.AST, str], list[ast.Attribute]]:
    def group() -> dict[tuple[ast.AST, str], list[ast.Attribute]]:
        stores: dict[tuple[ast.AST, str], list[ast.Attribute]] = defaultdict(list)
        for node in module.nodes(ast.Attribute):
            if isinstance(node.ctx, ast.Store) and (owner := class_of_self(module, node.value)):
                stores[owner.node, node.attr].append(node)
        return stores

    return module.fact("attribute stores", group)


def _items(module: Module, container: ast.expr, key: object) -> Iterator[Origin]:
    held = origins(module, container)
    for origin in held:
        if isinstance(origin.node, ast.Dict):
            pairs = zip(origin.node.keys, origin.node.values, strict=True)
            yield from (Origin(origin.module, value) for name, value in pairs if name and literal(name) == key)
        elif isinstance(origin.node, ast.List | ast.Tuple) and isinstance(key, int):
            yield from (Origin(origin.module, item) for item in origin.node.elts[key:][:1])


def _passed_values(module: Module, parameter: ast.arg) -> Iterator[Origin]:
    function = module.enclosing(parameter, ast.FunctionDef)
    if not function or parameter not in function.args.args or class_of_self(module, parameter):
        return
    is_method = isinstance(module.parent(function), ast.ClassDef) and not _is_static(function)
    signature = signature_of(function.args, skip_self=is_method)
    for call in _callers(module).get(function, ()):
        try:
            value = signature.bind_call(call).get(parameter.arg) or signature.defaults.get(parameter.arg)
        except BindingError:
            continue
        if value:
            yield Origin(module, value)


def _callers(module: Module) -> dict[ast.AST, list[ast.Call]]:
    def group() -> dict[ast.AST, list[ast.Call]]:
        callers: dict[ast.AST, list[ast.Call]] = defaultdict(list)
        for call in module.nodes(ast.Call):
            called = called_definition(module, call)
            if called and isinstance(called.node, ast.ClassDef):
                called = find_method(called, "__init__")
            if called:
                callers[called.node].append(call)
        return callers

    return module.fact("callers", group)
