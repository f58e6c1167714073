"""One walk over a syntax tree that records parents, scopes and every binding of a name."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

Function = ast.FunctionDef | ast.AsyncFunctionDef
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_OPENS_SCOPE = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, *COMPREHENSIONS})
_LEAF_FIELDS = frozenset(
    "ctx op ops type_comment type_ignores id attr arg asname module level simple conversion "
    "is_async is_lazy kwd_attrs rest str".split()
)
_BIND_THEIR_NAME = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)
_LEAVES = (ast.Constant, ast.Global, ast.Nonlocal, ast.MatchSingleton)


@cache
def _child_fields(kind: type[ast.AST]) -> tuple[str, ...]:
    """The fields that hold nodes, last first."""
    fields = () if kind in _LEAVES else reversed(kind._fields)
    has_named_child = kind.__name__ == "TypeAlias"
    return tuple(name for name in fields if name not in _LEAF_FIELDS and (name != "name" or has_named_child))


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: "Scope | None"
    bindings: dict[str, list[ast.AST]] = field(default_factory=dict)
    """The nodes that bind each name: a `Name`, `arg`, `alias`, function, class, handler or pattern."""
    star_imports: list[ast.ImportFrom] = field(default_factory=list)
    declared: dict[str, "Scope"] = field(default_factory=dict)
    """Where each `global` and `nonlocal` name lives."""

    def owner(self, name: str) -> "Scope | None":
        """The scope whose variable `name` means here."""
        scope: Scope | None = self
        while scope:
            if name in scope.declared:
                return scope.declared[name]
            if name in scope.bindings and (scope is self or not isinstance(scope.node, ast.ClassDef)):
                return scope
            scope = scope.parent
        return None


class TreeIndex:
    def __init__(self, tree: ast.Module) -> None:
        self.globals = Scope(tree, None)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.scope_of: dict[ast.AST, Scope] = {}
        """The scope in which each node is evaluated."""
        self.opened_by: dict[ast.AST, Scope] = {tree: self.globals}
        self.by_type: dict[type, list[ast.AST]] = defaultdict(list)
        self._walk(tree)
        self._bind_names()

    def _walk(self, tree: ast.Module) -> None:
        # Iterative, because real files nest deeper than Python's recursion limit. This is the hottest loop of a run.
        parents, scope_of, by_type = self.parents, self.scope_of, self.by_type
        pending: list[ast.AST] = [tree]
        scope_of[tree] = self.globals
        while pending:
            node = pending.pop()
            kind: type = type(node)
            by_type[kind].append(node)
            scope = scope_of[node]
            if kind in _OPENS_SCOPE:
                self._open_scope(node, scope)
            for name in _child_fields(kind):
                value = getattr(node, name)
                for child in reversed(value) if type(value) is list else (value,):
                    if child is not None:
                        parents[child] = node
                        scope_of.setdefault(child, scope)
                        pending.append(child)

    def _open_scope(self, node: ast.AST, outer: Scope) -> None:
        inner = self.opened_by[node] = Scope(node, outer)
        inside: list[ast.AST] = []
        if isinstance(node, COMPREHENSIONS):
            inside += ast.iter_child_nodes(node)
            self.scope_of[node.generators[0].iter] = outer
        elif isinstance(node, Function | ast.Lambda | ast.ClassDef):
            inside += node.body if isinstance(node.body, list) else [node.body]
            if not isinstance(node, ast.ClassDef):
                for parameter in parameters_of(node.args):
                    inner.bindings[parameter.arg] = [parameter]
        self.scope_of.update(dict.fromkeys(inside, inner))

    def _bind_names(self) -> None:
        for node in self.by_type[ast.Global]:
            assert isinstance(node, ast.Global)
            self.scope_of[node].declared.update(dict.fromkeys(node.names, self.globals))
        for node in self.by_type[ast.Nonlocal]:
            assert isinstance(node, ast.Nonlocal)
            scope = self.scope_of[node]
            scope.declared.update(dict.fromkeys(node.names, scope.parent or self.globals))
        for node in self.by_type[ast.Name]:
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                self._bind(node.id, node)
        for node in self.by_type[ast.alias]:
            statement = self.parents[node]
            assert isinstance(node, ast.alias)
            if node.name == "*" and isinstance(statement, ast.ImportFrom):
                self.globals.star_imports.append(statement)
            else:
                self._bind(bound_name(node), node)
        for kind in _BIND_THEIR_NAME:
            for node in self.by_type[kind]:
                if name := getattr(node, "name", None):
                    self._bind(name, node)
        for scope in self.opened_by.values():
            for nodes in scope.bindings.values():
                nodes.sort(key=position)

    def _bind(self, name: str, node: ast.AST) -> None:
        scope = self.scope_of[node]
        if isinstance(self.parents[node], ast.NamedExpr):
            while isinstance(scope.node, COMPREHENSIONS) and scope.parent:
                scope = scope.parent
        scope.declared.get(name, scope).bindings.setdefault(name, []).append(node)


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [parameter for parameter in every if parameter]


def is_static_method(function: Function) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "staticmethod" for node in function.decorator_list)


def is_class_method(function: Function) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "classmethod" for node in function.decorator_list)


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def end_position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
