"""Small libcst nodes from code and from the user's expressions."""

import libcst as cst

_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.BaseList, cst.BaseSet, cst.BaseDict)


def call_of(function: str, *arguments: cst.BaseExpression | str) -> cst.Call:
    values = (cst.parse_expression(each) if isinstance(each, str) else each for each in arguments)
    return cst.Call(cst.parse_expression(function), [cst.Arg(value) for value in values])


def statement_of(code: str) -> cst.BaseSmallStatement:
    return cst.ensure_type(cst.parse_statement(code), cst.SimpleStatementLine).body[0]


def assignment(name: str, value: cst.BaseExpression) -> cst.Assign:
    """Out of its call, an expression of several lines needs parentheses of its own."""
    is_on_one_line = "\n" not in cst.Module([]).code_for_node(value)
    return cst.Assign([cst.AssignTarget(cst.Name(name))], value if is_on_one_line else enclosed(value))


def as_operand(value: cst.BaseExpression) -> cst.BaseExpression:
    return value if isinstance(value, _ATOMS) else enclosed(value)


def enclosed(value: cst.BaseExpression) -> cst.BaseExpression:
    is_one_call = isinstance(value, cst.Call) and "\n" not in cst.Module([]).code_for_node(value.func)
    return value if value.lpar or is_one_call else value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
