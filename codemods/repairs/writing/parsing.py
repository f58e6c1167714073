"""libcst's tree of a file, with every line at its own number."""

import ast
import re
from collections.abc import Set

import libcst as cst

from ....analysis.program.module import Module
from ....sources.limits import MAX_DEPTH
from ...editing.splices import Splices

_MARGIN = re.compile(r"^[ \t\f]+", re.MULTILINE)
_SIMPLE_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return, ast.Raise, ast.Assert)


def parse_for_repair(module: Module, edited_lines: Set[int]) -> cst.Module:
    text = _without_long_statements(module, edited_lines)
    try:
        return cst.parse_module(text)
    except cst.ParserSyntaxError:  # Python accepts a tab amid the spaces of an indent, and libcst does not.
        return cst.parse_module(_MARGIN.sub(lambda margin: margin[0].rpartition("\f")[2].expandtabs(), text))


def _without_long_statements(module: Module, edited_lines: Set[int]) -> str:
    """A table costs libcst hundreds of bytes a character, and each of its adjacent strings is a level of the tree."""
    splices = Splices(module.text)
    for statement in (each for kind in _SIMPLE_STATEMENTS for each in module.nodes(kind)):
        start, end = module.span(statement)
        lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
        if end - start > MAX_DEPTH and edited_lines.isdisjoint(lines):
            splices.replace(start, end, "(" + "\n" * (len(lines) - 1) + ")")
    return splices.render(0, len(module.text))
