"""What a name means, through aliases, star imports and the project's own modules."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..dialects import fluid_api
from .import_fallbacks import passed_over
from .import_graph import LIBRARIES
from .module import Module, per_module
from .project import Project, module_at
from .scopes import Function, Scope, position
from .stand_ins import stands_for_import, stood_in_for

_BUILTINS = frozenset(dir(builtins))
_LONGEST_ALIAS_CHAIN = 50


@dataclass(frozen=True)
class Definition:
    """A function or class of the project."""

    module: Module
    node: Function | ast.ClassDef


@dataclass(frozen=True)
class Variable:
    """A variable of the project that is no mere alias."""

    module: Module
    scope: Scope
    name: str

    @property
    def bindings(self) -> list[ast.AST]:
        return self.scope.bindings[self.name]


Symbol = str | Path | Definition | Variable
"""A `str` is the canonical dotted name of something outside the project; a `Path` is a module of it."""

_Trail = frozenset[tuple[Scope, str]]
"""The names whose meaning is being looked up, so that a cycle of aliases or imports ends."""


def qualified_name(module: Module, node: ast.AST) -> str | None:
    """The canonical name of something outside the project: `fluid.layers.fc`, `numpy.ones`, `builtins.len`."""
    symbol = resolve(module, node)
    return symbol if isinstance(symbol, str) else None


def resolve(module: Module, node: ast.AST, trail: _Trail = frozenset()) -> Symbol | None:
    """What a name or a dotted name refers to."""
    if trail or node not in module.index.parents:
        return _resolved(module, node, trail)
    known = _meanings(module)
    if node not in known:
        known[node] = _resolved(module, node, trail)
    return known[node]


@per_module
def _meanings(module: Module) -> dict[ast.AST, Symbol | None]:
    """Filled in as they are asked for. Most rules ask about each call."""
    return {}


def _resolved(module: Module, node: ast.AST, trail: _Trail) -> Symbol | None:
    attributes = []
    while access := attribute_access(module, node):
        node, attribute = access
        attributes.append(attribute)
    if isinstance(node, ast.Name) and node in module.index.scope_of:
        symbol = lookup(module, module.scope(node), node.id, trail)
        if symbol is None and node.id in _BUILTINS:
            symbol = f"builtins.{node.id}"
    elif not (symbol := stood_in_for(node)):
        return None
    for attribute in reversed(attributes):
        symbol = member(module, symbol, attribute, trail)
    return symbol


def attribute_access(module: Module, node: ast.AST) -> tuple[ast.expr, str] | None:
    """The owner and the name in `owner.name`, or in `getattr(owner, "name")`."""
    if isinstance(node, ast.Attribute):
        return node.value, node.attr
    match node:
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name))], []) if name.isidentifier():
            scope = module.index.scope_of.get(node)
            return (owner, name) if scope and not scope.owner("getattr") else None
    return None


def lookup(module: Module, scope: Scope, name: str, trail: _Trail = frozenset()) -> Symbol | None:
    """What a name means in a scope; None for a builtin or an unbound name."""
    owner = scope.owner(name) or module.index.globals
    if (owner, name) in trail:
        return None
    if trail:  # An answer found inside an import cycle may be partial, so it is not kept.
        return _meaning(module, owner, name, trail | {(owner, name)})
    return module.fact((owner, name), lambda: _meaning(module, owner, name, frozenset({(owner, name)})))


def member(module: Module, owner: Symbol | None, attribute: str, trail: _Trail = frozenset()) -> Symbol | None:
    if isinstance(owner, str):
        return fluid_api.member(owner, attribute)
    if not isinstance(owner, Path):
        return None
    imported = module.project.imported(owner)
    found = lookup(imported, imported.index.globals, attribute, trail) if imported else None
    if found or (owner.suffix == ".py" and owner.name != "__init__.py"):
        return found
    return module_at((owner.parent if owner.name == "__init__.py" else owner) / attribute)


def imported_symbol(module: Module, alias: ast.alias, trail: _Trail = frozenset()) -> Symbol | None:
    """What one name of an import statement binds; for `*`, the module that it reads."""
    statement = module.parent(alias)
    if not isinstance(statement, ast.ImportFrom):
        return import_target(module, alias.name if alias.asname else alias.name.partition(".")[0])
    owner = import_target(module, statement.module or "", statement.level)
    return owner if alias.name == "*" else member(module, owner, alias.name, trail)


def import_target(module: Module, dotted: str, level: int = 0) -> str | Path | None:
    if level:
        return module.project.locate(module.path, dotted, level)
    if dotted.partition(".")[0] not in LIBRARIES:
        path = module.project.locate(module.path, dotted)
        if path and path != module.path:
            return path
    # A top-level package that happens to be called `fluid` is not Paddle's.
    return None if fluid_api.is_fluid(dotted) else fluid_api.canonical(dotted)


def assigned_value(module: Module, target: ast.AST) -> ast.expr | None:
    """The expression that a plain or pairwise assignment gives to this target."""
    parent = module.parent(target)
    if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        return parent.value
    if isinstance(parent, ast.Tuple | ast.List) and isinstance(target, ast.expr):
        values = assigned_value(module, parent)
        if isinstance(values, ast.Tuple | ast.List) and len(values.elts) == len(parent.elts):
            has_star = any(isinstance(item, ast.Starred) for item in values.elts + parent.elts)
            return None if has_star else values.elts[parent.elts.index(target)]
    return None


@per_module
def exported_names(module: Module) -> frozenset[str]:
    """The strings in `__all__`; empty when the module has none, or computes it."""
    names: set[str] = set()
    for binding in module.index.globals.bindings.get("__all__", ()):
        value = getattr(module.parent(binding), "value", None)
        if not isinstance(value, ast.List | ast.Tuple):
            return frozenset()
        names.update(str(item.value) for item in value.elts if isinstance(item, ast.Constant))
    return frozenset(names)


def lineage(definition: Definition) -> Iterator[Definition | str]:
    """A class and its ancestors, depth first. A class from outside the project ends its branch."""
    seen: list[Definition | str] = []
    pending: list[Symbol | None] = [definition]
    while pending:
        current = pending.pop()
        if isinstance(current, Definition | str) and current not in seen:
            seen.append(current)
            yield current
            if isinstance(current, Definition) and isinstance(current.node, ast.ClassDef):
                pending += [resolve(current.module, base) for base in reversed(current.node.bases)]


def methods_of(definition: Definition) -> Iterator[tuple[Module, ast.FunctionDef]]:
    """Those of a class and of its ancestors in the project, overridden or not."""
    classes = (each for each in lineage(definition) if isinstance(each, Definition))
    return ((each.module, node) for each in classes for node in each.node.body if isinstance(node, ast.FunctionDef))


def find_method(definition: Definition, name: str) -> Definition | None:
    for ancestor in lineage(definition):
        if isinstance(ancestor, Definition):
            for node in ancestor.module.index.opened_by[ancestor.node].bindings.get(name, ()):
                if isinstance(node, Function):
                    return Definition(ancestor.module, node)
    return None


def _meaning(module: Module, scope: Scope, name: str, trail: _Trail) -> Symbol | None:
    """A star import below the last binding, or else what all the bindings agree on."""
    # Lazily, because a variable may have thousands of bindings, and one is enough to show that it is no alias.
    bindings = (node for node in reversed(scope.bindings.get(name, ())) if not _is_import_fallback(module, node))
    last = next(bindings, None)
    for statement in reversed(scope.star_imports):
        if last and position(statement) < position(last):
            break
        if symbol := _star_member(module, statement, name, trail):
            return symbol
    symbol = _bound_symbol(module, last, trail) if last else None
    if symbol and all(_bound_symbol(module, other, trail) == symbol for other in bindings):
        return symbol
    if name in scope.bindings:
        return Variable(module, scope, name)
    return module.partial_run.former_names.get(name) if module.partial_run else None


def _is_import_fallback(module: Module, binding: ast.AST) -> bool:
    """Whether this is the `fluid = None` of an `except ImportError` block, or an import for another Paddle."""
    if isinstance(binding, ast.alias):
        return binding in passed_over(module)
    value = assigned_value(module, binding)
    if not (isinstance(value, ast.Constant) and value.value is None):
        return False
    handler = module.parent(module.statement(binding))
    attempt = module.parent(handler) if isinstance(handler, ast.ExceptHandler) else None
    return isinstance(attempt, ast.Try) and any(
        isinstance(line, ast.Import | ast.ImportFrom) or stands_for_import(getattr(line, "value", None))
        for line in attempt.body
    )


def _star_member(module: Module, statement: ast.ImportFrom, name: str, trail: _Trail) -> Symbol | None:
    owner = import_target(module, statement.module or "", statement.level)
    if isinstance(owner, str):
        return fluid_api.member(owner, name) if name in fluid_api.star_exports(owner) else None
    imported = owner and name in _star_names(module.project, owner) and module.project.imported(owner)
    if not imported:
        return None
    exported = exported_names(imported)
    is_exported = name in exported if exported else not name.startswith("_")
    return lookup(imported, imported.index.globals, name, trail) if is_exported else None


def _star_names(project: Project, path: Path) -> frozenset[str]:
    """All that a star import may give. It outlives the trees, which would be parsed again for each name."""

    def gather() -> frozenset[str]:
        sources: list[str | Path] = [path]
        found: set[str] = set()
        for source in sources:  # It grows meanwhile.
            if isinstance(source, str):
                found |= fluid_api.star_exports(source)
                continue
            own, further = project.fact((_top_names, source), partial(_top_names, project, source))
            found |= own
            sources += [each for each in further if each not in sources]
        return frozenset(found)

    return project.fact((_star_names, path), gather)


def _top_names(project: Project, path: Path) -> tuple[frozenset[str], list[str | Path]]:
    """The names that a module binds, and the modules whose names it takes."""
    module = project.imported(path)
    if not module:
        return frozenset(), []
    top, former = module.index.globals, module.partial_run.former_names if module.partial_run else ()
    sources = (import_target(module, each.module or "", each.level) for each in top.star_imports)
    return frozenset({*top.bindings, *former}), list(filter(None, sources))


def _bound_symbol(module: Module, binding: ast.AST, trail: _Trail) -> Symbol | None:
    if isinstance(binding, ast.alias):
        return imported_symbol(module, binding, trail)
    if isinstance(binding, Function | ast.ClassDef):
        return Definition(module, binding)
    statement = module.parent(binding)
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1 or len(trail) > _LONGEST_ALIAS_CHAIN:
        return None
    if isinstance(module.scope(binding).node, ast.ClassDef):
        return None
    symbol = resolve(module, statement.value, trail)
    if isinstance(symbol, str) and fluid_api.is_fluid(symbol) and not stands_for_import(statement.value):
        return symbol if fluid_api.is_module(symbol) or fluid_api.signature(symbol) else None
    return None if isinstance(symbol, Variable) else symbol
