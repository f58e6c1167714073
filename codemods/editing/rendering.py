"""Turning the edits to one file into its new text."""

import ast
import gc
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...analysis.program.module import Module
from ...analysis.program.scopes import position
from ...sources.source_map import LineKind, Rendering
from .layout import Style
from .lines import first_line, first_on_line, is_elif, last_on_line, margin_of, served_lines, shares_line, starts_line
from .patches import Patch, apply_patches
from .splices import Span, Splices

_COLON = re.compile(r"(?:[\s),\\]|#.*)*:")
_FORMATTED_PER_COLLECTION = 30_000
"""In characters."""


class Todo(NamedTuple):
    code: str
    """What it is about."""
    lines: list[str]


@dataclass(slots=True)
class StatementEdits:
    is_changed: bool = False
    is_ragged: bool = False
    """It must be laid out again, even if it fits."""
    is_removed: bool = False
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    todos: list[Todo] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)


class Edits:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.splices = Splices(module.text)
        self.statements: dict[ast.stmt, StatementEdits] = defaultdict(StatementEdits)
        self.opening: list[str] = []
        """Statements that go before the file's first one."""
        self.opening_definitions: list[str] = []

    def lasting_splices(self) -> list[tuple[Span, str]]:
        """The replacements, but for those inside a removed statement."""
        removed = (statement for statement, edits in self.statements.items() if edits.is_removed)
        gone = {span for statement in removed for span in self.splices.spans_inside(*self.module.span(statement))}
        return [(span, text) for span, text in self.splices if span not in gone]


def render(edits: Edits, style: Style) -> Rendering:
    renderer = _Renderer(edits, style)
    renderer.lay_out_changes()
    return apply_patches(edits.module.text, renderer.patches())


