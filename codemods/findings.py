"""What unfluid tells the user about a place in their code.

`unfluid.api` exports both classes, and their fields are the keys of the JSON. Codemods count lines in a module's text;
`api/locations.py` fills in `cell` and `source_line`.
"""

import ast
from dataclasses import dataclass
from pathlib import Path

from ..analysis.program.module import Module
from ..analysis.program.scopes import end_position, position


@dataclass(frozen=True, kw_only=True)
class Step:
    """One line in the chain that causes a fault."""

    path: Path
    cell: int | None = None
    line: int
    message: str
    source_line: str = ""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A fault, a use of fluid that is left for a person, or a note. Lines and columns count from 1, in characters."""

    path: Path
    #: In a notebook, the cell that `line` counts from the top of. Cells of every type count, from 1.
    cell: int | None = None
    line: int
    column: int
    end_line: int
    #: Just past the cause.
    end_column: int
    rule: str
    message: str
    fixable: bool
    source_line: str = ""
    chain: tuple[Step, ...] = ()
    #: The error that Paddle would give.
    error: str | None = None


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
    return Finding(
        path=module.path,
        line=start[0],
        column=module.column(*start) + 1,
        end_line=end[0],
        end_column=module.column(*end) + 1,
        rule=rule,
        message=message,
        fixable=fixable,
        chain=chain,
        error=error,
    )
