"""Formulas over tensors. They broadcast, so one term with an axis gives the result that axis."""

import ast

from ..program.calls import callee_of, fluid_arguments
from ..program.module import Module
from ..program.scopes import position
from ..program.uses import user_of
from ..values import value_of
from ..values.fluid_results import layer_names

ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)
_OF_ONE = "sqrt square exp log abs cast scale clip relu logical_not"
ELEMENTWISE_CALLS = layer_names(_OF_ONE) | {f"paddle.{name}" for name in _OF_ONE.split()}
ARITHMETIC_CALLS = layer_names("elementwise_add elementwise_sub elementwise_mul elementwise_div") | {
    f"paddle.{name}" for name in ("add", "subtract", "multiply", "divide")
}
_OF_TWO = ARITHMETIC_CALLS | layer_names("logical_and logical_or less_than less_equal greater_than greater_equal")
_GIVE_ONE_NUMBER = layer_names("mean reduce_sum reduce_mean reduce_max reduce_min reduce_prod accuracy mse_loss")
_TAKE_A_SHAPE = layer_names("fill_constant zeros ones create_parameter create_global_var")
_DEEPEST_FORMULA = 12


def gets_axis_from_partner(module: Module, term: ast.AST, result: ast.AST) -> bool:
    """Whether the other operand of this term's operator has an axis wherever that of the outcome is read.

    `result` is the single number that the term comes from. It counts on a later one, so that two never count on each
    other, and the last of a formula decides for all.
    """
    terms = _terms(module, user_of(module, term))
    partners = [each for each in terms if each is not term]
    return len(terms) == 2 and len(partners) == 1 and _has_axis(module, partners[0], position(result), _DEEPEST_FORMULA)


def _has_axis(module: Module, term: ast.AST, after: tuple[int, int], depth: int) -> bool:
    origins = value_of(module, term).origins()
    return depth > 0 and all(home is module and _gives_axis(module, made, after, depth) for home, made in origins)


def _gives_axis(module: Module, made: ast.AST, after: tuple[int, int], depth: int) -> bool:
    callee = callee_of(module, made)
    if callee in _TAKE_A_SHAPE:
        return bool(value_of(module, made).proved.rank)
    if callee in _GIVE_ONE_NUMBER and isinstance(made, ast.Call):
        return position(made) > after and fluid_arguments(module, made).keys().isdisjoint(("dim", "keep_dim"))
    return any(_has_axis(module, term, after, depth - 1) for term in _terms(module, made))


def _terms(module: Module, node: ast.AST | None) -> list[ast.expr]:
    """The operands of one step of a formula; none of anything else."""
    match node:
        case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right) if isinstance(op, ARITHMETIC):
            return [left, right]
        case ast.UnaryOp(ast.USub(), operand):
            return [operand]
        case ast.Call() if callee_of(module, node) in ELEMENTWISE_CALLS | _OF_TWO:
            arguments = fluid_arguments(module, node)
            return [] if "axis" in arguments else [arguments[name] for name in ("x", "y") if name in arguments]
    return []
