"""How statements sit on the lines of a file."""

import ast
import re
from bisect import bisect_left

from ...analysis.program.module import Module
from ...analysis.program.scopes import Function, position
from ...sources.source_map import LineKind

_LONGEST_ALIGNED_LINE = 500
_LEADING_SPACE = re.compile(r"\s*")
_STATEMENT_END = re.compile(r"[ \t;]*[#\n]")


def first_line(statement: ast.stmt) -> int:
    """Its line number, or that of its first decorator."""
    if isinstance(statement, Function | ast.ClassDef) and statement.decorator_list:
        return statement.decorator_list[0].lineno
    return statement.lineno


def margin_of(module: Module, statement: ast.stmt) -> str:
    return _leading_space(module, statement).lstrip("\f")


def starts_line(module: Module, statement: ast.stmt) -> bool:
    return statement.col_offset <= len(_leading_space(module, statement))


def shares_line(module: Module, statement: ast.stmt) -> bool:
    """Whether it stands in `if x: y` or `a; b`."""
    return not starts_line(module, statement) or not _STATEMENT_END.match(module.text, module.span(statement)[1])


def is_elif(module: Module, statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and module.text.startswith("elif", module.span(statement)[0])


def first_on_line(module: Module, statement: ast.stmt) -> ast.stmt:
    """The statement that opens the logical line which holds this one."""
    while not starts_line(module, statement):
        block = module.block(statement)
        index = bisect_left(block, position(statement), key=position)
        statement = block[index - 1] if index else module.statement(module.index.parents[statement])
    return statement


def last_on_line(module: Module, statement: ast.stmt) -> ast.stmt:
    mates = [other for other in module.block(statement) if other.lineno == statement.end_lineno]
    return mates[-1] if mates else statement


def comments_above(module: Module, statement: ast.stmt) -> list[str]:
    """The comment lines that touch the statement from above, without their margin."""
    comments = []
    for index in reversed(range(first_line(statement) - 1)):
        line = module.lines[index].lstrip()
        if not line.startswith("#"):
            break
        comments.append(line)
    return comments


def served_lines(statement: ast.stmt, kind: LineKind) -> range:
    """The lines of a simple statement, or of a block's header. Imports and helpers serve the whole file."""
    if kind in (LineKind.IMPORT, LineKind.HELPER):
        return range(0)
    body = getattr(statement, "body", None)
    end = first_line(body[0]) if body else (statement.end_lineno or 0) + 1
    return range(statement.lineno, max(end, statement.lineno + 1))


def has_lines_aligned_after(module: Module, offset: int) -> bool:
    """Whether a bracket opens in the rest of this line, and continuation lines are aligned with it."""
    rest = module.text[offset : offset + _LONGEST_ALIGNED_LINE].partition("\n")[0].rstrip()
    return rest.endswith(",") and rest.count("(") > rest.count(")")


def _leading_space(module: Module, statement: ast.stmt) -> str:
    match = _LEADING_SPACE.match(module.lines[statement.lineno - 1])
    return match.group() if match else ""
