"""What unfluid tells the user about a place in their code."""

import ast
from dataclasses import dataclass
from pathlib import Path

from ..analysis.module import Module
from ..analysis.scopes import end_position, position


@dataclass(frozen=True)
class Step:
    """One line in the chain that causes a fault."""

    path: Path
    line: int
    message: str


@dataclass(frozen=True)
class Finding:
    """Lines and columns count from 1, in characters; `end_column` is just past the cause."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int
    rule: str
    message: str
    fixable: bool
    chain: tuple[Step, ...] = ()
    error: str | None = None
    """What Paddle would say."""


def finding_at(
    module: Module,
    node: ast.AST,
    rule: str,
    message: str,
    *,
    fixable: bool = False,
    chain: tuple[Step, ...] = (),
    error: str | None = None,
) -> Finding:
    start, end = position(node), end_position(node)
    place = start[0], module.column(*start) + 1, end[0], module.column(*end) + 1
    return Finding(module.path, *place, rule, message, fixable, chain, error)