class _Renderer:
    def __init__(self, edits: Edits, style: Style) -> None:
        self.module, self.edits, self.style = edits.module, edits, style
        self._uncollected = 0

    def lay_out_changes(self) -> None:
        """Format the changed statements that no longer fit."""
        for statement, edits in self.edits.statements.items():
            if edits.is_changed and not edits.is_removed and (span := self._formattable_span(statement)):
                text, margin = self.edits.splices.render(*span), margin_of(self.module, statement)
                if edits.is_ragged or self.style.overflows(text, margin):
                    self.edits.splices.replace(*span, self._formatted(text, margin))

    def patches(self) -> Iterator[Patch]:
        yield from (Patch(*span, text) for span, text in self.edits.lasting_splices())
        yield from self._opening()
        # Last first: where a block and its last statement end together, what follows the inner one comes first.
        for statement in sorted(self.edits.statements, key=position, reverse=True):
            edits = self.edits.statements[statement]
            if shares_line(self.module, statement):
                yield from self._on_shared_line(statement, edits)
            else:
                yield from self._on_own_line(statement, edits)
            if edits.definitions:
                yield self._below(statement, LineKind.HELPER, self._definitions(statement, edits.definitions))

    def _opening(self) -> Iterator[Patch]:
        added = [(_kind_of(text), f"{self.style.reindent(text)}\n") for text in self.edits.opening]
        if added and self.edits.opening_definitions:
            added.append((LineKind.HELPER, "\n\n"))
        added += [(LineKind.HELPER, f"{self.style.reindent(text)}\n\n\n") for text in self.edits.opening_definitions]
        for kind, text in added:
            top = self._line_start(self.module.tree.body[0])
            yield Patch(top, top, text, kind, ends_line_above=True)

    def _formatted(self, text: str, margin: str) -> str:
        # black's trees are cycles, and a run seldom collects those.
        self._uncollected += len(text)
        if self._uncollected > _FORMATTED_PER_COLLECTION:
            self._uncollected = 0
            gc.collect(0)
        return self.style.format(text, margin)

    def _formattable_span(self, statement: ast.stmt) -> Span | None:
        """A whole simple statement, or the header of a block."""
        start, end = self.module.span(statement)
        if shares_line(self.module, statement) or is_elif(self.module, statement):
            return None
        if isinstance(statement, ast.With):
            last = statement.items[-1].optional_vars or statement.items[-1].context_expr
        elif isinstance(statement, ast.If | ast.While):
            last = statement.test
        elif isinstance(statement, ast.For):
            last = statement.iter
        else:
            return None if hasattr(statement, "body") or hasattr(statement, "cases") else (start, end)
        colon = _COLON.match(self.module.text, self.module.span(last)[1])
        # black may end the header with a comment, which would swallow a body on the same line.
        return (start, colon.end()) if colon and starts_line(self.module, statement.body[0]) else None

    def _on_shared_line(self, statement: ast.stmt, edits: StatementEdits) -> Iterator[Patch]:
        start, end = self.module.span(statement)
        yield from self._above(statement, edits, inserted=[])
        after = [text for text in edits.after if text and not _is_block(text)]
        for text in filter(_is_block, edits.after):  # It cannot join the line, so it follows it.
            margin = margin_of(self.module, first_on_line(self.module, statement))
            last = last_on_line(self.module, statement)
            yield self._below(last, _kind_of(text), self._new_statement(text, margin))
        if edits.is_removed and not (edits.before or after) and (span := self._with_semicolon(statement)):
            yield Patch(*span, "")
        elif edits.is_removed:
            yield Patch(start, end, "; ".join(edits.before + after) or "pass")
        else:
            yield Patch(start, start, "".join(f"{text}; " for text in edits.before))
            yield Patch(end, end, "".join(f"; {text}" for text in after))

    def _with_semicolon(self, statement: ast.stmt) -> Span | None:
        """A statement that goes, with what parts it from its neighbour. None if no other stays on its line."""
        block, span = self.module.block(statement), self.module.span
        index, first = block.index(statement), first_on_line(self.module, statement)
        mates = [each for each in block if first_on_line(self.module, each) is first]
        staying = [each for each in mates if not getattr(self.edits.statements.get(each), "is_removed", False)]
        if not staying:
            return None
        if position(staying[0]) < position(statement):
            return span(block[index - 1])[1], span(statement)[1]
        return span(statement)[0], span(block[index + 1])[0]

    def _on_own_line(self, statement: ast.stmt, edits: StatementEdits) -> Iterator[Patch]:
        margin = margin_of(self.module, statement)
        yield from self._above(statement, edits, inserted=edits.before)
        if edits.is_removed:
            line_end = self._line_end(statement)
            remark = self.module.text[self.module.span(statement)[1] : line_end].lstrip(" \t;")
            kept = margin + remark if remark.startswith("#") else ""
            if self._leaves_block_empty(statement):
                kept += f"{margin}pass\n"
            yield Patch(self._line_start(statement), line_end, kept)
        yield from (self._below(statement, _kind_of(text), self._new_statement(text, margin)) for text in edits.after)

    def _above(self, statement: ast.stmt, edits: StatementEdits, inserted: list[str]) -> Iterator[Patch]:
        """Inserted statements and comments. A TODO goes with its code where that has moved into a temporary."""
        margin = margin_of(self.module, statement)
        added, moved = [], set()
        for new in inserted:
            for todo in edits.todos:
                if todo.code in new and not is_import(new):
                    added.append((LineKind.COMMENT, _at_margin(todo.lines, margin)))
                    moved.add(todo.code)
            added.append((_kind_of(new), self._new_statement(new, margin)))
        added.append((LineKind.COMMENT, _at_margin(edits.comments, margin)))
        for todo in edits.todos:
            if todo.code not in moved or todo.code in self.edits.splices.render(*self.module.span(statement)):
                added.append((LineKind.COMMENT, _at_margin(todo.lines, margin)))
        start = self._line_start(statement)
        return (Patch(start, start, text, kind, served_lines(statement, kind)) for kind, text in added)

    def _below(self, statement: ast.stmt, kind: LineKind, text: str) -> Patch:
        end = self._line_end(statement)
        return Patch(end, end, text, kind, served_lines(statement, kind), ends_line_above=True)

    def _definitions(self, statement: ast.stmt, definitions: list[str]) -> str:
        """With two blank lines around each, counting those that the file already has below."""
        end = self._line_end(statement)
        missing_blank_lines = len(self.module.text[end : end + 2].lstrip("\n"))
        return "".join(f"\n\n{self.style.reindent(text)}\n" for text in definitions) + "\n" * missing_blank_lines

    def _new_statement(self, text: str, margin: str) -> str:
        if "\n" in text or self.style.overflows(text, margin):
            text = self._formatted(text, margin)
        return f"{margin}{text}\n"

    def _leaves_block_empty(self, statement: ast.stmt) -> bool:
        block = self.module.block(statement)
        if block is self.module.tree.body or statement is not block[-1]:
            return False
        each = map(self.edits.statements.get, block)
        return all(edits and edits.is_removed and not edits.before and not edits.after for edits in each)

    def _line_start(self, statement: ast.stmt) -> int:
        return self.module.line_offsets[first_line(statement) - 1]

    def _line_end(self, statement: ast.stmt) -> int:
        """The offset just past the break of its last line."""
        return self.module.line_offsets[statement.end_lineno or statement.lineno]


def _at_margin(lines: list[str], margin: str) -> str:
    return "".join(f"{margin}{line}\n" for line in lines)


def is_import(statement: str) -> bool:
    return statement.startswith(("import ", "from ", "if __package__:"))


def _is_block(statement: str) -> bool:
    return statement.lstrip().startswith("if ")


def _kind_of(statement: str) -> LineKind:
    return LineKind.IMPORT if is_import(statement) else LineKind.INSERTED
