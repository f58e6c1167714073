"""Collects the edits to one file."""

import ast
from dataclasses import dataclass
from functools import cached_property, reduce

from ...analysis.program.module import Module
from ...sources.source_map import Rendering
from .comments import comments_in
from .fresh_names import FreshNames
from .layout import Style, style_of
from .lines import first_on_line, has_lines_aligned_after, last_on_line
from .precedence import Precedence, precedence_of, required_precedence
from .rendering import Edits, Todo, render
from .todos import todo_lines
from .unwrapping import unwrapped


@dataclass(frozen=True, slots=True)
class Code:
    """The text of an expression, and how tightly it binds."""

    text: str
    precedence: Precedence = Precedence.ATOM

    def placed(self, required: Precedence) -> str:
        return f"({self.text})" if self.precedence < required else self.text


class Editor:
    """Replace inner expressions before outer ones: `code` gives a node with the edits made inside it."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._edits = Edits(module)
        self._replaced: dict[ast.AST, Code] = {}
        self._unwrapped: list[ast.With] = []
        self.names = FreshNames(module)

    @cached_property
    def style(self) -> Style:
        return style_of(self.module)

    @property
    def has_edits(self) -> bool:
        return bool(self._edits.statements)

    def quote_at(self, node: ast.AST) -> str:
        """The file's quote; inside an f-string, the other one than that string's."""
        if string := self.module.enclosing(node, ast.JoinedStr):
            return "'" if self.module.code(string).endswith('"') else '"'
        return self.style.quote

    def code(self, node: ast.expr) -> Code:
        """The node's current text, without any parentheses around it."""
        if node in self._replaced:
            return self._replaced[node]
        text = self._edits.splices.render(*self.module.span(node))
        is_bare_tuple = isinstance(node, ast.Tuple) and not _is_enclosed(text)
        return Code(text, Precedence.BARE if is_bare_tuple else precedence_of(node))

    def replace(self, node: ast.expr, code: Code) -> None:
        """Put new code in an expression's place, in parentheses if that place needs them."""
        start, end = self.module.span(node)
        text = self.module.text
        is_enclosed = text[start - 1 : start] == "(" and text[end : end + 1] == ")"
        placed = code.text if is_enclosed else code.placed(required_precedence(self.module.parent(node), node))
        self._edits.splices.replace(start, end, placed)
        self._replaced[node] = code
        edits = self._edits.statements[self.module.statement(node)]
        edits.is_changed = True
        if "\n" in placed or (len(placed) != end - start and has_lines_aligned_after(self.module, end)):
            edits.is_ragged = True

    def replace_statement(self, statement: ast.stmt, text: str) -> None:
        """Replace a simple statement. The comments that the new text lacks go above it."""
        self._keep_comments(statement, text)
        self._edits.splices.replace(*self.module.span(statement), text)
        edits = self._edits.statements[statement]
        edits.is_changed, edits.is_ragged = True, False

    def remove(self, statement: ast.stmt) -> None:
        """Its comments stay, and so does what was inserted around it."""
        self._keep_comments(statement, "")
        self._edits.statements[statement].is_removed = True

    def unwrap(self, block: ast.With) -> None:
        """Make a statement of the block's only call, followed by its body. `can_unwrap` must allow that."""
        self._unwrapped.append(block)

    def remove_first_item(self, block: ast.With) -> None:
        """Of several that start on one line."""
        first, second = (self.module.span(item.context_expr)[0] for item in block.items[:2])
        self._edits.splices.replace(first, second, "")
        self._edits.statements[block].is_changed = True

    def is_replaced(self, node: ast.AST) -> bool:
        return node in self._replaced

    def is_removed(self, statement: ast.stmt) -> bool:
        """Whether it goes, alone or with a statement that holds it."""
        nested = [statement, *self.module.ancestors(statement)]
        edits = (self._edits.statements.get(each) for each in nested if isinstance(each, ast.stmt))
        return any(each and each.is_removed for each in edits)

    def remove_lines(self, start: int, end: int) -> None:
        """Remove whole lines that hold no code."""
        self._edits.splices.replace(start, end, "")

    def insert_before(self, statement: ast.stmt, text: str) -> None:
        """Add a simple statement just before another, which must not be an `elif`."""
        self._edits.statements[statement].before.append(text)

    def insert_after(self, statement: ast.stmt, text: str, *, first: bool = False) -> None:
        """Add a simple statement after another, and after those added so far unless it comes `first`."""
        after = self._edits.statements[statement].after
        after.insert(0 if first else len(after), text)

    def define_after(self, statement: ast.stmt, text: str) -> None:
        """Add a function or class, written with four-space indents, after a top-level statement."""
        self._edits.statements[last_on_line(self.module, statement)].definitions.append(text)

    def open_with(self, lines: list[str]) -> None:
        """Add simple statements before the file's first statement."""
        self._edits.opening += lines

    def define_first(self, text: str) -> None:
        """Add a function or class before the file's first statement."""
        self._edits.opening_definitions.append(text)

    def comment(self, node: ast.AST, text: str) -> None:
        """Put a comment line above the logical line that holds the node."""
        self._edits.statements[first_on_line(self.module, self.module.statement(node))].comments.append(text)

    def todo(self, node: ast.AST, subject: str, advice: str) -> None:
        """Say what a person must do, unless a TODO there says so already."""
        statement = first_on_line(self.module, self.module.statement(node))
        todos = self._edits.statements[statement].todos
        added = [line for todo in todos for line in todo.lines]
        if lines := todo_lines(self.module, self.style, statement, subject, advice, added):
            todos.append(Todo(self.module.code(node), lines))

    def new_code(self) -> list[tuple[int, str]]:
        """Every piece of text that the edits add, with the offset near which it goes."""
        pieces = [(start, text) for (start, _), text in self._edits.lasting_splices()]
        for statement, edits in self._edits.statements.items():
            pieces += [(self.module.span(statement)[0], text) for text in edits.before + edits.after]
        return pieces

    def render(self) -> Rendering:
        """The edited file. Call it once."""
        return reduce(unwrapped, (block.lineno for block in self._unwrapped), render(self._edits, self.style))

    def _keep_comments(self, statement: ast.stmt, new_text: str) -> None:
        if inside := comments_in(self.module.code(statement)):
            above = self._edits.statements[first_on_line(self.module, statement)].comments
            staying = (new_text, *above, *self._edits.statements[statement].before)
            kept = {comment for text in staying for comment in comments_in(text)}
            above += [comment for comment in inside if comment not in kept]


def _is_enclosed(text: str) -> bool:
    """Whether a tuple's text is in parentheses of its own, unlike `(a), (b)`."""
    return text.startswith("(") and isinstance(ast.parse(f"({text}.x)", mode="eval").body, ast.Attribute)
