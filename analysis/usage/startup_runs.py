"""Whether the statement that runs a startup program can move down."""

import ast
from collections.abc import Iterable

from ..program.calls import called_name, is_method_call, receiver_of
from ..program.module import Module
from ..program.scopes import position

_USE_PARAMETERS = ("load", "restore", "find_var", "get_tensor", "save", "state")
"""Words in the names of calls that read or set parameters without an executor."""


def statement_to_follow(module: Module, run: ast.AST, sites: Iterable[ast.AST]) -> ast.stmt | None:
    """The later statement of the run's block that holds one of the sites, unless code up to there needs the run."""
    statement = module.statement(run)
    if not is_method_call(run, "run") or not isinstance(statement, ast.Expr) or statement.value is not run:
        return None
    holders = {holder for site in sites for holder in (site, *module.ancestors(site))}
    later = [each for each in module.block(statement) if position(each) > position(statement)]
    count = next((index + 1 for index, each in enumerate(later) if each in holders), 0)
    if not 0 < count < len(later):
        return None
    executor = ast.dump(receiver_of(run))
    read = {node.id for node in ast.walk(run) if isinstance(node, ast.Name)}
    passed = (node for each in later[:count] for node in ast.walk(each))
    return None if any(_needs_run(node, executor, read) for node in passed) else later[count - 1]


def _needs_run(node: ast.AST, executor: str, read: set[str]) -> bool:
    if isinstance(node, ast.Call):
        return called_name(node) == "run" or any(word in called_name(node) for word in _USE_PARAMETERS)
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return node.id in read
    return isinstance(node, ast.Return) or (isinstance(node, ast.Name | ast.Attribute) and ast.dump(node) == executor)
