"""Converting Python 2 to Python 3, with fissix."""

import ast
import io
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...analysis.program.module import Module
from ...analysis.values import Facts, Kind, value_of
from ...sources.errors import SourceError
from ...sources.syntax import check_compiles
from ..editing.editor import Code, Editor
from ..editing.precedence import Precedence

# The first would take the import that shows how the code divides; the other only restyles.
_UNWANTED = ("future", "asserts")
_TAB_STOP = 8


def convert(text: str, path: Path, *, is_package_module: bool) -> str:
    """A module of a package imported its neighbours by their bare names, which a script still does."""
    from fissix.pgen2.parse import ParseError
    from fissix.pgen2.tokenize import TokenError

    try:
        tree = _tool(is_package_module).refactor_string(text, str(path))
    except (ParseError, TokenError, SyntaxError) as error:
        line = error.context[1][0] if isinstance(error, ParseError) else getattr(error, "lineno", None)
        raise SourceError(path, "Python 2 syntax that cannot be converted", line) from error
    converted = str(tree)
    try:
        check_compiles(converted, path)
    except SourceError:
        converted = _indented_with_spaces(converted)
        check_compiles(converted, path)
    return converted


def _indented_with_spaces(text: str) -> str:
    """Python 2 let a tab stand for eight."""
    from fissix.pgen2.tokenize import generate_tokens

    tokens = generate_tokens(io.StringIO(text).readline)
    in_strings = {line for _, _, (first, _), (last, _), _ in tokens for line in range(first + 1, last + 1)}
    return "\n".join(
        line if number in in_strings else re.sub(r"^\s+", lambda margin: margin[0].expandtabs(_TAB_STOP), line)
        for number, line in enumerate(text.split("\n"), 1)
    )


@cache
def _tool(is_package_module: bool) -> Any:
    from fissix import refactor

    class Tool(refactor.RefactoringTool):  # type: ignore[misc]
        def log_error(self, *args: object) -> None:
            raise

    unwanted = {f"fissix.fixes.fix_{name}" for name in (*_UNWANTED, *(() if is_package_module else ("import",)))}
    return Tool(sorted(set(refactor.get_fixers_from_package("fissix.fixes")) - unwanted))


def floor_divisions(module: Module) -> tuple[str, list[ast.AST]]:
    """Converted code with `//` where Python 2 divided two integers, and the divisions at which it may have."""
    editor = Editor(module)
    doubts: list[ast.AST] = []
    for node, left, right in reversed(list(_divisions(module))):
        sides = [value_of(module, side).reliable for side in (left, right)]
        if all(map(_is_integer, sides)):
            _write_floored(editor, node, left, right)
        elif not any(map(_is_never_integer, sides)):
            doubts.append(node)
    return editor.render().text if editor.has_edits else module.text, doubts


def doubtful_divisions(module: Module) -> Iterator[ast.AST]:
    """Those that may mean something else on Python 2 than on Python 3."""
    for node, *sides in _divisions(module):
        if not any(_is_never_integer(value_of(module, side).reliable) for side in sides):
            yield node


def _divisions(module: Module) -> Iterator[tuple[ast.BinOp | ast.AugAssign, ast.expr, ast.expr]]:
    """The classic ones, outer ones first."""
    if re.search(r"(?m)^from __future__ import (?:[^\n(]*|\([^)]*)division", module.text):
        return
    yield from ((n, n.target, n.value) for n in module.nodes(ast.AugAssign) if isinstance(n.op, ast.Div))
    yield from ((n, n.left, n.right) for n in module.nodes(ast.BinOp) if isinstance(n.op, ast.Div))


def _is_integer(facts: Facts) -> bool:
    return facts.is_number and facts.family == "int"


def _is_never_integer(facts: Facts) -> bool:
    """A tensor's division is the migration's business."""
    return facts.family == "float" or facts.is_a(Kind.TENSOR) or facts.may_be_read_tensor


def _write_floored(editor: Editor, node: ast.BinOp | ast.AugAssign, left: ast.expr, right: ast.expr) -> None:
    if isinstance(node, ast.AugAssign):
        editor.replace_statement(node, f"{editor.code(left).text} //= {editor.code(right).text}")
    else:
        code = f"{editor.code(left).placed(Precedence.PRODUCT)} // {editor.code(right).placed(Precedence.SIGN)}"
        editor.replace(node, Code(code, Precedence.PRODUCT))
