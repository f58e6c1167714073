"""Executing statements."""

import ast
from collections.abc import Callable
from enum import IntEnum, auto
from functools import partial
from typing import Any

from . import (
    arithmetic,
    calls,
    containers,
    expressions,
    objects,
    paddle_calls,
    programs,
    registries,
    relevance,
    sublayers,
)
from .graph import ControlBlock, Location
from .state import Interpretation
from .values import (
    AbstractValue,
    BlockOpener,
    Choice,
    EvaluatedCall,
    Frame,
    Instance,
    Items,
    Library,
    Passed,
    Table,
    Unknown,
    plain,
)


class Exit(IntEnum):
    """How a block ends. Where two branches end differently, the smaller one decides what runs next."""

    NEXT = auto()
    CONTINUE = auto()
    BREAK = auto()
    RETURN = auto()
    RAISE = auto()


def execute(run: Interpretation, frame: Frame, block: list[ast.stmt]) -> Exit:
    if not run.descend():
        return Exit.NEXT
    outcome = Exit.NEXT
    for statement in block:
        run.steps_left -= 1
        if executor := _EXECUTORS.get(type(statement)):
            outcome = executor(run, frame, statement) or Exit.NEXT
            if outcome is not Exit.NEXT:
                break
    run.depth -= 1
    return outcome


def assign(run: Interpretation, frame: Frame, target: ast.expr, value: AbstractValue) -> None:
    if isinstance(target, ast.Name):
        objects.write(run, frame, target.id, value)
    elif isinstance(target, ast.Attribute):
        owner = expressions.evaluate(run, frame, target.value)
        objects.set_attribute(run, owner, target.attr, value, Location(frame.module, target))
    elif isinstance(target, ast.Subscript):
        owner = expressions.evaluate(run, frame, target.value, is_indexed=True)
        _set_item(run, owner, expressions.evaluate(run, frame, target.slice), value, Location(frame.module, target))
    elif isinstance(target, ast.Tuple | ast.List):
        for part, item in zip(target.elts, _spread(run, target.elts, value), strict=True):
            assign(run, frame, part.value if isinstance(part, ast.Starred) else part, item)


def repeat(run: Interpretation, frame: Frame, target: ast.expr | None, items: Items, body: Callable[[], Exit]) -> Exit:
    """Run a loop's body for each item. A loop of unknown length is taken to run, as loops that build models do."""
    guard, outcome = run.guard, Exit.NEXT
    values = list(items.values)
    is_sampled = not items.is_exact or run.steps_left <= 0
    run.sampling += is_sampled
    for index, value in enumerate(values):
        backwards, ops = len(run.trace.backwards), len(run.trace.ops)
        run.steps_left -= 1
        if target:
            assign(run, frame, target, value)
        outcome = body()
        run.guard = guard
        has_trained = len(run.trace.backwards) > backwards and isinstance(value, Unknown)
        is_idle = len(run.trace.ops) == ops and all(map(relevance.is_data, values[index : index + 2]))
        # The second of two samples shows nothing new after a whole training step, or after a round without tensors.
        has_seen_enough = is_sampled and len(values) <= 2 and (has_trained or is_idle)
        if outcome > Exit.CONTINUE or has_seen_enough:
            break
        if run.steps_left <= 0:
            if target and index + 1 < len(values):
                run.trace.skipped.add(Location(frame.module, frame.module.statement(target)))
            run.escape(values[index + 1 :], blur=True)
            break
    run.sampling -= is_sampled
    return outcome


