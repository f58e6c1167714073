"""Collects the edits to one file and renders the result."""

import ast
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from ...analysis import names
from ...analysis.module import Module
from ...analysis.scopes import Function
from .layout import Style, style_of
from .precedence import Precedence, precedence_of, required_precedence
from .splices import Splices

TODO = "TODO(unfluid):"
_COLON = re.compile(r"(?:[\s),\\]|#.*)*:")


@dataclass(frozen=True)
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
        self._splices = Splices(module.text)
        self._replaced: dict[ast.AST, Code] = {}
        self._changed: dict[ast.stmt, bool] = {}
        """Whether each changed statement must be laid out again, even if it fits."""
        self._before: dict[ast.stmt, list[str]] = defaultdict(list)
        self._after: dict[ast.stmt, list[str]] = defaultdict(list)
        self._comments: dict[ast.stmt, list[str]] = defaultdict(list)
        self._todos: dict[ast.stmt, list[tuple[str, list[str]]]] = defaultdict(list)
        """The code that each TODO is about, and its lines."""
        self._definitions: dict[ast.stmt, list[str]] = defaultdict(list)
        self._opening: list[str] = []
        self._removed: set[ast.stmt] = set()
        self._numbers: dict[tuple[ast.AST, str], Iterator[int]] = defaultdict(lambda: count(1))
        self._new_names: set[tuple[ast.AST, str]] = set()

    @cached_property
    def style(self) -> Style:
        return style_of(self.module)

    def code(self, node: ast.expr) -> Code:
        """The node's current text, without any parentheses around it."""
        if node in self._replaced:
            return self._replaced[node]
        text = self._splices.render(*self.module.span(node))
        is_bare_tuple = isinstance(node, ast.Tuple) and not _is_enclosed(text)
        return Code(text, Precedence.BARE if is_bare_tuple else precedence_of(node))

    def replace(self, node: ast.expr, code: Code) -> None:
        """Put new code in an expression's place, in parentheses if that place needs them."""
        start, end = self.module.span(node)
        parent = self.module.parent(node)
        text = self.module.text
        is_enclosed = text[start - 1 : start] == "(" and text[end : end + 1] == ")"
        placed = code.text if is_enclosed else code.placed(required_precedence(parent, node))
        self._splices.replace(start, end, placed)
        self._replaced[node] = code
        statement = self.module.statement(node)
        is_ragged = "\n" in placed or self._shifts_aligned_lines(end, len(placed) != end - start)
        self._changed[statement] = self._changed.get(statement, False) or is_ragged

    def replace_statement(self, statement: ast.stmt, text: str) -> None:
        """Replace a simple statement."""
        self._splices.replace(*self.module.span(statement), text)
        self._changed[statement] = False

    def remove(self, statement: ast.stmt) -> None:
        """Remove a simple statement. Its trailing comment stays, and so does what was inserted around it."""
        self._removed.add(statement)

    def insert_before(self, statement: ast.stmt, text: str) -> None:
        """Add a simple statement just before another, which must not be an `elif`."""
        self._before[statement].append(text)

    def insert_after(self, statement: ast.stmt, text: str, *, first: bool = False) -> None:
        """Add a simple statement after another, and after those added so far unless it comes `first`."""
        self._after[statement].insert(0 if first else len(self._after[statement]), text)

    def define_after(self, statement: ast.stmt, text: str) -> None:
        """Add a function or class, written with four-space indents, after a top-level statement."""
        self._definitions[self._line_mates(statement)[-1]].append(text)

    def open_with(self, lines: list[str]) -> None:
        """Add lines before the file's first statement."""
        self._opening += lines

    def define_first(self, text: str) -> None:
        """Add a function or class before the file's first statement."""
        self.open_with(["", ""] * bool(self._opening and self._opening[-1]) + [self.style.reindent(text), "", ""])

    def comment(self, node: ast.AST, text: str) -> None:
        """Put a comment line above the logical line that holds the node."""
        self._comments[self._line_leader(self.module.statement(node))].append(text)

    def todo(self, node: ast.AST, subject: str, advice: str) -> None:
        """Say what a person must do, unless a TODO on this subject already stands there."""
        leader = self._line_leader(self.module.statement(node))
        heading = f"# {TODO} {subject}:"
        standing = [lines[0] for _, lines in self._todos[leader]]
        line = self._first_line(leader) - 2
        while line >= 0 and self.module.lines[line].lstrip().startswith("#"):
            standing.append(self.module.lines[line].lstrip())
            line -= 1
        if not any(comment.startswith(heading) for comment in standing):
            width = max(self.style.line_length - len(self._margin(leader)), 60, len(heading))
            lines = textwrap.wrap(
                f"{heading} {advice}", width, subsequent_indent="#   ", break_long_words=False, break_on_hyphens=False
            )
            self._todos[leader].append((self.module.code(node), lines))

    def fresh_name(self, stem: str, near: ast.AST | None = None) -> str:
        """A name that nothing in the file uses; unique within the scope of `near`, or else the whole file."""
        home = self.module.scope(near).node if near else self.module.tree
        for number in self._numbers[home, stem]:
            name = stem if number == 1 else f"{stem}_{number}"
            if not self.is_taken(name) and not self._new_names & {(home, name), (self.module.tree, name)}:
                break
        self._new_names.add((home, name))
        return name

    def is_taken(self, name: str) -> bool:
        return name in self._names_in_file or bool(names.lookup(self.module, self.module.index.globals, name))

    def new_code(self) -> list[tuple[int, str]]:
        """Every piece of text that the edits add, with the offset near which it goes."""
        pieces = [(start, text) for (start, _), text in self._splices if not self._is_removed(start)]
        for added in (self._before, self._after):
            pieces += [(self.module.span(statement)[0], text) for statement in added for text in added[statement]]
        return pieces

    def render(self) -> str:
        """The edited file. Call it once."""
        touched = {*self._changed, *self._before, *self._after, *self._definitions, *self._removed}
        touched.update(self._comments, self._todos)
        if not touched:
            return self.module.text
        for statement, is_ragged in self._changed.items():
            self._lay_out(statement, is_ragged)
        edits = [(start, end, text) for (start, end), text in self._splices if not self._is_removed(start)]
        if self._opening:
            top = self.module.line_offsets[self._first_line(self.module.tree.body[0]) - 1]
            edits.append((top, top - 1, "".join(f"{line}\n" for line in self._opening)))
        for statement in sorted(touched, key=lambda node: (-node.lineno, -node.col_offset)):
            edits += self._statement_edits(statement)
        pieces: list[str] = []
        done = 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            pieces += self.module.text[done:start], text
            done = max(done, start, end)
        return "".join(pieces) + self.module.text[done:]

    @cached_property
    def _names_in_file(self) -> set[str]:
        bound = {name for scope in self.module.index.opened_by.values() for name in scope.bindings}
        return bound | {node.id for node in self.module.nodes(ast.Name)}

    @cached_property
    def _removed_spans(self) -> list[tuple[int, int]]:
        return [self.module.span(statement) for statement in self._removed if statement in self._changed]

    def _is_removed(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self._removed_spans)

    def _shifts_aligned_lines(self, end: int, is_resized: bool) -> bool:
        """Whether continuation lines are aligned with a bracket that this edit moves."""
        rest = self.module.text[end : self.module.text.index("\n", end)].rstrip()
        return is_resized and rest.count("(") > rest.count(")") and rest.endswith(",")

    def _lay_out(self, statement: ast.stmt, is_ragged: bool) -> None:
        span = self._formattable_span(statement)
        if span and statement not in self._removed:
            text, margin = self._splices.render(*span), self._margin(statement)
            if is_ragged or self.style.overflows(text, margin):
                self._splices.replace(*span, self.style.format(text, margin))

    def _formattable_span(self, statement: ast.stmt) -> tuple[int, int] | None:
        """A whole simple statement, or the header of a block."""
        start, end = self.module.span(statement)
        if self._shares_line(statement) or self.module.text.startswith("elif", start):
            return None
        last: ast.AST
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
        return (start, colon.end()) if colon and self._starts_line(statement.body[0]) else None

    def _statement_edits(self, statement: ast.stmt) -> list[tuple[int, int, str]]:
        start, end = self.module.span(statement)
        margin = self._margin(statement)
        line_start = self.module.line_offsets[self._first_line(statement) - 1]
        line_end = self.module.text.index("\n", end) + 1
        before, after = self._before.get(statement, []), self._after.get(statement, [])
        above = self._lines_above(statement, [] if self._shares_line(statement) else before)
        below = ""
        edits = []
        if self._shares_line(statement):
            if statement in self._removed:
                edits.append((start, end, "; ".join(before + after) or "pass"))
            else:
                edits.append((start, start, "".join(f"{text}; " for text in before)))
                edits.append((end, end, "".join(f"; {text}" for text in after)))
        else:
            below = self._as_lines(after, margin)
            if statement in self._removed:
                remark = self.module.text[end:line_end].lstrip(" \t;")
                kept = margin + remark if remark.startswith("#") else ""
                edits.append((line_start, line_end, kept + f"{margin}pass\n" * self._leaves_block_empty(statement)))
        if definitions := self._definitions.get(statement):
            below += "".join(f"\n\n{self.style.reindent(text)}\n" for text in definitions)
            following = self.module.text[line_end : line_end + 2]
            below += "\n" * (len(following.lstrip("\n")) if following else 0)
        # At one offset, what follows a statement must come before what precedes the next.
        return [(line_start, line_start, above), *edits, (line_end, line_end - 1, below)]

    def _lines_above(self, statement: ast.stmt, inserted: list[str]) -> str:
        """Inserted statements and comments. A TODO goes with its code where that has moved into a temporary."""
        margin, todos = self._margin(statement), self._todos.get(statement, [])
        text, moved = "", set()
        for new in inserted:
            for code, lines in todos:
                if code in new and not new.startswith(("import ", "from ")):
                    text += "".join(f"{margin}{line}\n" for line in lines)
                    moved.add(code)
            text += self._as_lines([new], margin)
        own = self._splices.render(*self.module.span(statement)) if moved else ""
        staying = [line for code, lines in todos if code not in moved or code in own for line in lines]
        return text + "".join(f"{margin}{line}\n" for line in [*self._comments.get(statement, ()), *staying])

    def _as_lines(self, statements: list[str], margin: str) -> str:
        needs_layout = [("\n" in text or self.style.overflows(text, margin)) for text in statements]
        texts = (
            self.style.format(text, margin) if need else text
            for text, need in zip(statements, needs_layout, strict=True)
        )
        return "".join(f"{margin}{text}\n" for text in texts)

    def _leaves_block_empty(self, statement: ast.stmt) -> bool:
        block = self.module.block(statement)
        if block is self.module.tree.body or statement is not block[-1]:
            return False
        return all(line in self._removed and not (self._before.get(line) or self._after.get(line)) for line in block)

    def _first_line(self, statement: ast.stmt) -> int:
        if isinstance(statement, Function | ast.ClassDef) and statement.decorator_list:
            return statement.decorator_list[0].lineno
        return statement.lineno

    def _margin(self, statement: ast.stmt) -> str:
        line = self.module.lines[statement.lineno - 1].lstrip("\f")
        return line[: len(line) - len(line.lstrip())]

    def _starts_line(self, statement: ast.stmt) -> bool:
        return not self.module.lines[statement.lineno - 1].encode()[: statement.col_offset].strip()

    def _shares_line(self, statement: ast.stmt) -> bool:
        """Whether it stands in `if x: y` or `a; b`."""
        if not self._starts_line(statement):
            return True
        end = self.module.span(statement)[1]
        rest = self.module.text[end : self.module.text.index("\n", end)].lstrip(" \t;")
        return bool(rest) and not rest.startswith("#")

    def _line_mates(self, statement: ast.stmt) -> list[ast.stmt]:
        if not self._shares_line(statement):
            return [statement]
        return [line for line in self.module.block(statement) if line.lineno == statement.end_lineno] or [statement]

    def _line_leader(self, statement: ast.stmt) -> ast.stmt:
        while not self._starts_line(statement):
            block = self.module.block(statement)
            index = block.index(statement)
            statement = block[index - 1] if index else self.module.statement(self.module.index.parents[statement])
        return statement


def _is_enclosed(text: str) -> bool:
    """Whether a tuple's text is in parentheses of its own, unlike `(a), (b)`."""
    return text.startswith("(") and isinstance(ast.parse(f"({text}.x)", mode="eval").body, ast.Attribute)
