"""Which of the names that were handed out for new code it reads in the end.

A name is handed out while a template is filled. The rewrite may then be declined, or dropped with an outer call's
argument, so only the syntax of the code that lasts can tell.
"""

import ast
import warnings
from collections.abc import Collection

# A piece is an expression, an item of a subscript or a call, or a statement.
_FRAMES = ("_({}\n)", "{}", "_[{}\n]")


def names_read(code: str, candidates: Collection[str]) -> set[str]:
    """Those of the names, and of the pairs such as `module.name`, that the code reads."""
    present = {name for name in candidates if name in code}
    tree = _parsed(code) if present else None
    if not tree:
        return present
    read = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            read.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            read.add(f"{node.value.id}.{node.attr}")
    return read & present


def _parsed(code: str) -> ast.AST | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About escapes in the user's strings.
        for frame in _FRAMES:
            try:
                return ast.parse(frame.format(code))
            except (SyntaxError, RecursionError, MemoryError):
                continue
    return None