def _spread(run: Interpretation, targets: list[ast.expr], value: AbstractValue) -> list[AbstractValue]:
    star = next((index for index, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if star is None:
        return containers.unpacked(run, value, len(targets))
    items = containers.elements(run, value)
    end = len(items.values) - (len(targets) - star - 1)
    if items.is_exact and end >= star:
        return [*items.values[:star], Items(items.values[star:end]), *items.values[end:]]
    run.escape([items], blur=True)
    return [Unknown() for _ in targets]


def _set_item(
    run: Interpretation, owner: AbstractValue, key: AbstractValue, value: AbstractValue, site: Location
) -> None:
    if isinstance(owner, Choice):
        run.each(owner, lambda option: _set_item(run, option, key, value, site))
    elif isinstance(owner, Items | Table):
        containers.set_item(run, owner, key, value)
    elif method := objects.own_method(run, owner, "__setitem__", site):
        calls.call_value(run, method, EvaluatedCall(site, [Passed(key), Passed(value)]))
    else:
        run.escape([owner, value])
        sublayers.lose_sight_of([value])
        if isinstance(owner, Unknown | Instance):
            run.store(owner.parts if isinstance(owner, Unknown) else owner.attributes, containers.key_of(key), value)


def _expression(run: Interpretation, frame: Frame, node: ast.Expr) -> None:
    expressions.evaluate(run, frame, node.value)


def _assign(run: Interpretation, frame: Frame, node: ast.Assign | ast.AnnAssign) -> None:
    if node.value:
        value = expressions.evaluate(run, frame, node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(run, frame, target, value)


def _augment(run: Interpretation, frame: Frame, node: ast.AugAssign) -> None:
    old, change = (expressions.evaluate(run, frame, side) for side in (node.target, node.value))
    site = Location(frame.module, node)
    if isinstance(old, Items) and isinstance(node.op, ast.Add):
        containers.call_list_method(run, old, "extend", EvaluatedCall(site, [Passed(change)]))
        return
    value = arithmetic.binary(run, node.op, Passed(old), Passed(change, Location(frame.module, node.value)), site)
    # A counter's value after a few rounds says nothing of its value after all of them.
    is_counter = run.sampling and isinstance(value, int | float)
    assign(run, frame, node.target, plain() if is_counter else value)


def _delete(run: Interpretation, frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            owner = expressions.evaluate(run, frame, target.value)
            containers.delete_item(run, owner, expressions.evaluate(run, frame, target.slice))


def _return(run: Interpretation, frame: Frame, node: ast.Return) -> Exit:
    value = expressions.evaluate(run, frame, node.value) if node.value else None
    frame.returns.append((run.guard, value))
    return Exit.RETURN


def _if(run: Interpretation, frame: Frame, node: ast.If) -> Exit:
    truth = run.decide(expressions.evaluate(run, frame, node.test))
    if isinstance(truth, bool):
        return execute(run, frame, node.body if truth else node.orelse)
    first, second = run.either(truth, lambda: execute(run, frame, node.body), lambda: execute(run, frame, node.orelse))
    if (first is Exit.NEXT) != (second is Exit.NEXT):
        run.assume(truth if first is Exit.NEXT else -truth)
    return min(first, second)


def _match(run: Interpretation, frame: Frame, node: ast.Match) -> None:
    run.escape([expressions.evaluate(run, frame, node.subject)])
    for case in node.cases:
        run.either(run.tick(), partial(execute, run, frame, case.body), lambda: Exit.NEXT)


def _loop(run: Interpretation, frame: Frame, node: ast.For | ast.While) -> Exit:
    def body() -> Exit:
        if isinstance(node, ast.While) and run.decide(expressions.evaluate(run, frame, node.test)) is False:
            return Exit.BREAK
        return execute(run, frame, node.body)

    if isinstance(node, ast.While):
        outcome = repeat(run, frame, None, Items([Unknown(), Unknown()], is_exact=False), body)
    else:
        items = containers.elements(run, expressions.evaluate(run, frame, node.iter))
        outcome = repeat(run, frame, node.target, items, body)
    if outcome <= Exit.CONTINUE:
        return execute(run, frame, node.orelse)
    return Exit.NEXT if outcome is Exit.BREAK else outcome


def _with(run: Interpretation, frame: Frame, node: ast.With) -> Exit:
    mode, untraced, is_guard = (run.mode, run.is_mode_known), run.untraced, False
    block, startup = run.block, run.startup
    for item in node.items:
        manager = expressions.evaluate(run, frame, item.context_expr)
        name = _library_name(manager)
        if name in paddle_calls.GUARDS:
            run.mode, run.is_mode_known, is_guard = "dygraph", True, True
            run.store(run.switches, "eval", None)
        run.untraced += name in paddle_calls.NO_GRAD
        if isinstance(manager, BlockOpener):
            run.block = ControlBlock(manager.kind, manager.site, run.block)
        programs.enter(run, manager)
        if item.optional_vars:
            assign(run, frame, item.optional_vars, manager if name == "fluid.layers.Switch" else Unknown())
    outcome = execute(run, frame, node.body)
    run.untraced, run.block, run.startup = untraced, block, startup
    if is_guard:
        run.mode, run.is_mode_known = mode
    return outcome


def _library_name(value: AbstractValue) -> str:
    """The name of a library's function, or of the class or function that made one of its objects."""
    if isinstance(value, Instance):
        return value.base
    return value.name if isinstance(value, Library) else ""


def _try(run: Interpretation, frame: Frame, node: ast.Try) -> Exit:
    run.trace.skipped.update(Location(frame.module, handler) for handler in node.handlers)
    outcome = execute(run, frame, node.body)
    if outcome is Exit.NEXT:
        outcome = execute(run, frame, node.orelse)
    elif outcome is Exit.RAISE and node.handlers:
        outcome = execute(run, frame, node.handlers[0].body)
    return max(outcome, execute(run, frame, node.finalbody))


def _define_function(run: Interpretation, frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = expressions.closure(run, frame, node)
    registries.decorate(run, frame, node, function)
    objects.write(run, frame, node.name, function)


def _define_class(run: Interpretation, frame: Frame, node: ast.ClassDef) -> None:
    cls = objects.class_of(run, node, frame)
    registries.decorate(run, frame, node, cls)
    objects.write(run, frame, node.name, cls)


_EXECUTORS: dict[type, Callable[[Interpretation, Frame, Any], Exit | None]] = {
    ast.Expr: _expression,
    ast.AugAssign: _augment,
    ast.Delete: _delete,
    ast.Return: _return,
    ast.If: _if,
    ast.Match: _match,
    ast.With: _with,
    ast.Try: _try,
    ast.ClassDef: _define_class,
    ast.Break: lambda run, frame, node: Exit.BREAK,
    ast.Continue: lambda run, frame, node: Exit.CONTINUE,
    ast.Raise: lambda run, frame, node: Exit.RAISE,
    **dict.fromkeys((ast.Assign, ast.AnnAssign), _assign),
    **dict.fromkeys((ast.For, ast.While), _loop),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _define_function),
}
