"""The statements of the new code whose running is watched: those that were rewritten, and those that name fluid."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...sources.errors import SourceError
from ...sources.source_map import LineKind, SourceMap
from ...sources.syntax import parse
from ..verdict import Place
from .code import UserCode

_DO_NOTHING = (ast.Global, ast.Nonlocal, ast.Pass, ast.Try)
_NEW_CODE = (LineKind.REWRITTEN, LineKind.INSERTED, LineKind.IMPORT)


class Statement(NamedTuple):
    path: Path
    #: Among the statements of its file in their order, counted from 1, as the probe counts them.
    position: int
    line: int
    is_rewritten: bool
    names_fluid: bool


class Coverage(NamedTuple):
    rewritten_lines: int
    unreached: tuple[Place, ...]
    fluid_left: tuple[Place, ...]


def watched_statements(code: UserCode) -> list[Statement]:
    found: list[Statement] = []
    unchanged = [path for path, source in code.project_sources.items() if code.base and "fluid" in source.text]
    for path in sorted({*code.rewritten_files, *unchanged}):
        with suppress(SourceError):
            found += _watched_in(code, path)
    return found


def coverage(code: UserCode, watched: list[Statement], reached: set[tuple[Path, int]]) -> Coverage:
    """A line has run only if each statement on it has."""
    idle = [each for each in watched if (each.path, each.position) not in reached]

    def places(statements: Iterator[Statement]) -> tuple[Place, ...]:
        return tuple(code.place(*where) for where in sorted({(each.path, each.line) for each in statements}))

    return Coverage(
        len({(each.path, each.line) for each in watched if each.is_rewritten}),
        places(each for each in idle if each.is_rewritten),
        places(each for each in idle if each.names_fluid),
    )


def _watched_in(code: UserCode, path: Path) -> Iterator[Statement]:
    source = code.source(path)
    source_map = code.source_map(path) if path in code.rewritten_files else SourceMap(())
    # What runs of a notebook has a statement in place of each magic, which the text for analysis may lack.
    tree = parse(source.as_script().decode() if source.is_notebook else source.text, path)
    for position, node in enumerate(_statements(tree), 1):
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_text or isinstance(node, _DO_NOTHING) or getattr(node, "module", None) == "__future__":
            continue
        span = _own_lines(node)
        changed = any(source_map.kind(line) in _NEW_CODE for line in span) and not code.in_helper(path, node.lineno)
        if (names_fluid := _names_fluid(node)) or changed:
            yield Statement(path, position, span.start, changed, names_fluid)


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.stmt):
            yield node
        waiting += reversed([child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)])


def _own_lines(node: ast.stmt) -> range:
    """Without those of the statements nested in it."""
    start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    body = getattr(node, "body", None)
    return range(start, max(body[0].lineno, start + 1) if body else (node.end_lineno or start) + 1)


def _names_fluid(node: ast.stmt) -> bool:
    own = [child for child in ast.iter_child_nodes(node) if isinstance(child, (ast.expr, ast.alias, ast.withitem))]
    parts = [node, *(each for child in own for each in ast.walk(child))]
    fields = {ast.Name: "id", ast.Attribute: "attr", ast.alias: "name", ast.ImportFrom: "module"}
    return any(
        "fluid" in (getattr(each, fields[type(each)]) or "").split(".") for each in parts if type(each) in fields
    )
