"""Where a value comes from: the expressions that may have produced it."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from ..program.calls import called_definition, called_function, callee_of, class_of_self, unpacks
from ..program.functions import call_signature, exits_of, may_fall_through, returns_of
from ..program.literals import UNKNOWN, literal, written_items
from ..program.module import Module, per_module
from ..program.names import Definition, Variable, assigned_value, lineage, resolve
from ..program.reaching import MOST_BINDINGS, reaching_bindings
from ..program.scopes import is_static_method


class Origin(NamedTuple):
    """An expression; or, where the trail ends, whatever bound the name, such as a parameter."""

    module: Module
    node: ast.AST

    @property
    def callee(self) -> str:
        return callee_of(self.module, self.node)


def origins(module: Module, node: ast.AST, *, follows_callers: bool = False) -> list[Origin]:
    """Follow names, conditional expressions and the returns of the project's functions.

    The list is complete: the value is one of them. With `follows_callers`, also follow `self.` attributes, and
    parameters to the calls in the same file, which unseen code may set otherwise.
    """
    found: list[Origin] = []
    seen, pending = set(), [Origin(module, node)]
    while pending:
        origin = pending.pop()
        if origin not in seen:
            seen.add(origin)
            steps = step_back(*origin) or (_step_outwards(origin) if follows_callers else ())
            earlier = list(islice(steps, MOST_BINDINGS)) if len(seen) < MOST_BINDINGS else []
            if 0 < len(earlier) < MOST_BINDINGS:
                pending += reversed(earlier)
            else:
                found.append(origin)
    return found or [Origin(module, node)]


def constant(module: Module, node: ast.AST) -> Any:
    """The one value that the expression always has, or UNKNOWN. A list that has a name may change, so it is unknown."""
    if isinstance(node, ast.Constant):
        return literal(node)
    found = [origin.node for origin in origins(module, node)]
    if isinstance(found[0], ast.List | ast.Dict) and found[0] is not node:
        return UNKNOWN
    first, *others = map(literal, found)
    return first if all(other == first and type(other) is type(first) for other in others) else UNKNOWN


def step_back(module: Module, node: ast.AST) -> list[Origin]:
    """All that the value may have been one step earlier; nothing where the trail ends.

    A list of `MOST_BINDINGS` or more may be cut short.
    """
    steps = _steps(module)
    if node not in steps:
        steps[node] = _step_back(module, node)
    return steps[node]


@per_module
def _steps(module: Module) -> dict[ast.AST, list[Origin]]:
    """Filled in as they are asked for. Every file that calls into this one retraces them."""
    return {}


def _step_back(module: Module, node: ast.AST) -> list[Origin]:
    if isinstance(node, ast.Name) and not _is_read(module, node):
        return _assigned(module, node)
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(symbol := resolve(module, node), Variable):
        is_local = isinstance(node, ast.Name) and symbol.module is module and symbol.name == node.id
        bindings = reaching_bindings(module, node) if is_local and isinstance(node, ast.Name) else symbol.bindings
        return [_past_assignment(symbol.module, binding) for binding in bindings[:MOST_BINDINGS]]
    if isinstance(node, ast.IfExp):
        return [Origin(module, node.body), Origin(module, node.orelse)]
    if isinstance(node, ast.BoolOp):
        return [Origin(module, value) for value in node.values]
    if isinstance(node, ast.NamedExpr):
        return [Origin(module, node.value)]
    if isinstance(node, ast.Call):
        return _returned(module, node)
    return []


def containers_of(module: Module, node: ast.AST) -> list[Origin]:
    """What the value may be one item of: by a single subscript, or as a loop's variable."""
    found = []
    for home, made in origins(module, node):
        if isinstance(made, ast.Subscript) and not isinstance(made.slice, ast.Tuple | ast.Slice):
            found.append(Origin(home, made.value))
        elif isinstance(made, ast.Name) and (items := _looped_over(home, made)):
            found.append(Origin(home, items))
    return found


def _looped_over(module: Module, target: ast.expr) -> ast.expr | None:
    """What a target takes its values from, also through `zip` and `enumerate`."""
    parent = module.parent(target)
    if isinstance(parent, ast.For | ast.comprehension):
        return parent.iter if target is parent.target else None
    if not isinstance(parent, ast.Tuple | ast.List) or not isinstance(call := _looped_over(module, parent), ast.Call):
        return None
    sources: dict[str, list[ast.expr | None]] = {
        "builtins.zip": [*call.args],
        "builtins.enumerate": [None, *call.args[:1]],
    }
    columns = sources.get(callee_of(module, call), [])
    return columns[parent.elts.index(target)] if len(columns) == len(parent.elts) and not unpacks(call) else None


