"""Taking out the imports that fail on the target, and binding otherwise what the file still needs of them."""

import ast
from collections.abc import Collection
from copy import copy
from typing import Protocol

from ....analysis.dialects import fluid_api, releases
from ....analysis.dialects.context import Target
from ....analysis.program import names
from ....analysis.program.exports import offers_alias
from ....analysis.program.import_fallbacks import (
    catches_import_error,
    has_fallback,
    imports_tried,
    passed_over,
    statements_tried,
    written_name,
)
from ....analysis.program.module import Module
from ....analysis.program.outline import external_names
from ....analysis.program.scopes import bound_name
from ....analysis.program.stand_ins import stands_for_import
from ....analysis.usage.rebinding import is_read_before_rebinding
from ...editing.imports import Import, remove_names, replace_with_imports
from .leftovers import UNSEEN_IMPORT, is_absent, root_of, stand_in_for_import, write_stand_in
from .namespace import Namespace
from .site import Decline
from .use_log import UseLog


class ImportJudge(Protocol):
    def is_suppressed(self, node: ast.AST) -> bool: ...

    def new_name_of(self, node: ast.AST, name: str) -> str:
        """The code that can stand for it in every use. Raises `Decline`."""


def alias_statements(module: Module, target: Target) -> dict[ast.expr, ast.Assign]:
    """Statements like `L = fluid.layers`, by their value. Uses of the alias are rewritten, so they can go."""
    exported = names.exported_names(module)
    found: dict[ast.expr, ast.Assign] = {}
    for statement in module.nodes(ast.Assign):
        name = statement.targets[0]
        if not isinstance(name, ast.Name) or statement.value not in external_names(module):
            continue
        if (
            is_absent(names.lookup(module, module.scope(name), name.id), target)
            and name.id not in exported
            and (stands_for_import(statement.value) or not offers_alias(module, name))
        ):
            found[statement.value] = statement
    return found


def absent_import(module: Module, alias: ast.alias, target: Target) -> str | None:
    """The name that it imports, if the target lacks that."""
    if isinstance(module.parent(alias), ast.Import):
        symbol: object = fluid_api.canonical(alias.name) if alias.name.startswith("paddle.") else None
    else:
        symbol = names.imported_symbol(module, alias)
    return str(symbol) if is_absent(symbol, target) else None


