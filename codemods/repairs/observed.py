"""Faults that a real run showed and the analysis missed, traced back to the code that must change."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...analysis.dialects import fluid_api
from ...analysis.dialects.operators import operator_of
from ...analysis.flow.entries import trace_of
from ...analysis.flow.graph import Op
from ...analysis.program import names
from ...analysis.program.module import Module, per_module
from ...sources.source_map import SourceMap
from ..findings import Step, finding_at
from . import safety
from .faults import Action, Fault, FaultPlace, Repair, span_of, stem_for

_trace = per_module(trace_of)
_PROBLEMS = {
    "stop": "this tensor requires a gradient that `{}` cannot give it",
    "free": "this input is stopped, and the backward pass of `{}` needs its gradient",
    "stop-output": "this bool tensor requires a gradient, and `{}` has no backward kernel for bools",
}


@dataclass(frozen=True)
class ObservedFault:
    """An argument of an operator in the real graph. Lines count in the text that was run."""

    rule: str
    op: str
    argument: str
    item: int | None
    action: str
    """`stop`, `free` or `stop-output`."""
    line: int
    origin_line: int | None = None
    """Where this file made the tensor."""
    dtype: str = ""
    is_parameter_fed: bool = False


class _Candidate(NamedTuple):
    call: ast.AST
    argument: ast.AST


def observed_faults(module: Module, seen: ObservedFault, source_map: SourceMap | None = None) -> list[Fault]:
    """The faults in `module` that explain what was seen while it ran, with the repairs of `source_map` if any.

    The tensor's other uses are unknown here, so every repair works on a copy.
    """
    operator = operator_of(seen.op)
    lines = _lines_before_repair(source_map, seen.line)
    origin = _lines_before_repair(source_map, seen.origin_line) if seen.origin_line else range(0)
    ops = [op for op in _trace(module).ops if op.site.module is module]
    ops = [op for op in ops if op.name == operator and _overlaps(op.site.node, lines)]
    calls = [call for call in module.nodes(ast.Call) if _overlaps(call, lines)]
    places = {*_traced(module, ops, seen), *_named(module, calls, operator, seen)}
    places = places or _indirect(module, calls, operator, seen, origin)
    chain = (Step(path=module.path, line=origin[0], message="the tensor is made"),) if origin else ()
    faults = []
    for call, argument in sorted(places, key=lambda place: span_of(place.argument)):
        element = _element(argument, seen.item)
        repairs = _repairs(seen, call, ops, len(places))
        message = f"{_PROBLEMS[seen.action].format(operator)} (seen in the real graph)"
        finding = finding_at(module, element, seen.rule, message, fixable=bool(repairs), chain=chain)
        place = FaultPlace(module.path, span_of(call), span_of(element))
        is_list = seen.item is not None and element is argument and seen.action == "free"
        faults.append(Fault(finding, place, repairs, is_list=is_list, stem=stem_for(operator, seen.argument)))
    return faults


def _repairs(seen: ObservedFault, call: ast.AST, ops: list[Op], candidates: int) -> tuple[Repair, ...]:
    if seen.action == "free":
        return (safety.FREE_COPY,)
    if seen.action == "stop-output":
        return (safety.STOP_BOOL_RESULT,)
    if seen.rule in ("index-gradient", "label-gradient"):
        return (safety.STOP_COPY,)
    # Here a stop would cut a real gradient if the line also handles floats.
    if candidates > 1 or len({op.activation and op.activation.site for op in ops}) > 1:
        return ()
    if seen.rule != "expand-integer" or not seen.is_parameter_fed:
        return (safety.STOP_COPY,)
    has_plain_times = any(
        isinstance(part, ast.List | ast.Tuple) and all(isinstance(item, ast.Constant) for item in part.elts)
        for part in _arguments(call)[1:]
    )
    return (Repair(Action.VIA_FLOAT, seen.dtype),) if has_plain_times else ()


def _traced(module: Module, ops: list[Op], seen: ObservedFault) -> Iterator[_Candidate]:
    """Where the interpreter saw this operator, although it could not tell the tensor's flag."""
    for op in ops:
        for operand in op.given(seen.argument):
            if operand.site and operand.site.module is module and operand.item is None:
                yield _Candidate(op.site.node, operand.site.node)


def _named(module: Module, calls: list[ast.Call], operator: str, seen: ObservedFault) -> Iterator[_Candidate]:
    for call in calls:
        name = names.qualified_name(module, call.func) or ""
        is_the_operator = fluid_api.is_fluid(name) and name.rpartition(".")[2] in (operator, seen.op)
        if is_the_operator and (argument := _argument(call, name, seen.argument)):
            yield _Candidate(call, argument)


def _indirect(
    module: Module, calls: list[ast.Call], operator: str, seen: ObservedFault, origin: range
) -> set[_Candidate]:
    """The one call of a callback, a layer or another library that can be meant."""
    found: set[_Candidate] = set()
    made_there: set[_Candidate] = set()
    for call in calls:
        callee = names.resolve(module, call.func)
        if isinstance(callee, names.Definition) or str(callee).startswith(("fluid.", "paddle.", "builtins.", "numpy.")):
            continue
        for given in _arguments(call):
            bindings = module.scope(given).bindings.get(given.id, []) if isinstance(given, ast.Name) else []
            if any(_overlaps(module.statement(binding), origin) for binding in bindings if hasattr(binding, "ctx")):
                made_there.add(_Candidate(call, given))
        if argument := _argument(call, f"fluid.layers.{operator}", seen.argument):
            found.add(_Candidate(call, argument))
    if len(found) > 1 and operator.endswith("norm"):
        found = {place for place in found if _is_named_like_a_norm(module, place.call)}
    return next((places for places in (made_there, found) if len(places) == 1), set())


def _is_named_like_a_norm(module: Module, call: ast.AST) -> bool:
    callee = module.code(getattr(call, "func", call)).lower()
    return "norm" in callee or "bn" in callee


def _argument(call: ast.Call, function: str, parameter: str) -> ast.expr | None:
    signature = fluid_api.signature(function)
    if not signature:
        return None
    given = signature.bind_written(call)
    return given.get(parameter) or (given.get("x") if function.endswith(".sum") else None)


def _arguments(call: ast.AST) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)] if isinstance(call, ast.Call) else []


def _element(argument: ast.AST, item: int | None) -> ast.AST:
    elements = argument.elts if isinstance(argument, ast.List | ast.Tuple) else []
    is_spelled_out = not any(isinstance(element, ast.Starred) for element in elements)
    return elements[item] if item is not None and item < len(elements) and is_spelled_out else argument


def _overlaps(node: ast.AST, lines: range) -> bool:
    first, _, last, _ = span_of(node)
    return bool(lines) and first <= lines[-1] and lines[0] <= last


def _lines_before_repair(source_map: SourceMap | None, line: int) -> range:
    """The lines of the module that became this line, or that it was taken out of."""
    if source_map is None:
        return range(line, line + 1)
    stretch = source_map.stretch_at(line)
    return stretch.old_part(line) if stretch else range(0)
