"""How many more axes one tensor has than another that is worked out from the same source, whose rank may be unknown."""

import ast
from typing import NamedTuple

from ..program.calls import callee_of, fluid_arguments
from ..program.literals import literal
from ..program.module import Module
from ..program.reaching import reaching_bindings
from ..program.uses import may_run_again
from ..values import value_of
from ..values.expressions import reshaped_in_place
from ..values.fluid_results import layer_names

_KEEP_RANK = layer_names("sqrt rsqrt square exp log abs cast scale clip pow sigmoid tanh relu softmax")
_BROADCAST = layer_names("elementwise_add elementwise_sub elementwise_mul elementwise_div")
_REDUCTIONS = layer_names("reduce_sum reduce_mean reduce_max reduce_min")
_LONGEST_CHAIN = 12


class _Rank(NamedTuple):
    source: ast.AST
    """What bound the variable that it comes from."""
    lost_axes: int = 0


def axes_more(module: Module, first: ast.AST | None, second: ast.AST | None) -> int | None:
    """The rank of the first less that of the second; None if they are not seen to have one source."""
    one, other = _rank(module, first, _LONGEST_CHAIN), _rank(module, second, _LONGEST_CHAIN)
    return other.lost_axes - one.lost_axes if one and other and one.source == other.source else None


def _rank(module: Module, node: ast.AST | None, steps: int) -> _Rank | None:
    match node:
        case ast.Name(ctx=ast.Load()) if steps:
            return _of_variable(module, node, steps - 1)
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow(), right):
            return _of_pair(module, left, right, steps)
        case ast.Call():
            return _of_call(module, node, steps)
    return None


def _of_variable(module: Module, name: ast.Name, steps: int) -> _Rank | None:
    """Only a binding that runs once in its function stands for one tensor."""
    bindings, scope = reaching_bindings(module, name), module.scope(name)
    if len(bindings) != 1 or scope.owner(name.id) is not scope or (scope, name.id) in reshaped_in_place(module):
        return None
    [binding] = bindings
    assignment = module.parent(binding)
    made = _rank(module, assignment.value, steps) if isinstance(assignment, ast.Assign) else None
    return made or (None if may_run_again(module, binding) else _Rank(binding))


def _of_pair(module: Module, left: ast.expr, right: ast.expr, steps: int) -> _Rank | None:
    ranks = [_rank(module, each, steps) for each in (left, right) if not value_of(module, each).reliable.is_number]
    known = list(filter(None, ranks))
    is_one_source = len(known) == len(ranks) and len({each.source for each in known}) == 1
    return min(known, key=lambda each: each.lost_axes) if is_one_source else None


def _of_call(module: Module, call: ast.Call, steps: int) -> _Rank | None:
    callee, arguments = callee_of(module, call), fluid_arguments(module, call)
    if callee in _BROADCAST and {"x", "y"} <= arguments.keys():
        return _of_pair(module, arguments["x"], arguments["y"], steps)
    operand = arguments.get("x", arguments.get("input")) if callee in _KEEP_RANK | _REDUCTIONS else None
    if not (rank := _rank(module, operand, steps)):
        return None
    keeps_axes = literal(arguments["keep_dim"]) if "keep_dim" in arguments else False
    if callee in _KEEP_RANK or keeps_axes is True:
        return rank
    # The last axis may be the only one, and fluid kept that.
    axis = literal(arguments["dim"]) if "dim" in arguments else None
    has_other_axis = keeps_axes is False and isinstance(axis, int) and axis > 0
    return rank._replace(lost_axes=rank.lost_axes + 1) if has_other_axis else None
