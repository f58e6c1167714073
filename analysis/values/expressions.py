"""The facts of a name, an operator or a literal, and the way to those of every other node."""

import ast
from collections.abc import Callable
from typing import Any

from ..program.calls import class_of_self, fluid_arguments
from ..program.literals import literal
from ..program.module import Module, per_module
from ..program.names import Definition, assigned_value, resolve
from ..program.scopes import Scope
from ..program.uses import assigned_name
from . import attributes, calls, containers
from .callers import callers_of, is_used_as_value, may_be_called_unseen
from .demands import as_demanded, asserted_number, is_declared_array
from .evaluator import Evaluator
from .facts import (
    ANYTHING,
    ARRAY,
    ARRAY_OR_NUMBER,
    DATA,
    FAMILIES,
    NONE,
    OBJECT,
    READ_ARRAY,
    SCALARS,
    TEXT,
    Facts,
    Kind,
    broadcast,
    number,
    several,
)
from .objects import instance_of, outside_value
from .origins import Origin, function_of, passed_by, step_back

_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_NUMERIC = SCALARS | {Kind.ARRAY}


def facts_of(known: Evaluator, module: Module, node: ast.AST) -> Facts:
    kind = type(node)
    if kind not in _RULES or node not in module.index.parents:
        return ANYTHING
    if isinstance(node, ast.Call) and (name := calls.outside_callee(module, node)):
        return calls.of_outside_call(known, module, node, name)
    earlier = step_back(module, node)
    facts = known.any_of_few(earlier) if earlier else _RULES[kind](known, module, node)
    if facts.least_rank and isinstance(node, ast.Name) and (module.scope(node), node.id) in reshaped_in_place(module):
        facts = facts.shaped(None)
    if known.follows_callers and isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
        return containers.with_later_members(known, module, node, facts)
    return facts


def _name(known: Evaluator, module: Module, node: ast.Name) -> Facts:
    """A target, or the name of something other than a variable."""
    if isinstance(node.ctx, ast.Store):
        return _target(known, module, node)
    symbol = resolve(module, node)
    return outside_value(symbol) if isinstance(symbol, str) else OBJECT if symbol else ANYTHING


def _target(known: Evaluator, module: Module, target: ast.expr) -> Facts:
    """What an assignment, a loop or a `with` gives to one of its targets."""
    parent = module.parent(target)
    if value := assigned_value(module, target):
        return known.facts(module, value)
    if isinstance(parent, ast.For | ast.comprehension):
        return containers.any_item(known, known.facts(module, parent.iter))
    if isinstance(parent, ast.withitem):
        manager = known.facts(module, parent.context_expr)
        return manager if manager.is_a(Kind.DATA) else ANYTHING
    if isinstance(parent, ast.Starred):
        return several(known.lost(module))
    if isinstance(parent, ast.Tuple | ast.List):
        place = parent.elts.index(target)
        is_after_star = any(isinstance(item, ast.Starred) for item in parent.elts[:place])
        whole = known.facts(module, parent)
        if whole.is_tensor and known.proved_facts(module, parent).is_tensor:  # Else a branch may give a tuple.
            return containers.any_item(known, whole)
        return containers.item(known, whole, place - len(parent.elts) if is_after_star else place)
    return ANYTHING


def _unless_target(rule: Callable[[Evaluator, Module, Any], Facts]) -> Callable[[Evaluator, Module, Any], Facts]:
    def read_or_stored(known: Evaluator, module: Module, node: Any) -> Facts:
        is_target = isinstance(node.ctx, ast.Store) and not isinstance(module.parent(node), ast.AugAssign)
        return (_target if is_target else rule)(known, module, node)

    return read_or_stored


def _parameter(known: Evaluator, module: Module, parameter: ast.arg) -> Facts:
    if owner := class_of_self(module, parameter):
        return instance_of(owner)
    function = function_of(module, parameter)
    if not function:
        return known.lost(module)
    if asserted := asserted_number(module, function, parameter):
        return asserted
    return as_demanded(module, function, parameter, _passed_to(known, module, function, parameter))


def _passed_to(known: Evaluator, module: Module, function: ast.FunctionDef, parameter: ast.arg) -> Facts:
    if not known.follows_callers or (not known.guesses and may_be_called_unseen(module, function)):
        return ANYTHING
    certain, possible = callers_of(module, function)
    is_handed_on = is_used_as_value(module, function)
    if possible and not known.guesses:
        return ANYTHING

    def passed(found: list[Origin]) -> list[Origin | Facts]:
        return [
            passed_by(call, Definition(module, function), parameter.arg) or known.lost(call.module) for call in found
        ]

    if is_declared_array(module, parameter) and known.guesses:  # That outranks a guess, but not a proof.
        proved = (known.proved_facts(*each) for each in passed(certain) if isinstance(each, Origin))
        return known.any_of([READ_ARRAY, *(each for each in proved if each.is_tensor)])
    if known.is_too_many(possible):
        return known.any_of([*passed(certain), known.lost(module)])
    return known.any_of(passed(certain + possible) + ([known.lost(module)] if is_handed_on else []))