class ImportRemover:
    def __init__(self, namespace: Namespace, judge: ImportJudge, log: UseLog) -> None:
        self.namespace, self.judge, self.log = namespace, judge, log
        self.editor, self.module, self.target = namespace.editor, namespace.module, namespace.target
        self._needed: dict[tuple[object, str], list[ast.expr]] = {}
        """The uses that stay as they were, by the scope and name that they start from."""

    def run(self, left: Collection[ast.expr], aliases: dict[ast.expr, ast.Assign]) -> None:
        """`left` holds the names that stay in the code as they were."""
        for use in left:
            self._need(use)
        for value, statement in reversed(aliases.items()):
            uses = self._needed.get(self._variable(statement.targets[0]))
            if not uses:
                self.editor.remove(statement)
            elif any(map(self.judge.is_suppressed, uses)):
                self._needed.setdefault(self._variable(root_of(self.module, value)), []).extend(uses)
            elif not write_stand_in(self.namespace, value, external_names(self.module)[value]):
                self._need(value)
        for attempt in self.module.nodes(ast.Try):
            self._settle_choice(attempt)
        for each in self.module.imports():
            if not self.editor.is_removed(each):
                self._edit(each)

    def _need(self, use: ast.expr) -> None:
        self._needed.setdefault(self._variable(root_of(self.module, use)), []).append(use)

    def _variable(self, node: ast.AST) -> tuple[object, str]:
        name = bound_name(node) if isinstance(node, ast.alias) else getattr(node, "id", "")
        return self.module.scope(node).owner(name), name

    def _absent(self, alias: ast.alias) -> str | None:
        return absent_import(self.module, alias, self.target)

    def _settle_choice(self, attempt: ast.Try) -> None:
        """A `try` that only chooses between Paddle's versions becomes the imports that work."""
        aliases, losers = list(imports_tried(attempt)), passed_over(self.module)
        if not any(alias in losers for alias in aliases) or self.editor.is_removed(attempt):
            return
        is_plain = not (attempt.orelse or attempt.finalbody) and all(map(catches_import_error, attempt.handlers))
        if not is_plain or not all(isinstance(each, Import) for each in statements_tried(attempt)):
            return
        chosen = [alias for alias in aliases if alias not in losers]
        working = [alias for alias in chosen if not self._absent(alias)]
        if any(alias not in losers.values() for alias in working) or any(map(self.judge.is_suppressed, aliases)):
            return
        if not any(self._is_still_bound(alias) for alias in chosen if alias not in working):
            replace_with_imports(self.editor, attempt, [self._alone(alias) for alias in working])

    def _alone(self, alias: ast.alias) -> str:
        statement = copy(self.module.parent(alias))
        assert isinstance(statement, Import)
        statement.names = [alias]
        return ast.unparse(statement)

    def _edit(self, statement: Import) -> None:
        first = statement.names[0]
        if first.name == "*":
            if source := self._absent(first):
                self._narrow_star_import(statement, source)
        elif going := [alias for alias in statement.names if self._can_go(statement, alias)]:
            remove_names(self.editor, statement, going)

    def _is_still_bound(self, alias: ast.alias) -> bool:
        return self._variable(alias) in self._needed or self._has_unseen_uses(alias)

    def _has_unseen_uses(self, alias: ast.alias) -> bool:
        """Whether it is exported, or read through a name that has other meanings too."""
        module, name = self.module, bound_name(alias)
        if name in names.exported_names(module) and module.scope(alias) is module.index.globals:
            return True
        is_ambiguous = isinstance(names.lookup(module, module.scope(alias), name), names.Variable)
        return is_ambiguous and is_read_before_rebinding(module, alias)

    def _can_go(self, statement: Import, alias: ast.alias) -> bool:
        """If so, what the file still needs of it has been bound."""
        module, name = self.module, self._absent(alias)
        chosen = passed_over(module).get(alias, alias)
        if not (name or self._absent(chosen)):
            return self._is_namesake_of_removed_module(alias)
        uses = self._needed.get(self._variable(alias), [])
        if any(map(self.judge.is_suppressed, [alias, *uses])):
            return False
        if not self._absent(chosen) or (self._is_still_bound(chosen) and self._falls_back_on_base(chosen)):
            self.namespace.avoid_guarded_imports()
            return False
        if alias is not chosen or not name:
            return True
        if isinstance(statement, ast.Import) and not alias.asname:
            self._keep_paddle_bound(statement)
        elif self._has_unseen_uses(alias):
            return self._bind_for_any_use(statement, alias, name)
        elif uses:
            self.namespace.bind(statement, bound_name(alias), stand_in_for_import(self.namespace, alias, name))
        return True

    def _is_namesake_of_removed_module(self, alias: ast.alias) -> bool:
        """Paddle 3 has another `paddle.compat`. Its import goes if only the old one's names were taken from it."""
        module, variable = self.module, self._variable(alias)
        if not releases.gone_part(written_name(module, alias), "2.6") or self.judge.is_suppressed(alias):
            return False
        uses = (
            name for node, name in external_names(module).items() if self._variable(root_of(module, node)) == variable
        )
        is_replaced = all(is_absent(name, self.target) for name in uses)
        return is_replaced and bound_name(alias) != "paddle" and not self._is_still_bound(alias)

    def _falls_back_on_base(self, chosen: ast.alias) -> bool:
        others = (other for other, each in passed_over(self.module).items() if each is chosen)
        return any(written_name(self.module, other).startswith("paddle.base") for other in others)

    def _keep_paddle_bound(self, statement: Import) -> None:
        """`import paddle.fluid` also binds `paddle`."""
        for node, name in external_names(self.module).items():
            root = root_of(self.module, node)
            is_kept = not is_absent(name, self.target) or self._variable(root) in self._needed
            if getattr(root, "id", "") == "paddle" and is_kept:
                self.namespace.keep_bound("paddle", statement)
                return

    def _bind_for_any_use(self, statement: Import, alias: ast.alias, name: str) -> bool:
        try:
            self.namespace.bind(statement, bound_name(alias), self.judge.new_name_of(alias, name))
        except Decline as error:
            if has_fallback(self.module, alias):
                self.log.add_note(alias, name, "this import now fails, so its fallback is used.")
                self.namespace.avoid_guarded_imports()
                return False
            self.log.add_leftover(alias, name, str(error))
            code = stand_in_for_import(self.namespace, alias, name)
            self.namespace.bind(statement, bound_name(alias), code, todo=(name, str(error)))
        return True

    def _narrow_star_import(self, statement: Import, source: str) -> None:
        """Name what a suppressed line uses, so that the import no longer hides builtins that new code calls."""
        if not fluid_api.is_fluid(source):
            advice = f"{UNSEEN_IMPORT}. Import each name that is needed, and migrate again."
            self.log.add_leftover(statement.names[0], f"{source}.*", advice)
            self.editor.todo(statement, f"{source}.*", advice)
        if used := sorted({name for owner, name in self._needed if not owner} & fluid_api.star_exports(source)):
            self.editor.replace_statement(
                statement, f"from {getattr(statement, 'module', '')} import {', '.join(used)}"
            )
        else:
            self.editor.remove(statement)