def stored_by(module: Module, target: ast.AST) -> Origin:
    """What a target is given. That of `x += 1` stands for the old `x`, so the statement stands for the new."""
    parent = module.parent(target)
    return Origin(module, parent if isinstance(parent, ast.AugAssign) else target)


def attribute_stores(owner: Definition, name: str) -> Iterator[Origin]:
    """The targets by which a class and its ancestors set an attribute: on `self`, or in their bodies."""
    for ancestor in lineage(owner):
        if isinstance(ancestor, Definition):
            module = ancestor.module
            in_body = module.index.opened_by[ancestor.node].bindings.get(name, ())
            yield from (Origin(module, target) for target in in_body if isinstance(target, ast.Name))
            yield from (stored_by(module, target) for target in _self_stores(module).get((ancestor.node, name), ()))


def function_of(module: Module, parameter: ast.arg) -> ast.FunctionDef | None:
    """The function that a parameter belongs to, unless it is `self`, `*args` or `**kwargs`."""
    function = module.parent(module.parent(parameter) or parameter)
    if isinstance(function, ast.FunctionDef) and parameter.arg in call_signature(module, function).parameters:
        return function
    return None


def passed_by(call: Origin, function: Definition, parameter: str) -> Origin | None:
    """What a call gives for a parameter, or else its default. None if the call unpacks what may be the argument."""
    assert isinstance(call.node, ast.Call) and isinstance(function.node, ast.FunctionDef)
    signature = call_signature(function.module, function.node)
    if value := signature.bind_written(call.node).get(parameter):
        return Origin(call.module, value)
    default = signature.defaults.get(parameter)
    return Origin(function.module, default) if default and not unpacks(call.node) else None


def _past_assignment(module: Module, binding: ast.AST) -> Origin:
    value = assigned_value(module, binding)
    return Origin(module, value) if value else stored_by(module, binding)


def _is_read(module: Module, name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Load) or isinstance(module.parent(name), ast.AugAssign)


def _step_outwards(origin: Origin) -> Iterable[Origin]:
    module, node = origin
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return _assigned(module, node)
    if isinstance(node, ast.Attribute) and (owner := class_of_self(module, node.value)):
        return attribute_stores(owner, node.attr)
    if isinstance(node, ast.arg) and (function := function_of(module, node)):
        calls = (Origin(module, call) for call in _direct_calls(module).get(function, ()))
        return filter(None, (passed_by(call, Definition(module, function), node.arg) for call in calls))
    return ()


def _assigned(module: Module, target: ast.expr) -> list[Origin]:
    if value := assigned_value(module, target):
        return [Origin(module, value)]
    targets = module.parent(target)
    places = written_items(targets)
    packed = assigned_value(module, targets) if targets and places else None
    if not places or not isinstance(packed, ast.Call):
        return []
    items = []
    for origin in _returned(module, packed)[:MOST_BINDINGS]:
        results = written_items(origin.node)
        if results is None or len(results) != len(places):
            return []
        items.append(Origin(origin.module, results[places.index(target)]))
    return items


def _returned(module: Module, call: ast.Call) -> list[Origin]:
    called = called_definition(module, call)
    if not called or not isinstance(called.node, ast.FunctionDef):
        return []
    is_decorated = called.node.decorator_list and not is_static_method(called.node)
    return [] if is_decorated else results_of(called.module, called.node)


@per_module
def results_of(module: Module, function: ast.FunctionDef) -> list[Origin]:
    """What a function returns; nothing for a generator. A bare `return`, and the function itself, stand for None."""
    returns = returns_of(module, function)
    if not returns or len(returns) < len(exits_of(module, function)):
        return []
    results = [Origin(module, node.value or node) for node in returns]
    return [*results, Origin(module, function)] if may_fall_through(function.body) else results


@per_module
def _self_stores(module: Module) -> dict[tuple[ast.AST, str], list[ast.Attribute]]:
    """Each `self.name = ...`, by class and name."""
    stores: dict[tuple[ast.AST, str], list[ast.Attribute]] = defaultdict(list)
    for node in module.nodes(ast.Attribute):
        if isinstance(node.ctx, ast.Store) and (owner := class_of_self(module, node.value)):
            stores[owner.node, node.attr].append(node)
    return stores


@per_module
def _direct_calls(module: Module) -> dict[ast.AST, list[ast.Call]]:
    """The calls that name a function of the project, by that function."""
    calls: dict[ast.AST, list[ast.Call]] = defaultdict(list)
    for call in module.nodes(ast.Call):
        if called := called_function(module, call):
            calls[called.node].append(call)
    return calls
