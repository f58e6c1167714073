"""The libcst transformer that carries out a plan of repairs."""

import ast
from bisect import bisect_left
from collections.abc import Sequence

import libcst as cst
from libcst.metadata import CodePosition, PositionProvider

from ....analysis.program.scopes import end_position, position
from ....sources.source_map import LineKind
from ...editing.lines import has_lines_aligned_after, is_elif, margin_of
from .plan import AroundStatement, RepairPlan
from .printing import LineChanges

Line = cst.SimpleStatementLine | cst.BaseCompoundStatement
Smalls = Sequence[cst.BaseSmallStatement]
_Point = tuple[int, int]
"""A line, and a distance from its end, since libcst does not print every margin as it was."""
_BLANK = cst.EmptyLine(indent=False)


class RepairTransformer(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, plan: RepairPlan, tree: cst.Module, printed_lines: Sequence[str]) -> None:
        super().__init__()
        self.changes = LineChanges()
        self._plan, self._module, self._tree, self._printed = plan, plan.module, tree, printed_lines
        self._lines = sorted(plan.lines())
        self._expressions = {(self._at(*position(n)), self._at(*end_position(n))): n for n in plan.rewrites}
        self._statements = {self._at(*position(statement)): statement for statement in plan.statements}
        self._changed: set[ast.stmt] = set()
        self._ragged: set[ast.stmt] = set()

    def on_visit(self, node: cst.CSTNode) -> bool:
        if not isinstance(node, cst.SimpleStatementLine | cst.IndentedBlock):
            return True
        # A block starts at its first statement, but holds that one's decorators too.
        first = node.body[0].decorators[0] if getattr(node.body[0], "decorators", ()) else node  # type: ignore[union-attr]
        index = bisect_left(self._lines, self.get_metadata(PositionProvider, first).start.line)
        return index < len(self._lines) and self._lines[index] <= self.get_metadata(PositionProvider, node).end.line

    def on_leave(
        self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT
    ) -> cst.CSTNodeT | cst.RemovalSentinel | cst.FlattenSentinel[cst.CSTNodeT]:
        if isinstance(original_node, cst.BaseExpression) and (node := self._take_expression(original_node)):
            return self._rewritten(node, updated_node)  # type: ignore[arg-type, return-value]
        return super().on_leave(original_node, updated_node)

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        assert not self._expressions, "libcst has no node at the place of a fault"
        body = self._block(original_node.body, updated_node.body)
        opening = [self._definition(text, 0, 2) for text in self._plan.opening_definitions]
        self.changes.add_above(self._module.tree.body[0], LineKind.HELPER, self._height(*opening), is_first=True)
        return updated_node.with_changes(body=[*opening, *body])

    def leave_IndentedBlock(self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock) -> cst.BaseSuite:
        return updated_node.with_changes(body=self._block(original_node.body, updated_node.body))

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> cst.SimpleStatementLine:
        if len(original_node.body) == 1:
            return updated_node
        return updated_node.with_changes(body=self._shared_line(original_node.body, updated_node.body))

    def leave_SimpleStatementSuite(
        self, original_node: cst.SimpleStatementSuite, updated_node: cst.SimpleStatementSuite
    ) -> cst.SimpleStatementSuite:
        return updated_node.with_changes(body=self._shared_line(original_node.body, updated_node.body))

    def leave_If(self, original_node: cst.If, updated_node: cst.If) -> cst.If:
        """An `elif` is in no block, and can only get comments."""
        statement = self._statement(original_node)
        if not statement or not is_elif(self._module, statement):
            return updated_node
        return updated_node.with_changes(leading_lines=[*updated_node.leading_lines, *self._comments(statement)])

    def _rewritten(self, node: ast.expr, old: cst.BaseExpression) -> cst.BaseExpression:
        needs_parentheses = isinstance(old, cst.Tuple | cst.GeneratorExp | cst.NamedExpr | cst.Yield)
        new = old if needs_parentheses else old.with_changes(lpar=(), rpar=())
        for rewrite in self._plan.rewrites[node]:
            new = rewrite(new)
        if not needs_parentheses and old.lpar:
            new = new.with_changes(lpar=old.lpar, rpar=old.rpar)
        before, after = self._tree.code_for_node(old), self._tree.code_for_node(new)
        if after != before:
            statement = self._module.statement(node)
            self._changed.add(statement)
            parentheses = [self.get_metadata(PositionProvider, each, None) for each in (*old.lpar, *old.rpar)]
            ends = [line for each in parentheses if each for line in (each.start.line, each.end.line)]
            self.changes.rewrite(node, after.count("\n") - before.count("\n"), also=ends)
            if "\n" in after or has_lines_aligned_after(self._module, self._module.span(node)[1]):
                self._ragged.add(statement)
        return new

    def _shared_line(self, original: Smalls, updated: Smalls) -> Smalls:
        """New statements join the line, as in `if x: a; b`."""
        body: list[cst.BaseSmallStatement] = []
        for old, new in zip(original, updated, strict=True):
            statement = self._statement(old)
            edits = self._plan.statements[statement] if statement else AroundStatement()
            joined = [*edits.before, *([] if edits.is_removed else [new]), *edits.after] or [cst.Pass()]
            if statement and (len(joined) > 1 or edits.is_removed):
                self.changes.rewrite(statement, self._height(*joined) - self._height(new))
                joined = [each.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for each in joined]
                joined[-1] = joined[-1].with_changes(semicolon=new.semicolon)
            body += joined
        return body

    def _block(self, originals: Sequence[cst.BaseStatement], updated: Sequence[cst.BaseStatement]) -> list[Line]:
        body: list[Line] = []
        above: list[cst.EmptyLine] = []  # The user's comments stay on top, also of a statement that goes.
        for old, new in zip(originals, updated, strict=True):
            assert isinstance(old, Line) and isinstance(new, Line)
            parts = old.body if isinstance(old, cst.SimpleStatementLine) else [old]
            first, last = self._statement(parts[0]), self._statement(parts[-1])
            if not (first or last or above):
                body.append(new)
                continue
            above += new.leading_lines
            new = new.with_changes(leading_lines=())
            lines = self._own_line(first, new) if first and len(parts) == 1 else [self._commented(first, new)]
            if lines:
                body += [lines[0].with_changes(leading_lines=[*above, *lines[0].leading_lines]), *lines[1:]]
                above = []
            elif isinstance(new, cst.SimpleStatementLine) and new.trailing_whitespace.comment:
                above.append(cst.EmptyLine(comment=new.trailing_whitespace.comment))
            body += self._definitions(last) if last else []
        return body

    def _own_line(self, statement: ast.stmt, line: Line) -> list[Line]:
        edits = self._plan.statements[statement]
        before, after = ([self._new_line(statement, each) for each in side] for side in (edits.before, edits.after))
        self.changes.add_above(statement, LineKind.INSERTED, self._height(*before))
        self.changes.add_below(statement, LineKind.INSERTED, self._height(*after))
        if isinstance(line, cst.SimpleStatementLine) and edits.is_removed:
            self.changes.rewrite(statement, bool(line.trailing_whitespace.comment) - self._height(line))
            return [*before, *after]
        if isinstance(line, cst.SimpleStatementLine) and statement in self._changed:
            laid_out = self._laid_out(statement, line.body[0], is_ragged=statement in self._ragged)
            self.changes.rewrite(statement, self._height(laid_out) - self._height(line.body[0]))
            line = line.with_changes(body=[laid_out])
        return [*before, self._commented(statement, line), *after]

    def _commented(self, statement: ast.stmt | None, line: Line) -> Line:
        return line.with_changes(leading_lines=self._comments(statement)) if statement else line

    def _comments(self, statement: ast.stmt) -> list[cst.EmptyLine]:
        comments = self._plan.statements[statement].comments
        self.changes.add_above(statement, LineKind.COMMENT, len(comments))
        return [cst.EmptyLine(comment=cst.Comment(text)) for text in comments]

    def _new_line(self, near: ast.stmt, small: cst.BaseSmallStatement) -> cst.SimpleStatementLine:
        return cst.SimpleStatementLine([self._laid_out(near, small, is_ragged=self._height(small) > 0)])

    def _laid_out(self, near: ast.stmt, small: cst.BaseSmallStatement, *, is_ragged: bool) -> cst.BaseSmallStatement:
        style, margin, code = self._plan.style, margin_of(self._module, near), self._tree.code_for_node(small)
        if not (is_ragged or style.overflows(code.replace("\n", f"\n{margin}"), margin)):
            return small
        laid_out = style.format(code, margin)
        if laid_out == code:
            return small
        line = cst.ensure_type(cst.parse_statement(laid_out.replace(f"\n{margin}", "\n")), cst.SimpleStatementLine)
        return small if line.trailing_whitespace.comment else line.body[0]

    def _definitions(self, statement: ast.stmt) -> list[Line]:
        """With two blank lines around each, counting those that the file already has below."""
        texts = self._plan.statements[statement].definitions
        below = self._module.lines[statement.end_lineno : -1][:2]
        missing = len("".join(f"{line}\n" for line in below)[:2].lstrip("\n"))
        made = [self._definition(text, 2, missing * (text is texts[-1])) for text in texts]
        self.changes.add_below(statement, LineKind.HELPER, self._height(*made))
        return made

    def _definition(self, text: str, blank_above: int, blank_below: int) -> Line:
        function = cst.ensure_type(cst.parse_statement(text), cst.FunctionDef)
        body = function.body.with_changes(indent=self._plan.style.indent, footer=[_BLANK] * blank_below)
        return function.with_changes(leading_lines=[_BLANK] * blank_above, body=body)

    def _height(self, *nodes: cst.CSTNode) -> int:
        return sum(self._tree.code_for_node(node).count("\n") for node in nodes)

    def _take_expression(self, node: cst.BaseExpression) -> ast.expr | None:
        """Python counts a tuple's own parentheses as part of it, and libcst does not."""
        has_own = isinstance(node, cst.Tuple | cst.GeneratorExp) and node.lpar
        first, last = (node.lpar[-1], node.rpar[0]) if has_own else (node, node)
        start, end = self.get_metadata(PositionProvider, first).start, self.get_metadata(PositionProvider, last).end
        return self._expressions.pop((self._printed_at(start), self._printed_at(end)), None)

    def _statement(self, node: cst.CSTNode) -> ast.stmt | None:
        return self._statements.get(self._printed_at(self.get_metadata(PositionProvider, node).start))

    def _at(self, line: int, byte_column: int) -> _Point:
        return line, len(self._module.lines[line - 1]) - self._module.column(line, byte_column)

    def _printed_at(self, place: CodePosition) -> _Point:
        return place.line, len(self._printed[place.line - 1]) - place.column
