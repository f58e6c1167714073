"""What the transformer is to do, by the nodes that the analysis knows."""

import ast
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import libcst as cst

from ....analysis.program.module import Module
from ...editing.fresh_names import FreshNames
from ...editing.layout import style_of
from ...editing.lines import first_line

NodeRewrite = Callable[[cst.BaseExpression], cst.BaseExpression]
"""It gets the expression as earlier rewrites left it, without its parentheses, which the result gets back."""


@dataclass
class AroundStatement:
    before: list[cst.BaseSmallStatement] = field(default_factory=list)
    after: list[cst.BaseSmallStatement] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)
    """Functions that follow a top-level statement."""
    is_removed: bool = False


class RepairPlan:
    """Inner expressions are rewritten first, and a rewrite may still add statements around its own or a later one."""

    def __init__(self, module: Module) -> None:
        self.module, self.style, self.names = module, style_of(module), FreshNames(module)
        self.rewrites: dict[ast.expr, list[NodeRewrite]] = defaultdict(list)
        self.statements: dict[ast.stmt, AroundStatement] = defaultdict(AroundStatement)
        self.opening_definitions: list[str] = []

    def rewrite(self, node: ast.expr, rewrite: NodeRewrite) -> None:
        self.rewrites[node].append(rewrite)
        self.around(node)

    def watch(self, node: ast.expr) -> Callable[[], cst.BaseExpression]:
        """For the rewrite of an outer expression: this one as the rewrites so far planned leave it."""
        seen: list[cst.BaseExpression] = []

        def remember(current: cst.BaseExpression) -> cst.BaseExpression:
            seen.append(current)
            return current

        self.rewrite(node, remember)
        return seen.pop

    def around(self, node: ast.AST) -> AroundStatement:
        return self.statements[self.module.statement(node)]

    def lines(self) -> set[int]:
        """Those of the simple statements and expressions concerned, and the first of each block's header."""
        nodes: list[ast.stmt | ast.expr] = [*self.rewrites, *(s for s in self.statements if not hasattr(s, "body"))]
        whole = {line for node in nodes for line in range(node.lineno, (node.end_lineno or 0) + 1)}
        return whole | set(map(first_line, self.statements))
