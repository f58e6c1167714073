"""The operands that a run of the original gave an operator."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ...sources.paths import absolute
from ..program.module import Module, per_module
from ..program.observations import SeenOperation, SeenTensor
from .facts import TENSOR, Facts, number


def observed_operands(module: Module, node: ast.expr | ast.stmt, symbol: str) -> Iterator[tuple[Facts, Facts]]:
    """Those of each such operator in the node's statement. Good for adding a guard that is right either way."""
    if by_line := observations_in(module):
        statement = module.statement(node)
        last = (node if hasattr(statement, "body") else statement).end_lineno or statement.lineno
        for seen in (seen for line in range(statement.lineno, last + 1) for seen in by_line.get(line, ())):
            if seen.symbol == symbol:
                yield _facts(seen.left), _facts(seen.right)


@per_module
def observations_in(module: Module) -> dict[int, list[SeenOperation]]:
    """By line."""
    found: dict[int, list[SeenOperation]] = defaultdict(list)
    for seen in module.project.observed:
        if seen.path == absolute(module.path):
            found[seen.line].append(seen)
    return found


def _facts(seen: SeenTensor | None) -> Facts:
    return TENSOR.typed(seen.dtype).shaped(seen.shape) if seen else number(None)
