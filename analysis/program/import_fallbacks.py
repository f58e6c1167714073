"""Names that a `try` imports from one place in Paddle and its `except` from another."""

import ast
from collections.abc import Iterator

from ..dialects import fluid_api, releases
from .module import Module, per_module
from .scopes import bound_name, position

_CATCH_IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})
# `paddle.base` is what is left of fluid, so code that falls back on it still means fluid's names.
_MODERN, _FLUID, _BASE, _GONE = range(4)


@per_module
def passed_over(module: Module) -> dict[ast.alias, ast.alias]:
    """The imports that do not give their name its meaning, each with the one in the same `try` that does."""
    alternatives: dict[tuple[ast.Try, str], list[tuple[int, ast.alias]]] = {}
    for attempt in module.nodes(ast.Try):
        for alias in imports_tried(attempt):
            if (rank := _rank(module, alias)) is not None and (alias.asname or _is_from_import(module, alias)):
                alternatives.setdefault((attempt, bound_name(alias)), []).append((rank, alias))
    found: dict[ast.alias, ast.alias] = {}
    for ranked in alternatives.values():
        if any(rank in (_FLUID, _GONE) for rank, _ in ranked):
            best, *others = (alias for _, alias in sorted(ranked, key=lambda pair: (pair[0], position(pair[1]))))
            found.update({other: best for other in others if other not in found})
    return found


def imports_tried(attempt: ast.Try) -> Iterator[ast.alias]:
    for statement in statements_tried(attempt):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            yield from statement.names


def statements_tried(attempt: ast.Try) -> Iterator[ast.stmt]:
    """Those of its body and of its handlers for a failed import, also where these try again."""
    yield from attempt.body
    for handler in filter(catches_import_error, attempt.handlers):
        for statement in handler.body:
            yield from statements_tried(statement) if isinstance(statement, ast.Try) else [statement]


def catches_import_error(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(each is None or getattr(each, "id", "") in _CATCH_IMPORT_ERRORS for each in caught)


def has_fallback(module: Module, alias: ast.alias) -> bool:
    """Whether a handler binds the name if this import fails."""
    statement = module.statement(alias)
    attempt = module.parent(statement)
    if not isinstance(attempt, ast.Try) or statement not in attempt.body:
        return False
    handlers = set(filter(catches_import_error, attempt.handlers))
    name = bound_name(alias)
    bindings = (module.scope(alias).owner(name) or module.index.globals).bindings.get(name, ())
    return any(not handlers.isdisjoint(module.ancestors(binding)) for binding in bindings)


def written_name(module: Module, alias: ast.alias) -> str:
    """The dotted name that an import spells."""
    statement = module.parent(alias)
    if isinstance(statement, ast.ImportFrom):
        return f"{'.' * statement.level}{statement.module or ''}.{alias.name}"
    return alias.name


def _is_from_import(module: Module, alias: ast.alias) -> bool:
    return isinstance(module.parent(alias), ast.ImportFrom) and alias.name != "*"


def _rank(module: Module, alias: ast.alias) -> int | None:
    name = written_name(module, alias)
    if name.partition(".")[0] != "paddle":
        return None
    if fluid_api.is_fluid(fluid_api.canonical(name)):
        return _FLUID
    if releases.gone_part(name, "2.6") or releases.is_only_in_beta(name):
        return _GONE
    return _BASE if f"{name}.".startswith("paddle.base.") else _MODERN
