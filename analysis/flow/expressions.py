"""Evaluating expressions."""

import ast
from collections.abc import Callable
from typing import Any

from . import (
    arithmetic,
    building,
    calls,
    containers,
    long_collections,
    lookups,
    objects,
    registries,
    relevance,
    scalars,
    statements,
)
from .graph import Location, Tensor
from .state import Interpretation
from .values import (
    CONSTANTS,
    MISSING,
    AbstractValue,
    Choice,
    Class,
    EvaluatedCall,
    Frame,
    Function,
    Instance,
    Items,
    Library,
    ModuleMembers,
    Passed,
    Super,
    Table,
    Unknown,
    plain,
)

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_COLLECTIONS = (Items, Table, Choice)
_WATCHED = (Tensor, Instance, Unknown, Choice)
_LONGEST_LITERAL = 64
"""A longer list or dict of constants is data, whose items would be searched for tensors at each use."""


def evaluate(run: Interpretation, frame: Frame, node: ast.expr, *, is_indexed: bool = False) -> AbstractValue:
    if type(node) is ast.Constant:
        return node.value if isinstance(node.value, CONSTANTS) else plain()
    if type(node) is ast.Name:
        value = objects.read(run, frame, node.id)
    elif (evaluator := _EVALUATORS.get(type(node))) and run.descend():
        value = evaluator(run, frame, node)
        run.depth -= 1
    else:
        return Unknown()
    if type(value) is Table and value.home:
        registries.fill(run, value)
    if type(value) in _COLLECTIONS and not is_indexed:
        long_collections.charge(run, value)
    _show(run, frame, node, value)
    return value


def _show(run: Interpretation, frame: Frame, node: ast.expr, value: AbstractValue) -> None:
    if run.evaluated is not None and type(value) in _WATCHED:
        run.evaluated.append((Location(frame.module, node), value))


