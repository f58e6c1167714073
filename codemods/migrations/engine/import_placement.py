"""Where a file's new imports go, so that they run when its old ones did."""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from ....analysis.dialects import fluid_api
from ....analysis.program import names
from ....analysis.program.module import Module
from ...editing.editor import Editor
from ...editing.imports import Import, last_header_statement

Imports = Mapping[str, list[str]]


class NewImports(NamedTuple):
    #: The statements that bind each name.
    lines: Imports
    #: The offset of each piece of new code, and the new names that it reads.
    uses: list[tuple[int, set[str]]]
    #: For a name that can be imported only below a top-level import of the file, that import's line.
    below: Mapping[str, int]
    #: The offset and text of new code that takes the place of an import.
    bindings: list[tuple[int, str]]


class _Cover(NamedTuple):
    """The stretch of text that runs only after an import has."""

    statement: Import
    start: int
    end: int


def place_imports(editor: Editor, new: NewImports, *, needs_top_level: bool) -> ast.stmt | None:
    """Put the imports where the file imported Paddle. Returns the top-level statement that they stand by."""
    module = editor.module
    new_code = (offset for offset, text in editor.new_code() if not text.startswith(("import ", "from ")))
    first_use = min([*new_code, *(offset for offset, _ in new.bindings)], default=0)
    paddle_imports = [each for each in _paddle_imports(module) if not _is_in_removed_block(editor, each)]
    early = [
        node for node in paddle_imports if module.parent(node) is module.tree and module.span(node)[0] <= first_use
    ]
    if early:
        in_run = last_header_statement(module, early[0])
        last = [node for node in early if in_run and node.lineno <= in_run.lineno][-1]
        return _place_at_top(editor, new, last)
    if not needs_top_level and _place_lazily(editor, new, paddle_imports):
        return None
    # After the last import, since the file may set flags in the environment before it imports what loads Paddle.
    above = [node for node in module.tree.body if isinstance(node, Import) and module.span(node)[0] <= first_use]
    return _place_at_top(editor, new, above[-1] if above else last_header_statement(module))


def _is_in_removed_block(editor: Editor, statement: Import) -> bool:
    holder = editor.module.enclosing(statement, ast.Try)
    return holder is not None and editor.is_removed(holder)


def _place_at_top(editor: Editor, new: NewImports, anchor: ast.stmt | None) -> ast.stmt | None:
    late = {name: line for name, line in new.below.items() if line > (anchor.lineno if anchor else 0)}
    lines = _lines(new.lines, new.lines.keys() - late.keys())
    if anchor:
        _insert(editor, anchor, lines)
    else:
        editor.open_with(lines)
    for name, line in late.items():
        statement = next(node for node in editor.module.tree.body if node.lineno == line and isinstance(node, Import))
        _insert(editor, last_header_statement(editor.module, statement) or statement, new.lines.get(name, []))
    return anchor


def _place_lazily(editor: Editor, new: NewImports, paddle_imports: list[Import]) -> bool:
    """Keep imports inside functions and `try` blocks there, if they cover all new code."""
    covers = list(_covers(editor.module, paddle_imports))
    needs: dict[Import, set[str]] = defaultdict(set)
    for offset, read in new.uses:
        if used := new.lines.keys() & read:
            index = bisect_right(covers, offset, key=lambda cover: cover.start) - 1
            if index < 0 or offset >= covers[index].end:
                return False
            needs[covers[index].statement] |= used
    for statement, needed in needs.items():
        _insert(editor, statement, _lines(new.lines, needed))
    return True


def _covers(module: Module, paddle_imports: list[Import]) -> Iterator[_Cover]:
    """The rest of each import's block; of the file, for one in a top-level `try`. One inside another is left out."""
    end = 0
    for statement in paddle_imports:
        start, parent = module.span(statement)[0], module.parent(statement)
        is_optional = isinstance(parent, ast.Try) and module.parent(parent) is module.tree and statement in parent.body
        if start >= end:
            end = len(module.text) if is_optional else module.span(module.block(statement)[-1])[1]
            yield _Cover(statement, start, end)


def _insert(editor: Editor, statement: ast.stmt, lines: list[str]) -> None:
    for line in reversed(lines):
        editor.insert_after(statement, line, first=True)


def _paddle_imports(module: Module) -> Iterable[Import]:
    for statement in module.imports():
        symbols = (names.imported_symbol(module, alias) for alias in statement.names)
        if any(isinstance(symbol, str) and fluid_api.is_paddle(symbol) for symbol in symbols):
            yield statement


def _lines(imports: Imports, wanted: Container[str]) -> list[str]:
    return list(dict.fromkeys(line for name, lines in imports.items() if name in wanted for line in lines))
