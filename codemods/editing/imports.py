"""Adding and removing imports, and finding the place for new definitions."""

import ast
from collections.abc import Collection

from ...analysis.module import Module
from .editor import Editor

Import = ast.Import | ast.ImportFrom


def remove_names(editor: Editor, statement: Import, aliases: Collection[ast.alias]) -> None:
    """Take names out of an import statement, keeping the comments and layout of the others."""
    if len(aliases) == len(statement.names):
        for line in editor.module.code(statement).split("\n")[:-1]:
            if "#" in line:
                editor.comment(statement, line[line.index("#") :])
        editor.remove(statement)
        return
    import libcst as cst  # Slow to import, and most files never need it.

    node = cst.ensure_type(cst.parse_statement(editor.module.code(statement)), cst.SimpleStatementLine).body[0]
    assert isinstance(node, cst.Import | cst.ImportFrom) and not isinstance(node.names, cst.ImportStar)
    kept = [new for old, new in zip(statement.names, node.names, strict=True) if old not in aliases]
    kept[-1] = kept[-1].with_changes(comma=node.names[-1].comma)
    text = cst.Module([]).code_for_node(node.with_changes(names=kept))
    for old_line in editor.module.code(statement).split("\n"):
        if "#" in old_line and (comment := old_line[old_line.index("#") :]) not in text:
            editor.comment(statement, comment)
    editor.replace_statement(statement, text)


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
