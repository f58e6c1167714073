"""What code does with the operators that it takes from `block.ops`."""

import ast
from dataclasses import dataclass, field

from ..program.calls import callee_of
from ..program.literals import literal, written_items
from ..program.module import Module
from ..program.uses import assigned_name, reads_of
from ..values import value_of

_SAME_ITEMS = frozenset(f"builtins.{name}" for name in ("list", "tuple", "reversed"))
_ONLY_LOOK = frozenset(f"builtins.{name}" for name in ("len", "print", "str", "repr"))


@dataclass
class OperatorReads:
    members: set[str] = field(default_factory=set)
    types: set[str] = field(default_factory=set)
    """The names that `op.type` is compared with."""
    attributes: set[str | None] = field(default_factory=set)
    """What `op.attr` is asked for; None for a computed name."""
    has_other_type_use: bool = False
    """Whether `op.type` is also printed, counted or tested in some other way."""
    is_handed_on: bool = False
    """Whether the list or an operator goes where it is not followed."""
    takes_position: bool = False


def operator_reads(module: Module, ops: ast.expr) -> OperatorReads:
    reads = OperatorReads()
    pending, seen = [ops], set()
    while pending:
        if (listed := pending.pop()) not in seen:
            seen.add(listed)
            pending += _follow_list(module, listed, reads)
    return reads


def is_one_of_all_blocks(module: Module, block: ast.expr) -> bool:
    """Whether this is the variable of a loop over `program.blocks`."""
    owner = module.scope(block).owner(block.id) if isinstance(block, ast.Name) else None
    loops = map(module.parent, owner.bindings[block.id]) if owner and isinstance(block, ast.Name) else ()
    return any(
        isinstance(loop, ast.For | ast.comprehension) and getattr(loop.iter, "attr", "") == "blocks" for loop in loops
    )


def _follow_list(module: Module, listed: ast.expr, reads: OperatorReads) -> list[ast.expr]:
    """Records one use of the list, and returns the other expressions that then stand for it."""
    user = module.parent(listed)
    callee = callee_of(module, user)
    if isinstance(user, ast.Call) and callee in _SAME_ITEMS:
        return [user]
    if name := assigned_name(module, listed):
        return list(reads_of(module, name))
    if isinstance(user, ast.Subscript):
        reads.takes_position = True
    elif callee not in _ONLY_LOOK:
        variable = _loop_variable(module, listed)
        reads.is_handed_on |= variable is None
        for operator in reads_of(module, variable) if variable else ():
            _follow_operator(module, operator, reads)
    return []


def _loop_variable(module: Module, listed: ast.expr) -> ast.Name | None:
    loop = module.parent(listed)
    is_numbered = callee_of(module, loop) == "builtins.enumerate"
    match module.parent(loop) if loop and is_numbered else loop:
        case ast.For(target=target) | ast.comprehension(target=target):
            variable = target.elts[-1] if is_numbered and isinstance(target, ast.Tuple) else target
            return variable if isinstance(variable, ast.Name) else None
    return None


def _follow_operator(module: Module, operator: ast.expr, reads: OperatorReads) -> None:
    member = module.parent(operator)
    if not isinstance(member, ast.Attribute):
        reads.is_handed_on |= callee_of(module, member) not in _ONLY_LOOK
        return
    reads.members.add(member.attr)
    user = module.parent(member)
    if member.attr == "type":
        names = _compared_names(module, member, user)
        reads.types.update(names)
        reads.has_other_type_use |= not names
    elif member.attr == "attr":
        name = literal(user.args[0]) if isinstance(user, ast.Call) and user.args else None
        reads.attributes.add(name if isinstance(name, str) else None)


def _compared_names(module: Module, kind: ast.expr, test: ast.AST | None) -> list[str]:
    """The strings of `op.type == "a"` or `op.type in ["a", "b"]`; none unless all are known."""
    if not isinstance(test, ast.Compare) or len(test.ops) > 1:
        return []
    if isinstance(test.ops[0], ast.In | ast.NotIn) and test.left is not kind:
        return []
    other = test.comparators[0] if test.left is kind else test.left
    makers = [node if isinstance(node, ast.expr) else other for _, node in value_of(module, other).origins()]
    names = [literal(item) for maker in makers for item in written_items(maker) or [maker]]
    return names if all(isinstance(name, str) for name in names) else []
