"""The names that new code uses in one file, and the imports and helpers that must back them."""

import ast
from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ....analysis.dialects import fluid_api, releases
from ....analysis.dialects.context import Context, Target
from ....analysis.program import names
from ....analysis.program.exports import star_importers
from ....analysis.program.outline import external_names
from ....analysis.program.scopes import bound_name
from ....analysis.usage.layers import is_layer_class
from ....sources.paths import absolute
from ....sources.support_marks import is_support_name
from ... import library
from ...editing.editor import Editor
from ...editing.imports import Import, add_definition, last_header_statement
from ...editing.todos import todo_lines
from ...library import MODULES
from ...library.adapting import adapt
from .earlier_output import pasted_parts, support_module_at
from .import_placement import NewImports, place_imports
from .new_names import names_read
from .results import Guard
from .support.homes import SupportHome
from .support.module_text import SupportNeeds, Wrapper, tidy, wrapper_name


class _Support(NamedTuple):
    spelling: str
    path: Path


class Namespace:
    def __init__(self, editor: Editor, context: Context, home: SupportHome, needless: Set[Guard] = frozenset()) -> None:
        assert context.target
        self.editor, self.module, self.dialect = editor, editor.module, context.dialect
        self.target: Target = context.target
        self.other_dialects = context.other_dialects
        self.memory: dict[object, Any] = {}
        """Where the rules of one family keep what they have seen in this file."""
        self.guards: set[Guard] = set()
        """Those that the mappings offered to drop."""
        self.needless = needless
        self.discarded: set[str] = set()
        """After `finish`: the names that were handed out for code which a later rewrite replaced."""
        self._home = home
        self._is_in_support = False
        self._spellings: dict[str, str] = {}
        self._imports: dict[str, list[str]] = {}
        self._pasted_names: dict[str, str] = {}
        self._pasted_wrappers: dict[tuple[str, str], str] = {}
        self._wrapper_texts: dict[str, str] = {}
        self._supported: dict[str, str | Wrapper] = {}
        """The part or wrapper that each `paddle_support.name` stands for."""
        self._bindings: list[tuple[Import, str]] = []
        self._still_read: list[tuple[int, str]] = []
        self._needs_top_level = False

    def module_name(self, alias: str) -> str:
        """How this file spells one of `MODULES`."""
        if self._is_in_support:
            return alias
        if alias not in self._spellings:
            self._spellings[alias] = self._choose_spelling(alias, MODULES[alias])
        return self._spellings[alias]

    def layers_name(self) -> str:
        """How this file spells `paddle.nn`: as `nn` if it defines Layers, and that can shadow nothing elsewhere."""
        if self._is_in_support or not self._suits_nn:
            return f"{self.module_name('paddle')}.nn"
        if "nn" not in self._spellings:
            self._spellings["nn"] = self._choose_spelling("nn", "paddle.nn")
        return self._spellings["nn"]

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
        """How this file spells a part of the library. The part is delivered only if the new code ends up using it."""
        if self._is_in_support:
            return name
        if name in self._standing_copies or (self._home.pastes and library.parts()[name].is_pastable):
            return self._pasted_name(name)
        spelling = f"{self._support.spelling}.{library.parts()[name].name}"
        self._supported[spelling] = name
        return spelling

    def internal_name(self, dotted: str | None) -> str | None:
        """How this file spells a private name of Paddle, if the support module keeps that."""
        part = library.private_names().get(dotted or "")
        return self.helper_name(part) if part and not (self._is_in_support or self._home.pastes) else None

    @contextmanager
    def wrapper_body(self) -> Iterator[None]:
        """Names are spelled meanwhile for the module in which wrappers are defined."""
        self._is_in_support = not self._home.pastes
        try:
            yield
        finally:
            self._is_in_support = False

    def wrapper_name(self, api: str, parameters: str, body: str) -> str:
        """How this file spells a function that has fluid's parameters and returns `body`."""
        if self._home.pastes:
            style = replace(self.editor.style, indent="    ")
            key = api, body
            if key not in self._pasted_wrappers:
                name = self.editor.names.new("_" + api.rpartition(".")[2].lstrip("_"))
                header, result = style.format(f"def {name}({parameters}):", ""), style.format(f"return {body}", "    ")
                self._pasted_wrappers[key] = name
                self._wrapper_texts[name] = f"{header}\n    {result}"
            return self._pasted_wrappers[key]
        usual = wrapper_name(api)
        code = f'def {usual}({parameters}):\n    """`{api}`, with the arguments that it took."""\n    return {body}'
        wrapper = Wrapper(usual, tidy(code).removeprefix(f"def {usual}"))
        spelling = f"{self._support.spelling}.{self._home.wrapper_names.get(wrapper, usual)}"
        while self._supported.setdefault(spelling, wrapper) != wrapper:  # Until the plan has settled their names.
            spelling += "_"
        return spelling

    def bind(self, statement: Import, name: str, code: str, todo: tuple[str, str] | None = None) -> None:
        """Assign to a name that this import, which is going, has bound. `todo` is a subject and its advice."""
        if self.module.parent(statement) is not self.module.tree:
            self.editor.insert_after(statement, f"{name} = {code}")
            if todo:
                self.editor.todo(statement, *todo)
            return
        comment = todo_lines(self.module, self.editor.style, statement, *todo, ()) if todo else []
        self._bindings.append((statement, "\n".join([*comment, f"{name} = {code}"])))

    def keep_bound(self, alias: str, statement: Import) -> None:
        """Import one of `MODULES` for old code, which had it from this statement."""
        self._still_read.append((self.module.span(statement)[0], self.module_name(alias)))

    def avoid_guarded_imports(self) -> None:
        """An import in a `try` is meant to fail now, so new ones must not follow it there."""
        self._needs_top_level = True

    def finish(self) -> SupportNeeds | None:
        """Add what the new code turned out to use. Returns what it takes from the support module."""
        handed_out = {*self._imports, *self._pasted_names.values(), *self._wrapper_texts, *self._supported}
        bindings = [(self.module.span(statement)[0], text) for statement, text in self._bindings] + self._still_read
        uses = [(offset, names_read(text, handed_out)) for offset, text in self.editor.new_code() + bindings]
        read = {name for _, found in uses for name in found}
        self.discarded = handed_out - read
        definitions = self._definitions(read, handed_out)
        read |= {name for text in definitions for name in names_read(text, {*self._imports, *self._supported})}
        imports = {name: self._imports[name] for name in sorted(read & set(self._imports), key=self._import_order)}
        used = {name.partition(".")[2]: item for name, item in self._supported.items() if name in read}
        if imports or definitions:
            waiting = {self._support.spelling: self._home.below_line} if used else {}
            new = NewImports(imports, uses, waiting, bindings)
            anchor = place_imports(self.editor, new, needs_top_level=bool(definitions) or self._needs_top_level)
            for text in definitions:
                add_definition(self.editor, text, anchor)
        self._place_bindings(self._home.below_line if used else 0)
        if not used:
            return None
        parts = frozenset(item for item in used.values() if isinstance(item, str))
        wrappers = {item: name for name, item in used.items() if isinstance(item, Wrapper)}
        return SupportNeeds(self._support.path, parts, wrappers)

    def _place_bindings(self, below_line: int) -> None:
        """Below the imports and the pasted helpers, which they need."""
        together: dict[ast.stmt | None, list[str]] = {}
        support_import = next((each for each in self.module.tree.body if each.lineno == below_line), None)
        for statement, text in self._bindings:
            after = support_import if support_import and below_line > statement.lineno else statement
            together.setdefault(last_header_statement(self.module, after), []).append(text)
        for place, texts in together.items():
            add_definition(self.editor, "\n".join(texts), place)

    @cached_property
    def _support(self) -> _Support:
        """The support module that the file imports already, or else that of its home."""
        module, home = self.module, self._home
        for name, bindings in module.index.globals.bindings.items():
            may_be_support = isinstance(bindings[0], ast.alias) and is_support_name(bindings[0].name)
            if may_be_support and (path := support_module_at(module, names.lookup(module, module.index.globals, name))):
                return _Support(name, path)
        stem = home.path.stem
        is_free = all(support_module_at(module, meaning) == home.path for meaning in self._meanings(stem))
        spelling = stem if is_free else self.editor.names.new(stem)
        self._imports[spelling] = home.import_lines(absolute(module.path), spelling)
        self._spellings["support"] = spelling
        return _Support(spelling, home.path)

    def _import_order(self, name: str) -> tuple[bool, bool, str]:
        """Other libraries, then Paddle, then the support module."""
        line = self._imports[name][-1]
        return name == self._spellings.get("support"), "paddle" in line, line

    def _choose_spelling(self, alias: str, dotted: str) -> str:
        for node in (node for statement in self._opening_imports for node in statement.names):
            if fluid_api.is_fluid(fluid_api.canonical(node.name)) or releases.gone_part(node.name, self.target):
                continue  # `import paddle.fluid` binds `paddle`, but is about to go.
            if names.imported_symbol(self.module, node) == dotted and self._means_only(bound_name(node), dotted):
                return bound_name(node)
        if not self._means_only(alias, dotted):
            if "." in dotted:
                root, _, rest = dotted.partition(".")
                return f"{self.module_name(root)}.{rest}"
            alias = self.editor.names.new(dotted if alias != dotted else f"{alias}_module")
        self._imports[alias] = [f"import {dotted}" if alias == dotted else f"import {dotted} as {alias}"]
        return alias

    def _means_only(self, name: str, dotted: str) -> bool:
        """Whether the name is free in every scope, or bound to this module alone."""
        return self._meanings(name) <= {dotted}

    def _meanings(self, name: str) -> set[names.Symbol]:
        """In all the scopes of the file."""
        index = self.module.index
        scopes = [index.globals, *(scope for scope in index.opened_by.values() if name in scope.bindings)]
        return {meaning for scope in scopes if (meaning := names.lookup(self.module, scope, name)) is not None}

    @cached_property
    def _suits_nn(self) -> bool:
        module = self.module
        defines_layers = any(is_layer_class(module, each) for each in module.nodes(ast.ClassDef))
        return defines_layers and module.path.name != "__init__.py" and not any(star_importers(module))

    @cached_property
    def _opening_imports(self) -> list[Import]:
        """The top-level imports that run before anything could use Paddle."""
        body = self.module.tree.body
        uses = [node.lineno for node in external_names(self.module)]
        uses += [node.lineno for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        first_use = min(uses, default=len(self.module.lines))
        return [statement for statement in body if isinstance(statement, Import) and statement.lineno < first_use]

    @cached_property
    def _standing_copies(self) -> dict[str, str]:
        """What the file calls each part that an earlier run put into it. A later one is the user's variant."""
        copies = reversed(pasted_parts(self.module).items())
        return {part: getattr(statement, "name", f"_{part}") for statement, part in copies}

    def _pasted_name(self, name: str) -> str:
        if name not in self._pasted_names:
            self._pasted_names[name] = self._standing_copies.get(name) or self.editor.names.new(f"_{name}")
        return self._pasted_names[name]

    def _definitions(self, read: set[str], handed_out: set[str]) -> list[str]:
        wrappers = [text for name, text in self._wrapper_texts.items() if name in read]
        read = read | {name for text in wrappers for name in names_read(text, handed_out)}
        wanted = [name for name, spelling in self._pasted_names.items() if spelling in read]
        return [*map(self._copy, library.with_dependencies(wanted, present=self._standing_copies)), *wrappers]

    def _copy(self, part: library.Part) -> str:
        renames = {name: self.module_name(name) for name in sorted(part.imports) if name in MODULES}
        helpers = sorted(name for name in {part.name, *part.references} if name in library.parts())
        renames.update((name, self._pasted_name(name)) for name in helpers)
        changed = tuple((old, new) for old, new in renames.items() if old != new)
        return adapt(part.text, changed, self.editor.style.quote)