def _constant(known: Evaluator, module: Module, node: ast.Constant) -> Facts:
    if isinstance(node.value, int | float):
        return number("int" if isinstance(node.value, int) else "float").natural()
    if isinstance(node.value, str):
        return TEXT.typed(node.value) if node.value in FAMILIES else TEXT
    return NONE if node.value is None else OBJECT


def _signed(known: Evaluator, module: Module, node: ast.UnaryOp) -> Facts:
    if not isinstance(node.op, ast.USub):
        return ANYTHING
    return known.facts(module, node.operand)._replace(is_natural=False, is_named=False, is_unbatched=False)


def _compared(known: Evaluator, module: Module, node: ast.Compare) -> Facts:
    if len(node.ops) > 1 or not isinstance(node.ops[0], _ORDERINGS):
        return ANYTHING
    left, right = known.facts(module, node.left), known.facts(module, node.comparators[0])
    if left.is_tensor:
        return broadcast(left, right).typed("bool").natural()
    result = ARRAY_OR_NUMBER if left.is_a(Kind.ARRAY) else ANYTHING
    return result._replace(may_be_read_tensor=left.may_be_read_tensor or right.may_be_read_tensor)


def _operation(known: Evaluator, module: Module, node: ast.BinOp | ast.AugAssign) -> Facts:
    if not isinstance(node.op, _ARITHMETIC):
        return ANYTHING
    sides = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
    left = known.facts(module, sides[0])
    if left.is_a(Kind.TEXT):
        return TEXT
    right = known.facts(module, sides[1])
    is_read = not isinstance(node.op, ast.Mod) and (left.may_be_read_tensor or right.may_be_read_tensor)
    return _operated(known, left, node.op, right)._replace(
        is_dense=left.is_dense and right.is_dense,
        may_be_read_tensor=is_read,
        may_lack_features=(left.may_lack_features and right.kinds <= SCALARS)
        or (right.may_lack_features and left.kinds <= SCALARS),
    )


def _operated(known: Evaluator, left: Facts, operator: ast.operator, right: Facts) -> Facts:
    is_natural = left.is_natural and right.is_natural and not isinstance(operator, ast.Sub)
    if left.is_number and right.is_number:
        if "float" in (left.family, right.family) or isinstance(operator, ast.Div):
            return number("float").natural(is_natural)
        is_int = left.family == right.family == "int" and not isinstance(operator, ast.Pow)
        return number("int" if is_int else None).natural(is_natural)
    # A string's `%` and a list's `*` take tensors too.
    is_arithmetic = left.is_number or (left.may_be_number and not isinstance(operator, ast.Mod))
    if left.is_tensor or (right.is_tensor and is_arithmetic):
        return broadcast(left, right).natural(is_natural)
    if left.is_a(Kind.ARRAY) or (right.is_a(Kind.ARRAY) and is_arithmetic):  # 1.8.5 could not mix arrays and tensors.
        return ARRAY._replace(items=left.items, nesting=left.nesting)
    if left.is_a(Kind.SEQUENCE) or right.is_a(Kind.SEQUENCE):
        members = [item for side in (left, right) for item in side.items]
        is_joined_to_unknown = isinstance(operator, ast.Add) and not (left.items and right.items)
        return several(known.join([*members, ANYTHING] if is_joined_to_unknown or not members else members))
    if left.kinds | right.kinds <= _NUMERIC:
        return ARRAY_OR_NUMBER if Kind.ARRAY in left.kinds | right.kinds else DATA
    return ANYTHING


@per_module
def reshaped_in_place(module: Module) -> set[tuple[Scope, str]]:
    """The variables whose tensor `reshape(inplace=True)` gives another shape without binding them again."""
    found = set()
    for keyword in module.nodes(ast.keyword):
        call = module.parent(keyword)
        if keyword.arg == "inplace" and literal(keyword.value) is not False and isinstance(call, ast.Call):
            tensor = fluid_arguments(module, call).get("x")
            if isinstance(tensor, ast.Name) and tensor.id != getattr(assigned_name(module, call), "id", None):
                found.add((module.scope(call), tensor.id))
    return found


_RULES: dict[type, Callable[[Evaluator, Module, Any], Facts]] = {
    ast.Name: _name,
    ast.arg: _parameter,
    ast.Constant: _constant,
    ast.UnaryOp: _signed,
    ast.Compare: _compared,
    ast.Call: calls.of_call,
    ast.Dict: containers.of_dict,
    ast.Attribute: _unless_target(attributes.of_attribute),
    ast.Subscript: _unless_target(containers.of_subscript),
    ast.JoinedStr: lambda known, module, node: TEXT,
    ast.Lambda: lambda known, module, node: OBJECT,
    **dict.fromkeys((ast.Return, ast.FunctionDef), lambda known, module, node: NONE),
    **dict.fromkeys((ast.BinOp, ast.AugAssign), _operation),
    **dict.fromkeys((ast.List, ast.Tuple), _unless_target(containers.of_sequence)),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), containers.of_comprehension),
    **dict.fromkeys((ast.IfExp, ast.BoolOp, ast.NamedExpr), lambda known, module, node: ANYTHING),
    ast.Set: containers.of_sequence,
}
