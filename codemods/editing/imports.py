"""Adding and removing imports, and finding the place for new definitions."""

import ast
from collections.abc import Collection

from ...analysis.program.module import Module
from .editor import Editor

Import = ast.Import | ast.ImportFrom


def remove_names(editor: Editor, statement: Import, aliases: Collection[ast.alias]) -> None:
    """Take names out of an import statement, keeping the comments and layout of the others."""
    if kept := [index for index, alias in enumerate(statement.names) if alias not in aliases]:
        editor.replace_statement(statement, _with_only(editor.module, statement, kept))
    else:
        editor.remove(statement)


def replace_with_imports(editor: Editor, statement: ast.Try, imports: list[str]) -> None:
    """Replace a `try` that holds nothing but imports, keeping its comments."""
    for line in imports:
        editor.insert_after(statement, line)
    editor.remove(statement)


def _with_only(module: Module, statement: Import, indices: list[int]) -> str:
    """The statement with only the names at these places. Each keeps what follows it, and the last gets the ending."""
    (start, end), spans = module.span(statement), [module.span(alias) for alias in statement.names]
    pieces = [(start, spans[0][0]), *((spans[index][0], spans[index + 1][0]) for index in indices[:-1])]
    pieces += [spans[indices[-1]], (spans[-1][1], end)]
    return "".join(module.text[first:last] for first, last in pieces)


def last_header_statement(module: Module, after: ast.stmt | None = None) -> ast.stmt | None:
    """The end of the run of imports that follows `after`, or else of the docstring and imports that open the file."""
    body = module.tree.body
    last = after
    for statement in body[body.index(after) + 1 if after else 0 :]:
        is_docstring = statement is body[0] and ast.get_docstring(module.tree, clean=False) is not None
        if not (isinstance(statement, Import) or is_docstring):
            break
        last = statement
    return last


def add_definition(editor: Editor, text: str, after: ast.stmt | None = None) -> None:
    """Add a function or class below the imports that follow `after`, or else below the file's first imports."""
    place = last_header_statement(editor.module, after)
    if place:
        editor.define_after(place, text)
    else:
        editor.define_first(text)
