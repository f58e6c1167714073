"""Whether a call misses a `return` because of a flag that it passes, as in `build(is_prediction=True)`."""

import ast
from collections.abc import Iterator

from ..program.functions import may_fall_through
from ..program.literals import UNKNOWN, literal
from ..program.module import Module
from ..program.names import Definition
from ..values.origins import Origin, passed_by


def never_reaches(call: Origin, statement: Origin) -> bool:
    """For a call of the function that has the statement."""
    module, node = statement
    function = module.scope(node).node
    assert isinstance(call.node, ast.Call) and isinstance(function, ast.FunctionDef)
    flags = _flags_at(module, node)
    if isinstance(module.parent(function), ast.ClassDef):  # Positions shift if `self` is passed by hand.
        flags = {name: truth for name, truth in flags.items() if any(word.arg == name for word in call.node.keywords)}
    passed = ((passed_by(call, Definition(module, function), name), truth) for name, truth in flags.items())
    return any(value and _truth_of(*value) is (not truth) for value, truth in passed)


def _truth_of(module: Module, node: ast.AST) -> bool | None:
    if isinstance(node, ast.Name):
        return _flags_at(module, node).get(node.id)
    return None if literal(node) is UNKNOWN else bool(literal(node))


def _flags_at(module: Module, node: ast.AST) -> dict[str, bool]:
    """The parameters that are never assigned, and have the same truth on every way to the node."""
    bindings, flags = module.scope(node).bindings, {}
    for test, truth in _tests_before(module, node):
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, truth = test.operand, not truth
        if isinstance(test, ast.Name) and [type(each) for each in bindings.get(test.id, ())] == [ast.arg]:
            flags[test.id] = truth
    return flags


def _tests_before(module: Module, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Those of the branches around the node, and of the earlier ones that leave the function."""
    function = module.scope(node).node
    for statement in (node, *module.ancestors(node)):
        if statement is function:
            return
        if isinstance(statement, ast.stmt):
            parent, block = module.parent(statement), module.block(statement)
            if isinstance(parent, ast.If):
                yield parent.test, block is parent.body
            earlier = (each for each in block[: block.index(statement)] if isinstance(each, ast.If))
            yield from ((each.test, False) for each in earlier if not may_fall_through(each.body))
