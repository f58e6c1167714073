"""The names that new code uses in one file, and the imports and helpers that must back them."""

import ast
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from ....analysis.dialects import fluid_api
from ....analysis.program import names
from ....analysis.program.outline import external_names
from ....analysis.program.scopes import bound_name
from ... import library
from ...editing.editor import Editor
from ...editing.imports import Import, add_definition
from .earlier_output import pasted_parts
from .examples import Target
from .import_placement import WORD, place_imports
from .support_module import support_import

MODULES = {
    "paddle": "paddle",
    "F": "paddle.nn.functional",
    "np": "numpy",
    **{name: name for name in "builtins collections contextlib copy functools itertools math numbers os".split()},
    **{name: name for name in "operator pickle sys types warnings weakref".split()},
}
"""What templates and helpers may name without declaring it."""

_DOTTED_PAIR = re.compile(r"(?<![\w.])(\w+)\.(\w+)")


class Namespace:
    def __init__(self, editor: Editor, target: Target, support_path: Path) -> None:
        self.editor, self.module, self.target = editor, editor.module, target
        self.memory: dict[object, Any] = {}
        """Where the rules of one family keep what they have seen in this file."""
        self._support_path = support_path
        self._spellings: dict[str, str] = {}
        self._imports: dict[str, list[str]] = {}
        self._helpers: dict[str, str] = {}
        self._wrappers: dict[str, str] = {}

    def module_name(self, alias: str) -> str:
        """How this file spells one of `MODULES`."""
        if alias not in self._spellings:
            self._spellings[alias] = self._choose_spelling(alias, MODULES[alias])
        return self._spellings[alias]

    def import_before(self, alias: str, statement: ast.stmt) -> str:
        """As `module_name`, for code that goes among the file's imports: the import moves up to this statement."""
        spelling, dotted = self.module_name(alias), MODULES[alias]
        line = f"import {dotted}" if spelling == dotted else f"import {dotted} as {spelling}"
        standing = [node for node in self._opening_imports if ast.unparse(node) == line]
        if not standing or standing[0].lineno > statement.lineno:
            self._imports.pop(spelling, None)
            self.editor.insert_before(statement, line)
            for node in standing:
                self.editor.remove(node)
        return spelling

    def helper_name(self, name: str) -> str:
        """What a helper is called in this file. It is copied in only if the new code ends up using it."""
        if not library.parts()[name].is_pastable:
            raise KeyError(f"`{name}` belongs to the support module")
        if name not in self._helpers:
            self._helpers[name] = self._pasted.get(name) or self.editor.fresh_name(f"_{name}")
        return self._helpers[name]

    def support_name(self, name: str) -> str:
        if "support" not in self._spellings:
            stem = self._support_path.stem
            standing = self.module.index.globals.bindings.get(stem, ())
            is_imported = any(isinstance(node, ast.alias) for node in standing)
            spelling = self._spellings["support"] = stem if is_imported else self.editor.fresh_name(stem)
            if not is_imported:
                self._imports[spelling] = support_import(self.module, self._support_path, spelling)
        return f"{self._spellings['support']}.{library.parts()[name].name}"

    def add_wrapper(self, name: str, text: str) -> None:
        self._wrappers[name] = text

    def finish(self) -> frozenset[str]:
        """Add what the new code turned out to use. Returns the support module's names among it."""
        pieces = self.editor.new_code()
        definitions = self._definitions({word for _, text in pieces for word in WORD.findall(text)})
        code = "\n".join([*(text for _, text in pieces), *definitions])
        words = set(WORD.findall(code))
        imports = {name: self._imports[name] for name in sorted(words & set(self._imports), key=self._import_order)}
        if imports or definitions:
            anchor = place_imports(self.editor, imports, needs_top_level=bool(definitions))
            for text in definitions:
                add_definition(self.editor, text, anchor)
        support = self._spellings.get("support")
        return frozenset(
            name for owner, name in _DOTTED_PAIR.findall(code) if owner == support and name in library.parts()
        )

    def _import_order(self, name: str) -> tuple[bool, bool, str]:
        """Other libraries, then Paddle, then the support module."""
        line = self._imports[name][-1]
        return name == self._spellings.get("support"), "paddle" in line, line

    def _choose_spelling(self, alias: str, dotted: str) -> str:
        for node in (node for statement in self._opening_imports for node in statement.names):
            if fluid_api.is_fluid(fluid_api.canonical(node.name)):
                continue  # `import paddle.fluid` binds `paddle`, but is about to go.
            if names.imported_symbol(self.module, node) == dotted and self._means_only(bound_name(node), dotted):
                return bound_name(node)
        if not self._means_only(alias, dotted):
            if "." in dotted:
                root, _, rest = dotted.partition(".")
                return f"{self.module_name(root)}.{rest}"
            alias = self.editor.fresh_name(dotted if alias != dotted else f"{alias}_module")
        self._imports[alias] = [f"import {dotted}" if alias == dotted else f"import {dotted} as {alias}"]
        return alias

    def _means_only(self, name: str, dotted: str) -> bool:
        """Whether the name is free in every scope, or bound to this module alone."""
        scopes = [scope for scope in self.module.index.opened_by.values() if name in scope.bindings]
        return all(
            names.lookup(self.module, scope, name) in (dotted, None) for scope in [self.module.index.globals, *scopes]
        )

    @cached_property
    def _opening_imports(self) -> list[Import]:
        """The top-level imports that run before anything could use Paddle."""
        body = self.module.tree.body
        uses = [node.lineno for node in external_names(self.module)]
        uses += [node.lineno for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        first_use = min(uses, default=len(self.module.lines))
        return [statement for statement in body if isinstance(statement, Import) and statement.lineno < first_use]

    @cached_property
    def _pasted(self) -> dict[str, str]:
        """What the file calls each part that an earlier run put into it."""
        copies = pasted_parts(self.module).items()
        return {part: getattr(statement, "name", f"_{part}") for statement, part in copies}

    def _definitions(self, words: set[str]) -> list[str]:
        wrappers = [text for name, text in self._wrappers.items() if name in words]
        words = words | {word for text in wrappers for word in WORD.findall(text)}
        needed = library.with_dependencies(name for name, spelling in self._helpers.items() if spelling in words)
        missing = [part for part in needed if self.helper_name(part.name) not in self.module.index.globals.bindings]
        return [*map(self._copy, missing), *wrappers]

    def _copy(self, part: library.Part) -> str:
        from ...library.adapting import adapt  # It imports libcst, which most files never need.

        renames = {name: self.module_name(name) for name in sorted(part.imports) if name in MODULES}
        helpers = sorted(name for name in {part.name, *part.references} if name in library.parts())
        renames.update((name, self.helper_name(name)) for name in helpers)
        changed = tuple((old, new) for old, new in renames.items() if old != new)
        return adapt(part.text, changed, self.editor.style.quote)
