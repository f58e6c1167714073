"""An outdated place, and the edits that its mend may make."""

import ast
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ...analysis.program import names
from ...analysis.program.module import Module
from ...analysis.program.scopes import bound_name, position
from ...sources.source_map import Rendering
from ..editing.editor import Code, Editor
from ..editing.imports import Import, last_header_statement, remove_names
from ..editing.precedence import Precedence, precedence_of

_LOADED_ON_DEMAND = frozenset({"collections.abc", "scipy.special", "urllib.parse", "urllib.request"})


class Outdated(NamedTuple):
    node: ast.AST
    #: What is wrong, and what to write.
    message: str
    mend: "Callable[[Mender], None] | None" = None
    #: False if it fails only with some versions or values, and so gets a note.
    is_certain: bool = True
    #: The mend writes a name that came after NumPy 1.19.
    needs_new_numpy: bool = False


class Mender:
    def __init__(self, module: Module) -> None:
        self.module, self.editor = module, Editor(module)
        self._new_imports: dict[str, None] = {}
        self._new_names: dict[str, str] = {}
        self._moved: dict[Import, dict[ast.alias, str]] = defaultdict(dict)

    def write(self, node: ast.expr, code: str) -> None:
        self.editor.replace(node, Code(code, precedence_of(ast.parse(f"({code})", mode="eval").body)))

    def atom(self, node: ast.expr) -> str:
        """Its code as mended so far, in parentheses if an attribute could not follow it."""
        return self.editor.code(node).placed(Precedence.ATOM)

    def spelled(self, name: str, near: ast.AST) -> str:
        """Code for a canonical name, through an import that the file has or now gets."""
        package, _, last = name.rpartition(".")
        if package == "builtins" and not self.module.scope(near).owner(last):
            return last
        if package in _LOADED_ON_DEMAND and not self._imports_plainly(package):
            self._new_imports[f"import {package}"] = None
            if not self.editor.names.is_taken(package.partition(".")[0]):
                return name
        owner, rest = package, last
        while owner:
            if bound := self._name_for(owner, near):
                return f"{bound}.{rest}"
            owner, _, part = owner.rpartition(".")
            rest = f"{part}.{rest}"
        if package not in self._new_names:
            parent, _, stem = package.rpartition(".")
            bound = self._new_names[package] = self.editor.names.new("np" if stem == "numpy" else stem)
            self._new_imports[import_line(parent, stem, bound)] = None
        return f"{self._new_names[package]}.{last}"

    def import_instead(self, alias: ast.alias, line: str) -> None:
        """Take one name out of its import statement, and add this line if there is one."""
        statement = self.module.parent(alias)
        assert isinstance(statement, Import)
        self._moved[statement][alias] = line

    def render(self) -> Rendering | None:
        for statement, lines in self._moved.items():
            remove_names(self.editor, statement, lines)
            for line in _merged(list(filter(None, lines.values()))):
                self.editor.insert_after(statement, line)
        if self._new_imports and (header := last_header_statement(self.module)):
            for line in self._new_imports:
                self.editor.insert_after(header, line)
        elif self._new_imports:
            self.editor.open_with(list(self._new_imports))
        return self.editor.render() if self.editor.has_edits else None

    def _imports_plainly(self, package: str) -> bool:
        return any(alias.name == package for each in self.module.nodes(ast.Import) for alias in each.names)

    def _name_for(self, package: str, near: ast.AST) -> str | None:
        module, scope = self.module, self.module.scope(near)
        bound = (bound_name(alias) for alias in module.nodes(ast.alias) if position(alias) < position(near))
        return next((name for name in bound if name != "*" and names.lookup(module, scope, name) == package), None)


def import_line(package: str, name: str, bound: str) -> str:
    return f"{f'from {package} ' if package else ''}import {name}{'' if bound == name else f' as {bound}'}"


def _merged(lines: list[str]) -> list[str]:
    """With one `from` import for each package."""
    by_start: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        start, _, name = line.partition(" import ")
        by_start[start].append(name)
    return [f"{start} import {', '.join(taken)}" if all(taken) else start for start, taken in by_start.items()]