def closure(run: Interpretation, frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
    function = Function(node, frame)
    if frame.parent or isinstance(node, ast.Lambda):
        defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
        function.defaults = {default: evaluate(run, frame, default) for default in defaults}
        if frame.module is run.trace.module:
            run.closures.append(function)
    return function


def subscript(run: Interpretation, owner: AbstractValue, key: AbstractValue, site: Location) -> AbstractValue:
    if isinstance(owner, Items | Table):
        return containers.item_of(run, owner, key)
    if isinstance(owner, Choice):
        return run.each(owner, lambda option: subscript(run, option, key, site))
    if isinstance(owner, ModuleMembers):
        return lookups.look_up(run, owner.owner, key, site)
    if owner == Library("sys.modules"):
        return site.module.path if _is_own_name(site) else lookups.import_module(run, key, site)
    if isinstance(owner, Instance):
        if method := objects.own_method(run, owner, "__getitem__", site):
            return calls.call_value(run, method, EvaluatedCall(site, [Passed(key)]))
        if isinstance(key, str):
            return owner.attributes.setdefault(key, Unknown())
        return containers.item_of(run, owner.children, key)
    is_slicing = isinstance(key, slice | Items)
    if building.is_tensor(owner) or (is_slicing and building.may_be_tensor(owner)):
        written = getattr(site.node, "value", site.node)
        return building.apply_if_tensor(run, "slice", site, {"input": Passed(owner, Location(site.module, written))})
    if isinstance(owner, Unknown):
        return owner.item() if is_slicing else run.narrow(owner.part(key))
    return plain() if isinstance(owner, CONSTANTS) else Unknown()


def _is_own_name(site: Location) -> bool:
    return isinstance(site.node, ast.Subscript) and getattr(site.node.slice, "id", "") == "__name__"


def _attribute(run: Interpretation, frame: Frame, node: ast.Attribute) -> AbstractValue:
    owner = evaluate(run, frame, node.value)
    if type(owner) is Library and node.attr != "__dict__":
        return objects.library_member(owner.name, node.attr)
    return objects.attribute(run, owner, node.attr, Location(frame.module, node))


def _subscript(run: Interpretation, frame: Frame, node: ast.Subscript) -> AbstractValue:
    owner = evaluate(run, frame, node.value, is_indexed=True)
    return subscript(run, owner, evaluate(run, frame, node.slice), Location(frame.module, node))


def _slice(run: Interpretation, frame: Frame, node: ast.Slice) -> AbstractValue:
    return slice(*(bound and evaluate(run, frame, bound) for bound in (node.lower, node.upper, node.step)))


def _call(run: Interpretation, frame: Frame, node: ast.Call) -> AbstractValue:
    function = node.func
    if not isinstance(function, ast.Attribute):
        callee = evaluate(run, frame, function)
        call = _arguments(run, frame, node)
        is_super = type(callee) is Library and callee.name == "builtins.super"
        return _super(frame, call) if is_super else calls.call_value(run, callee, call)
    receiver = evaluate(run, frame, function.value)
    call = _arguments(run, frame, node)
    if type(receiver) is Library:
        return calls.call_value(run, objects.library_member(receiver.name, function.attr), call)

    def call_on(owner: AbstractValue) -> AbstractValue:
        if isinstance(owner, Unknown) and not isinstance(owner.parts.get(function.attr), Function | Instance | Library):
            return calls.call_method(run, owner, function.attr, call)
        return calls.call_value(
            run, objects.attribute(run, owner, function.attr, Location(frame.module, function)), call
        )

    if isinstance(receiver, Unknown) and receiver.candidates:
        receiver = lookups.receivers(run, receiver, call)
    return run.each(receiver, call_on) if isinstance(receiver, Choice) else call_on(receiver)


def _arguments(run: Interpretation, frame: Frame, node: ast.Call) -> EvaluatedCall:
    module = frame.module
    call = EvaluatedCall(Location(module, node), [])
    for written in node.args:
        if isinstance(written, ast.Starred):
            spread = evaluate(run, frame, written.value)
            items = containers.elements(run, spread)
            sites = items.sites or [None] * len(items.values)
            if isinstance(spread, Items | Choice | Instance):
                call.positional += [
                    Passed(value, site, is_relayed=True) for value, site in zip(items.values, sites, strict=True)
                ]
            call.is_exact &= items.is_exact
        else:
            call.positional.append(Passed(evaluate(run, frame, written), Location(module, written)))
    for keyword in node.keywords:
        value = evaluate(run, frame, keyword.value)
        if keyword.arg:
            call.keywords[keyword.arg] = Passed(value, Location(module, keyword.value))
        elif isinstance(value, Table):
            named = ((key, item) for key, item in value.entries.items() if isinstance(key, str))
            call.keywords.update((key, Passed(item, value.sites.get(key), is_relayed=True)) for key, item in named)
            call.is_exact &= value.is_exact
        else:
            run.escape([value])
            call.is_exact = False
    return call


def _super(frame: Frame, call: EvaluatedCall) -> AbstractValue:
    holder: Frame | None = frame
    while holder and not (holder.function and holder.function.owner):
        holder = holder.parent
    if not (holder and holder.function):
        return Unknown()
    after = call.get(0, default=holder.function.owner)
    receiver = holder.function.receiver
    if receiver is MISSING:
        receiver = next(iter(holder.variables.values()), None)
    return Super(receiver, after) if isinstance(after, Class) else Unknown()


def _sequence(run: Interpretation, frame: Frame, node: ast.List | ast.Tuple | ast.Set) -> AbstractValue:
    if len(node.elts) > _LONGEST_LITERAL and relevance.is_literal(frame.module, node):
        return Items([plain(), plain()], is_exact=False)
    if not any(isinstance(item, ast.Starred) for item in node.elts):
        values = [evaluate(run, frame, item) for item in node.elts]
        return Items(values, sites=[Location(frame.module, item) for item in node.elts])
    parts = [
        evaluate(run, frame, item.value) if isinstance(item, ast.Starred) else Items([evaluate(run, frame, item)])
        for item in node.elts
    ]
    return containers.concatenated(run, *parts)


def _dict(run: Interpretation, frame: Frame, node: ast.Dict) -> AbstractValue:
    if len(node.keys) > _LONGEST_LITERAL and relevance.is_literal(frame.module, node):
        return Table({plain(): plain()}, is_exact=False)
    table = Table()
    for written_key, written in zip(node.keys, node.values, strict=True):
        if written_key is None:
            containers.merge(
                run, table, EvaluatedCall(Location(frame.module, node), [Passed(evaluate(run, frame, written))])
            )
            continue
        key = containers.key_of(evaluate(run, frame, written_key))
        table.entries[key], table.sites[key] = evaluate(run, frame, written), Location(frame.module, written)
        table.is_exact &= isinstance(key, (*CONSTANTS, tuple))
    return table


def _comprehension(run: Interpretation, outer: Frame, node: _Comprehension) -> AbstractValue:
    frame = Frame(outer.module, outer.module.index.opened_by[node], outer, run.journal)
    result = Items([])

    def generate(level: int) -> statements.Exit:
        if level == len(node.generators):
            parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
            values = [evaluate(run, frame, part) for part in parts]
            result.values.append(Items(values) if isinstance(node, ast.DictComp) else values[0])
            return statements.Exit.NEXT
        clause = node.generators[level]

        def body() -> statements.Exit:
            truths = [run.decide(evaluate(run, frame, test)) for test in clause.ifs]
            result.is_exact &= all(isinstance(truth, bool) for truth in truths)
            return generate(level + 1) if all(truths) else statements.Exit.NEXT

        items = containers.elements(run, evaluate(run, frame if level else outer, clause.iter))
        result.is_exact &= items.is_exact and run.steps_left > 0
        if run.descend():
            statements.repeat(run, frame, clause.target, items, body)
            run.depth -= 1
        return statements.Exit.NEXT

    generate(0)
    if isinstance(node, ast.DictComp):
        return containers.merge(run, Table(), EvaluatedCall(Location(outer.module, node), [Passed(result)]))
    return result


def _conditional(run: Interpretation, frame: Frame, node: ast.IfExp) -> AbstractValue:
    truth = run.decide(evaluate(run, frame, node.test))
    if isinstance(truth, bool):
        return evaluate(run, frame, node.body if truth else node.orelse)
    sides = run.either(truth, lambda: evaluate(run, frame, node.body), lambda: evaluate(run, frame, node.orelse))
    return run.choose(truth, *sides)


def _boolean(run: Interpretation, frame: Frame, node: ast.BoolOp) -> AbstractValue:
    ends_on = isinstance(node.op, ast.Or)
    undecided: list[AbstractValue] = []
    for operand in node.values:
        value = evaluate(run, frame, operand)
        truth = run.decide(value)
        if truth is ends_on or operand is node.values[-1]:
            break
        if not isinstance(truth, bool):
            undecided.append(value)
    if not undecided or (truth is ends_on and isinstance(value, bool)):
        return value
    return run.any_of([*undecided, value])


def _text(run: Interpretation, frame: Frame, node: ast.JoinedStr) -> AbstractValue:
    pieces = []
    for part in node.values:
        value = evaluate(run, frame, part.value if isinstance(part, ast.FormattedValue) else part)
        pieces.append(value if isinstance(value, str | int) and not getattr(part, "format_spec", None) else MISSING)
    return plain() if MISSING in pieces else "".join(map(str, pieces))[: scalars.LONGEST_TEXT]


def _named(run: Interpretation, frame: Frame, node: ast.NamedExpr) -> AbstractValue:
    value = evaluate(run, frame, node.value)
    objects.write(run, frame, node.target.id, value)
    return value


def _yield(run: Interpretation, frame: Frame, node: ast.Yield | ast.YieldFrom) -> AbstractValue:
    value = evaluate(run, frame, node.value) if node.value else None
    frame.yields = frame.yields or []
    frame.yields += containers.elements(run, value).values if isinstance(node, ast.YieldFrom) else [value]
    return Unknown()


def _binary(run: Interpretation, frame: Frame, node: ast.BinOp) -> AbstractValue:
    chain = [node]  # A long sum nests to the left; a loop takes it whatever its length.
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    value = evaluate(run, frame, chain[-1].left)
    for step in reversed(chain):
        left = Passed(value, Location(frame.module, step.left))
        right = Passed(evaluate(run, frame, step.right), Location(frame.module, step.right))
        value = arithmetic.binary(run, step.op, left, right, Location(frame.module, step))
        _show(run, frame, step, value)
    return value


def _unary(run: Interpretation, frame: Frame, node: ast.UnaryOp) -> AbstractValue:
    operand = Passed(evaluate(run, frame, node.operand), Location(frame.module, node.operand))
    return arithmetic.unary(run, node.op, operand, Location(frame.module, node))


def _compare(run: Interpretation, frame: Frame, node: ast.Compare) -> AbstractValue:
    sides = [
        Passed(evaluate(run, frame, side), Location(frame.module, side)) for side in (node.left, *node.comparators)
    ]
    if len(sides) > 2:
        return plain()
    return arithmetic.compare(run, node.ops[0], sides[0], sides[1], Location(frame.module, node))


_EVALUATORS: dict[type, Callable[[Interpretation, Frame, Any], AbstractValue]] = {
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: _call,
    ast.Dict: _dict,
    ast.IfExp: _conditional,
    ast.BoolOp: _boolean,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.JoinedStr: _text,
    ast.NamedExpr: _named,
    ast.Lambda: closure,
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
}
