"""The gate that all Python text passes on its way in and out."""

import ast
import re
import symtable
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path

from .errors import SourceError
from .limits import MAX_DEPTH
from .syntax_errors import describe_syntax_error

_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep, which is unfluid's limit; split the longest expression or chain"

_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
_ROW = rf"{_NUMBER}(?:, ?{_NUMBER}){{0,15}}"
_DATA_ITEM = rf" ?(?:{_NUMBER}|\[{_ROW}\]|\({_ROW}\)),"
# A number or a short row of them, after a comma and before another such item on the same line.
_INNER_DATA_ITEM = re.compile(rf"(?<=,){_DATA_ITEM}(?={_DATA_ITEM})")


def parse(text: str, path: Path) -> ast.Module:
    """The tree of `text`, which is shallow enough for libcst and for recursive walks."""
    with _as_source_error(text, path):
        if sys.version_info < (3, 11) and len(text) > 20 * MAX_DEPTH:
            # Python 3.10 overflows the C stack when it hands over a very deep tree; its symbol table checks the depth.
            with suppress(SyntaxError):
                symtable.symtable(text, "<source>", "exec")
        tree = ast.parse(text)
    if len(text) > MAX_DEPTH:
        _check_depth(tree, text, path)
    return tree


def check_compiles(text: str, path: Path, *, top_level_await: bool = False) -> None:
    """Also catch what only the compiler sees, such as a misplaced `from __future__` or a repeated keyword."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if top_level_await else 0
    with _as_source_error(text, path):
        # A long table would cost the compiler 100 MB on top of the caller's tree, and its two ends prove as much.
        compile(_INNER_DATA_ITEM.sub("", text), "<source>", "exec", flags, dont_inherit=True)


@contextmanager
def _as_source_error(text: str, path: Path) -> Iterator[None]:
    if "\0" in text:
        line = text.count("\n", 0, text.find("\0")) + 1
        raise SourceError(path, "holds a NUL byte, so it is not Python source", line)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except SyntaxError as error:
        raise SourceError(path, describe_syntax_error(error, text), error.lineno) from error
    except (RecursionError, MemoryError) as error:  # the parser reports its own full stack as MemoryError
        raise SourceError(path, _TOO_DEEP) from error
    except ValueError as error:
        raise SourceError(path, f"invalid syntax: {error}") from error


def _check_depth(tree: ast.Module, text: str, path: Path) -> None:
    characters_above = [0, *accumulate(map(len, text.replace(" ", "").split("\n")))]
    pending: list[tuple[ast.AST, int]] = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        # `a and b and c` is flat here, but one level a term in libcst.
        depth += len(node.values) if isinstance(node, ast.BoolOp) else 1
        if depth > MAX_DEPTH:
            raise SourceError(path, _TOO_DEEP, getattr(node, "lineno", None))
        if isinstance(node, ast.stmt | ast.expr) and not getattr(node, "decorator_list", None):
            # No level of nesting takes less than half a character, so short code cannot be too deep.
            size = (node.end_col_offset or 0) - node.col_offset
            if node.end_lineno and node.end_lineno > node.lineno:
                size = characters_above[node.end_lineno] - characters_above[node.lineno - 1]
            if depth + 2 * size < MAX_DEPTH:
                continue
        for field in node._fields:
            value = getattr(node, field, None)
            for child in value if type(value) is list else (value,):
                if isinstance(child, ast.AST) and child._fields and not isinstance(child, (ast.Name, ast.Constant)):
                    pending.append((child, depth))
