"""What the interpreter in `flow/` sees an expression give. It runs only on demand, and once for each file."""

import ast
from collections import defaultdict
from collections.abc import Callable, Set
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...sources.paths import absolute
from ..dialects import operators
from ..dialects.successors import PREDECESSORS
from ..flow.entries import watch
from ..flow.graph import Location, Tensor
from ..flow.values import AbstractValue, Instance, Unknown, options_of
from ..program.calls import callee_of
from ..program.module import Module, per_module
from ..program.names import Definition
from ..program.scopes import end_position, position
from .facts import ANYTHING, TENSOR, Facts, evidence
from .objects import instance_of, made_by_outside
from .origins import Origin

_Span = tuple[tuple[int, int], tuple[int, int]]
_Address = tuple[Path, _Span]
"""Unlike a node, it stays the same when its file is parsed again."""


class _Seen(NamedTuple):
    """A tensor, an object, or with no field set, something unknown."""

    maker: _Address | str | None = None
    """The operator's call, the project's class, or the name of an outside one."""
    is_tensor: bool = False
    dtype: str | None = None
    output: int = 0


_UNSEEN = _Seen()


def interpret(
    module: Module, node: ast.AST, programs: Set[Module], facts_at: Callable[[Origin], Facts]
) -> Facts | None:
    """From a run of the node's own file, and of these others. None if no run reaches the node.

    `facts_at` tells the shape of an operator's result, which the interpreter does not follow.
    """
    address = _address(module, node)
    own = _summary(module).get(address, ())
    others = [seen for other in sorted(programs - {module}, key=_path_of) for seen in _summary(other).get(address, ())]
    # A file's own run calls its public functions with unknown arguments.
    found = dict.fromkeys([*others, *(seen for seen in own if seen != _UNSEEN or not others)])
    return evidence([_facts(module, seen, facts_at) for seen in found]) if found else None


def _facts(module: Module, seen: _Seen, facts_at: Callable[[Origin], Facts]) -> Facts:
    if isinstance(seen.maker, str):
        return made_by_outside(PREDECESSORS.get(seen.maker, seen.maker))
    home = module.project.imported(seen.maker[0]) if seen.maker else None
    maker = _makers(home).get(seen.maker[1]) if home and seen.maker else None
    if not home or not maker:
        return TENSOR.typed(seen.dtype) if seen.is_tensor else ANYTHING
    if isinstance(maker, ast.ClassDef):
        return instance_of(Definition(home, maker))
    made = facts_at(Origin(home, maker))
    made = made.items[seen.output % len(made.items)] if made.items else made
    if made.is_tensor is False or (not made.is_tensor and callee_of(home, maker).startswith("fluid.layers.")):
        return ANYTHING  # The interpreter takes several results for one.
    made = made if made.is_tensor else TENSOR._replace(may_be_modern=made.may_be_modern)
    return made if made.family else made.typed(seen.dtype)


def _summary(module: Module) -> dict[_Address, tuple[_Seen, ...]]:
    return module.project.fact((_summary, absolute(module.path)), partial(_summarize, module))


def _summarize(module: Module) -> dict[_Address, tuple[_Seen, ...]]:
    by_place: dict[Location, dict[_Seen, None]] = defaultdict(dict)
    for place, value in watch(module):
        for _, option in options_of(value):
            if seen := _seen(option):
                by_place[place][seen] = None
    return {_address(*place): tuple(seen) for place, seen in by_place.items()}


def _seen(value: AbstractValue) -> _Seen | None:
    """None for a constant, a collection or anything else that is known and no concern here."""
    if isinstance(value, Unknown):
        if not value.tensor:
            return None if value.is_plain else _UNSEEN
        value = value.tensor
    if isinstance(value, Tensor):
        op = value.op
        if op.name == operators.UNKNOWN or (not value.dtype and not callee_of(*op.site)):
            return _UNSEEN  # It was only used as a tensor, as a list of tensors or a number may be too.
        return _Seen(_address(*op.site), is_tensor=True, dtype=value.dtype, output=op.outputs.index(value))
    if isinstance(value, Instance) and value.cls:
        return _Seen(_address(value.cls.frame.module, value.cls.node))
    return _Seen(value.base) if isinstance(value, Instance) and value.base else None


def _address(module: Module, node: ast.AST) -> _Address:
    return _path_of(module), (position(node), end_position(node))


@per_module
def _path_of(module: Module) -> Path:
    return absolute(module.path)


@per_module
def _makers(module: Module) -> dict[_Span, ast.AST]:
    kinds: tuple[type[ast.AST], ...] = (ast.Call, ast.BinOp, ast.AugAssign, ast.Subscript, ast.Compare, ast.ClassDef)
    return {(position(node), end_position(node)): node for kind in kinds for node in module.nodes(kind)}
