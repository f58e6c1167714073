"""A parsed file, with the means to walk up from any node and to find its text."""

import ast
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, wraps
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from ...sources.glances import words_in
from ...sources.partial_runs import PartialRun, read_partial_run
from ...sources.source import Source
from ...sources.syntax import parse
from .scopes import Scope, TreeIndex, end_position, position

if TYPE_CHECKING:
    from .project import Project

N = TypeVar("N", bound=ast.AST)
T = TypeVar("T")
P = ParamSpec("P")
_UNASKED = object()


class Module:
    def __init__(self, source: Source, project: "Project") -> None:
        self.source, self.project = source, project
        self.path: Path = source.path
        self.text: str = source.text
        self.tree = parse(self.text, self.path)
        self.facts: dict[object, Any] = {}

    @cached_property
    def index(self) -> TreeIndex:
        return TreeIndex(self.tree)

    @cached_property
    def partial_run(self) -> PartialRun | None:
        return read_partial_run(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.text)

    @cached_property
    def lines(self) -> list[str]:
        # Not splitlines(), which also breaks at form feeds.
        return self.text.split("\n")

    @cached_property
    def line_offsets(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def fact(self, key: object, compute: Callable[[], T]) -> T:
        """Compute something about this file once."""
        if key not in self.facts:
            self.facts[key] = compute()
        return cast(T, self.facts[key])

    def forget_facts(self) -> None:
        """Facts refer back to the module; without them it is freed at once, and the cycle collector has less to do."""
        self.facts.clear()

    def nodes(self, kind: type[N]) -> list[N]:
        """Every node of exactly this type, outer ones first."""
        return cast(list[N], self.index.by_type[kind])

    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        """Every import statement at any depth, in the order written."""
        return sorted([*self.nodes(ast.Import), *self.nodes(ast.ImportFrom)], key=position)

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self.index.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        parents = self.index.parents
        while node in parents:
            node = parents[node]
            yield node

    def enclosing(self, node: ast.AST, kind: type[N]) -> N | None:
        return next((ancestor for ancestor in self.ancestors(node) if isinstance(ancestor, kind)), None)

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that is or holds the node."""
        found = node if isinstance(node, ast.stmt) else self.enclosing(node, ast.stmt)
        assert found
        return found

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The run of statements that this one belongs to."""
        parent = self.index.parents[statement]
        blocks: list[list[ast.stmt]] = [getattr(parent, name, []) for name in ("finalbody", "orelse", "body")]
        return next(block for block in blocks if block and position(block[0]) <= position(statement))

    def scope(self, node: ast.AST) -> Scope:
        return self.index.scope_of[node]

    def column(self, line: int, byte_column: int) -> int:
        """The 0-based column in characters, which `ast` counts in UTF-8 bytes."""
        text = self.lines[line - 1]
        if text.isascii():
            return byte_column
        return bisect_right(self.fact(("byte ends", line), lambda: _byte_ends(text)), byte_column)

    def span(self, node: ast.AST) -> tuple[int, int]:
        """Where the node starts and ends in `text`."""
        (line, column), (end_line, end_column) = position(node), end_position(node)
        return (
            self.line_offsets[line - 1] + self.column(line, column),
            self.line_offsets[end_line - 1] + self.column(end_line, end_column),
        )

    def code(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]


def _byte_ends(line: str) -> Sequence[int]:
    """The UTF-8 offset at which each character ends."""
    return array("L", accumulate(len(character.encode()) for character in line))


def per_module(compute: Callable[Concatenate[Module, P], T]) -> Callable[Concatenate[Module, P], T]:
    """Like `functools.cache`, but the module that is passed first keeps the answers, so that they go when it does."""

    @wraps(compute)
    def remembered(module: Module, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (compute, *args, *kwargs.items()) if args or kwargs else compute
        answer: T = module.facts.get(key, _UNASKED)
        if answer is _UNASKED:
            answer = module.facts[key] = compute(module, *args, **kwargs)
        return answer

    return remembered
