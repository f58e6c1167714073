"""The repairs that change a call's settings, or put other code in its place."""

import ast

import libcst as cst

from ....analysis.program.literals import literal
from ...editing.imports import last_header_statement
from ...editing.precedence import Precedence, required_precedence
from ..call_settings import dropout_as_product, written_arguments
from .nodes import as_operand, call_of, enclosed, statement_of
from .plan import RepairPlan
from .spelling import fluid_name

_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def add_up_repeats(plan: RepairPlan, call: ast.expr) -> None:
    plan.rewrite(call, lambda node: _with_keyword(node, "overwrite", "False"))


def use_global_stats(plan: RepairPlan, call: ast.expr) -> None:
    assert isinstance(call, ast.Call)
    given = written_arguments(plan.module, call, "batch_norm")
    is_test, own = given["is_test"], given.get("use_global_stats")
    flags = [is_test] if not own or literal(own) is False or literal(is_test) is True else [own, is_test]
    either = " or ".join(map(plan.module.code, flags))
    if is_test in call.args:
        plan.rewrite(is_test, lambda _: cst.Name("False"))
    if own:
        plan.rewrite(own, lambda _: cst.parse_expression(either))

    def rewrite(node: cst.BaseExpression) -> cst.BaseExpression:
        arguments = list(cst.ensure_type(node, cst.Call).args)
        for index, each in enumerate(arguments):
            if each.keyword and each.keyword.value == "is_test":
                renamed = each.with_changes(keyword=cst.Name("use_global_stats"))
                arguments[index] = each.with_changes(value=cst.Name("False")) if own else renamed
                return node.with_changes(args=arguments)
        return node if own else _with_keyword(node, "use_global_stats", either)

    plan.rewrite(call, rewrite)


def as_product(plan: RepairPlan, call: ast.expr) -> None:
    product = dropout_as_product(plan.module, call)
    assert product
    tensor = plan.watch(product.tensor)
    binding = Precedence.TEST if product.condition else Precedence.PRODUCT
    needs_parentheses = binding < required_precedence(plan.module.parent(call), call)

    def rewrite(dropout: cst.BaseExpression) -> cst.BaseExpression:
        factor = cst.parse_expression(product.factor)
        new: cst.BaseExpression = cst.BinaryOperation(as_operand(tensor()), cst.Multiply(), factor)
        if product.condition:
            new = cst.IfExp(cst.parse_expression(plan.module.code(product.condition)), new, dropout)
        return enclosed(new) if needs_parentheses else new

    plan.rewrite(call, rewrite)


def as_layer_list(plan: RepairPlan, collection: ast.expr) -> None:
    name = fluid_name(plan.module, "dygraph.LayerList", collection)
    if not name:
        name, line = "LayerList", statement_of("from paddle.fluid.dygraph import LayerList")
        header = last_header_statement(plan.module)
        added = plan.around(header).after if header else plan.around(collection).before
        if not any(map(line.deep_equals, added)):
            added.append(line)
    is_empty = isinstance(collection, ast.List) and not collection.elts
    plan.rewrite(collection, lambda items: call_of(name) if is_empty else call_of(name, as_operand(items)))


def _with_keyword(call: cst.BaseExpression, keyword: str, value: str) -> cst.BaseExpression:
    """It takes the last argument's place at the end of the call, with what follows that."""
    *others, last = cst.ensure_type(call, cst.Call).args
    new = last.with_changes(value=cst.parse_expression(value), keyword=cst.Name(keyword), equal=_TIGHT, star="")
    last = last.with_changes(comma=cst.MaybeSentinel.DEFAULT, whitespace_after_arg=cst.SimpleWhitespace(""))
    return call.with_changes(args=[*others, last, new])
