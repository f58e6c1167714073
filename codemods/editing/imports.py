"""Adding and removing imports, and finding the place for new definitions."""

import ast
import re
from collections.abc import Collection

from ...analysis.program.module import Module
from .editor import Editor

Import = ast.Import | ast.ImportFrom
_COMMENT = re.compile(r"#.*")


def remove_names(editor: Editor, statement: Import, aliases: Collection[ast.alias]) -> None:
    """Take names out of an import statement, keeping the comments and layout of the others."""
    old = editor.module.code(statement)
    kept = [index for index, alias in enumerate(statement.names) if alias not in aliases]
    new = _with_only(old, kept) if kept else ""
    for comment in _COMMENT.findall(old):
        if comment not in new:
            editor.comment(statement, comment)
    if new:
        editor.replace_statement(statement, new)
    else:
        editor.remove(statement)


def replace_with_imports(editor: Editor, statement: ast.Try, imports: list[str]) -> None:
    """Replace a `try` that holds nothing but imports, keeping its comments."""
    for comment in _COMMENT.findall(editor.module.code(statement)):
        editor.comment(statement, comment)
    for line in imports:
        editor.insert_after(statement, line)
    editor.remove(statement)


def _with_only(code: str, indices: list[int]) -> str:
    """An import statement with only the names at these places."""
    import libcst as cst  # Slow to import, and most files never need it.

    node = cst.ensure_type(cst.parse_statement(code), cst.SimpleStatementLine).body[0]
    assert isinstance(node, cst.Import | cst.ImportFrom) and not isinstance(node.names, cst.ImportStar)
    kept = [node.names[index] for index in indices]
    kept[-1] = kept[-1].with_changes(comma=node.names[-1].comma)
    return cst.Module([]).code_for_node(node.with_changes(names=kept))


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
