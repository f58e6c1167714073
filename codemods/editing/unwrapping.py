"""Turning `with call():` into the statement `call()`, with the block moved out to its level."""

import ast

from ...analysis.program.module import Module
from ...sources.source_map import Rendering
from .lines import margin_of, starts_line


def can_unwrap(module: Module, block: ast.With) -> bool:
    """Its header must be plain and on one line. A string of several lines would change with its indent, and
    so would the depth of lines that mix tabs and spaces."""
    header = module.lines[block.lineno - 1].lstrip()
    call = block.items[0].context_expr
    if module.source.is_notebook or not header.startswith(f"with {module.code(call)}:"):
        return False
    strings = (node for node in ast.walk(block) if isinstance(node, ast.Constant | ast.JoinedStr))
    spanning = (module.code(node) for node in strings if node.lineno != node.end_lineno)
    if any(mark in text for text in spanning for mark in ('"""', "'''", "\\\n")):
        return False
    statements = (node for node in ast.walk(block) if isinstance(node, ast.stmt) and starts_line(module, node))
    indents_alike = len({character for node in statements for character in margin_of(module, node)}) == 1
    return indents_alike and starts_line(module, block.body[0])


def unwrapped(rendering: Rendering, old_line: int) -> Rendering:
    """For the block whose header had this line. Every line keeps its number, so the source map still holds."""
    lines, header = rendering.text.split("\n"), rendering.source_map.new_lines(old_line)
    blocks = (node for node in ast.walk(ast.parse(rendering.text)) if isinstance(node, ast.With))
    block = next(node for node in blocks if node.lineno in header)
    first, last = block.lineno - 1, header[-1] - 1
    outer, inner = lines[first][: block.col_offset], lines[block.body[0].lineno - 1][: block.body[0].col_offset]
    before, closing, comment = lines[last].partition("):")
    lines[last] = f"{before}{closing[:1]}{comment}"
    lines[first] = outer + lines[first].lstrip().removeprefix("with ")
    for index in range(last + 1, block.end_lineno or last):
        if lines[index].startswith(inner):
            lines[index] = outer + lines[index].removeprefix(inner)
    return Rendering("\n".join(lines), rendering.source_map)
