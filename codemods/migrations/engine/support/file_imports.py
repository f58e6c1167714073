"""What one file shows of how it is run, and of where its imports lead."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .....analysis.program.scopes import Function, bound_name, position
from .....analysis.program.scripts import is_main_block
from .....sources.errors import SourceError
from .....sources.glances import text_of
from .....sources.paths import absolute
from .....sources.source import read_source
from .....sources.syntax import parse
from ....editing.imports import Import

_PATH_EDITS = ("sys.path.append", "sys.path.insert", "sys.path.extend")
_LOADS_BY_PATH = ("spec_from_file_location(", "load_source(", "SourceFileLoader(", "run_path(", "exec(open")
_IMPORTS_BY_NAME = ("__import__(", "import_module(")
_RELATIVE_PATH = re.compile(r"""["']([\w.][\w./-]{0,200})["']""")
_FOLDERS_ABOVE = 3
_DEFINITION = re.compile(r"\n(?:def|class) .*(?:\n+[ \t#)].*)*")


class ImportStatement(NamedTuple):
    """`import module`, or `from ..module import names`."""

    level: int
    module: str
    names: tuple[str, ...]
    line: int
    is_top_level: bool
    #: A support module can be imported just below it: nothing above uses Paddle, and no guard is passed over.
    is_opening: bool


@dataclass(frozen=True)
class FileImports:
    imports: tuple[ImportStatement, ...] = ()
    #: The folders that it adds to `sys.path`, as far as its string literals show them.
    path_entries: tuple[Path, ...] = ()
    edits_path: bool = False
    is_entry: bool = False
    #: Without a main block, it still does something after its last definition.
    acts: bool = False
    loads_by_path: bool = False
    #: It adds a folder that is not written out to `sys.path`, and imports a name that is not either.
    imports_from_anywhere: bool = False
    names_fluid: bool = False

    @property
    def package_depth(self) -> int:
        """How many packages must be around it for its relative imports to work."""
        return max((each.level for each in self.imports if each.is_top_level), default=0)


def read_imports(path: Path) -> FileImports:
    try:
        source = read_source(path)
        tree = _skimmed(source.text, path)
    except SourceError:  # It is reported when it is migrated.
        return FileImports()
    statements = list(_statements(tree))
    imports = [statement for statement in statements if isinstance(statement, Import)]
    edits = [call for statement in statements if (call := _path_edit(statement))] if "sys.path" in source.text else []
    assigned = {
        target.id: statement.value
        for statement in statements
        if isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Name)
    }
    entries = [_folder_in(assigned.get(getattr(call.args[-1], "id", ""), call.args[-1]), path) for call in edits]
    return FileImports(
        imports=tuple(_written(imports, set(tree.body), _opening_end(tree, imports))),
        path_entries=tuple(filter(None, entries)),
        edits_path=bool(edits),
        is_entry=source.is_notebook or any(map(is_main_block, tree.body)),
        acts=_acts(tree),
        loads_by_path=any(call in source.text for call in _LOADS_BY_PATH),
        imports_from_anywhere=None in entries and any(call in source.text for call in _IMPORTS_BY_NAME),
        names_fluid="fluid" in source.text,
    )


def may_load_unseen(file: Path) -> bool:
    """A glance at whether it may load other files without an import statement."""
    text = text_of(file)
    return any(call in text for call in (*_LOADS_BY_PATH, *_IMPORTS_BY_NAME))


def folders_named_in(file: Path, start: Path) -> set[Path]:
    """The folders that its strings name, counted from where the program starts."""
    written = set(_RELATIVE_PATH.findall(text_of(file)))
    return {folder for text in written if os.path.isdir(folder := absolute(start / text))} - {start}


def _skimmed(text: str, path: Path) -> ast.Module:
    """The tree, without the bodies of the definitions below the imports that import nothing. They are most of it."""

    def emptied(definition: re.Match[str]) -> str:
        code = definition[0]
        is_needed = "import" in code or "sys.path" in code or any(code.count(quote * 3) % 2 for quote in "'\"")
        return code if is_needed else "\ndef _(): pass" + "\n" * (code.count("\n") - 1)

    start = max(text.rfind("\nimport "), text.rfind("\nfrom "), 0)
    try:
        return parse(text[:start] + _DEFINITION.sub(emptied, text[start:]), path)
    except SourceError:  # A definition went on at the margin, inside brackets.
        return parse(text, path)


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            yield node
        for field in ("finalbody", "orelse", "handlers", "cases", "body"):
            pending += reversed(getattr(node, field, ()))


def _written(imports: list[Import], top_level: set[ast.stmt], opening_end: float) -> Iterator[ImportStatement]:
    for node in imports:
        place = node.lineno, node in top_level, node in top_level and node.lineno < opening_end
        if isinstance(node, ast.ImportFrom):
            yield ImportStatement(node.level, node.module or "", tuple(alias.name for alias in node.names), *place)
        else:
            yield from (ImportStatement(0, alias.name, (), *place) for alias in node.names)


def _opening_end(tree: ast.Module, imports: list[Import]) -> float:
    """The first line that may use Paddle, or that imports it under a guard."""
    of_paddle = [node for node in imports if "paddle" in _top_names(node)]
    is_guarded = bool(of_paddle) and not set(of_paddle).intersection(tree.body)
    end = of_paddle[0].lineno if is_guarded else float("inf")
    foreign = [node for node in imports if not _top_names(node) <= sys.stdlib_module_names]
    bound = {
        bound_name(alias)
        for node in foreign
        if isinstance(node, ast.ImportFrom) or node in of_paddle
        for alias in node.names
    }
    last = max((node.lineno for node in tree.body if isinstance(node, Import)), default=0)
    for statement in (node for node in tree.body if node.lineno <= last and not isinstance(node, Import)):
        read = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if read & bound or ("*" in bound and read - {"os", "sys", "__file__"}):
            return min(end, statement.lineno)
    return end


def _top_names(node: Import) -> set[str]:
    dotted = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
    return {name.partition(".")[0] for name in dotted}


def _acts(tree: ast.Module) -> bool:
    for statement in reversed(tree.body):
        if isinstance(statement, Function | ast.ClassDef | Import):
            break
        inner = _statements(statement)
        if any(isinstance(each, ast.For | ast.While | ast.With) or _is_bare_call(each) for each in inner):
            return True
    return False


def _is_bare_call(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)


def _path_edit(statement: ast.stmt) -> ast.Call | None:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(attr="append" | "insert" | "extend"), [_, *_]) as call):
            return call if ast.unparse(call.func) in _PATH_EDITS else None
    return None


def _folder_in(value: ast.expr, file: Path) -> Path | None:
    """The nearest folder that the expression's strings name, counted from the file's folder or one above it."""
    strings = (node for node in sorted(ast.walk(value), key=position) if isinstance(node, ast.Constant))
    written = "/".join(node.value for node in strings if isinstance(node.value, str) and node.value != "__file__")
    if not written:
        return None
    candidates = [Path(written)] if isinstance(value, ast.Constant) and os.path.isabs(written) else []
    candidates += [absolute(folder / written.lstrip("/")) for folder in file.parents[:_FOLDERS_ABOVE]]
    return next(filter(os.path.isdir, candidates), None)
