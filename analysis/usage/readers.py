"""Every expression of the project that may read a variable, a definition or an attribute.

Each answer errs towards more readers, and is None where there may be others that no run sees.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...sources.support_marks import is_support_module
from ..program.calls import callee_of, calls_named
from ..program.literals import UNKNOWN
from ..program.module import Module, per_module
from ..program.names import Definition, lineage, resolve
from ..program.outline import mentions, other_dependents_of, other_related_paths
from ..program.reaching import MOST_BINDINGS, reaching_bindings
from ..program.scopes import bound_name
from ..program.scripts import may_be_imported
from ..program.uses import assigned_name, attributes_named, reads_in, reads_of
from ..program.whole_programs import has_only_seen_users, may_be_of_project
from ..values import Kind, value_of
from ..values.origins import Origin
from .printing import is_only_listed

_IMPORT = ("importlib.import_module", "builtins.__import__")
_OTHER_WAYS_TO_A_LAYER = (
    "sublayers named_sublayers children named_children _sub_layers register_forward_post_hook".split()
)
_GIVE_TABLES = ("globals", "locals", "vars")
_LOOKUP_WORDS = ("getattr", "eval", "exec", "__dict__", *_GIVE_TABLES)


class _Lookup(NamedTuple):
    node: ast.AST
    owner: ast.expr | None
    """None stands for the file."""
    is_table: bool = False
    """It gives all the members at once."""


def readers_of_name(module: Module, binding: ast.AST, name: str) -> list[Origin] | None:
    """Of what a target, a parameter or a definition binds."""
    function = module.parent(module.parent(binding) or binding) if isinstance(binding, ast.arg) else None
    scope = module.index.opened_by[function] if function else module.scope(binding).owner(name)
    if not scope or _hides_reads(module):
        return None
    reads = [Origin(module, read) for read in reads_in(module, scope, name) if _may_see(module, read, binding)]
    if isinstance(scope.node, ast.ClassDef):
        outside = readers_of_attribute(module, name)
    elif scope is module.index.globals:
        outside = _readers_of_global(module, name)
    else:
        outside = None if any(module.scope(each) is scope for each in _reads_of_locals(module)) else []
    return None if outside is None else reads + outside


@per_module
def readers_of_attribute(module: Module, name: str) -> list[Origin] | None:
    """On any object, in any program that this file is part of. A library's users leave its private names alone."""
    is_private = name.startswith("_") and not name.endswith("__") and may_be_imported(module)
    if not is_private and not has_only_seen_users(module):
        return None
    found: list[Origin] = []
    for other in files_beside(module, name, *_LOOKUP_WORDS):
        if _hides_reads(other):
            return None
        named = [node for node in attributes_named(other, name) if _is_read(other, node)]
        found += [Origin(other, node) for node in named if not _is_module_or_library(other, node.value)]
        lookups = [each for each in _lookups(other, name) if _may_give_attribute(other, each, name)]
        if any(each.is_table for each in lookups):
            return None
        found += [Origin(other, each.node) for each in lookups]
    return found


@per_module
def stores_of_attribute(module: Module, name: str) -> list[Origin]:
    """The targets that set it, on any object."""
    named = ((file, node) for file in files_beside(module, name) for node in attributes_named(file, name))
    return [Origin(file, node) for file, node in named if isinstance(node.ctx, ast.Store)]


@per_module
def may_reach_sublayers_otherwise(module: Module) -> bool:
    """Whether a program with this file may get at a Layer, or at its result, other than by an attribute."""
    files = files_beside(module, *_OTHER_WAYS_TO_A_LAYER)
    ways = ((file, node) for file in files for name in _OTHER_WAYS_TO_A_LAYER for node in attributes_named(file, name))
    return not all(_hands_on_no_layer(*way) for way in ways)


def _hands_on_no_layer(module: Module, way: ast.Attribute) -> bool:
    """As in `len(self.sublayers())`, or `self._sub_layers["norm"].set_dict(state)`, which goes on by an attribute."""
    match list(islice(module.ancestors(way), 2)):
        case [ast.Call(func=called), user] if called is way:
            return callee_of(module, user) == "builtins.len"
        case [ast.Subscript(), ast.Attribute(attr=name)]:
            return name != "__call__"
    return False


def files_beside(module: Module, *words: str) -> Iterator[Module]:
    """This file, and those of its programs that have one of the words."""
    yield module
    yield from _having(module, other_related_paths(module), words)


def _having(module: Module, paths: list[Path], words: tuple[str, ...]) -> Iterator[Module]:
    project = module.project
    chosen = (path for path in paths if any(project.has_word(path, word) for word in words))
    return filter(None, (project.imported(path) for path in chosen if not is_support_module(path)))


@per_module
def _readers_of_global(module: Module, name: str) -> list[Origin] | None:
    """Beside the plain reads in its own file."""
    if may_be_imported(module) and not has_only_seen_users(module):
        return None
    found: list[Origin] = []
    for other in (module, *_having(module, other_dependents_of(module), (name, *_LOOKUP_WORDS))):
        aliases = [alias for alias in other.nodes(ast.alias) if alias.name == name]
        named = (_Lookup(node, node.value) for node in attributes_named(other, name))
        lookups = [each for each in (*_lookups(other, name), *named) if _may_give_global(other, each)]
        is_renamed_for_others = any(alias.asname for alias in aliases) and may_be_imported(other)
        if _hides_reads(other) or is_renamed_for_others or any(each.is_table for each in lookups):
            return None
        reads = [each.node for each in lookups]
        for alias in aliases:
            reads += reads_in(other, other.scope(alias), bound_name(alias))
        if other is not module and other.index.globals.star_imports:
            reads += reads_in(other, None, name)
        found += [Origin(other, read) for read in reads]
    return found


def _may_see(module: Module, read: ast.Name, binding: ast.AST) -> bool:
    bindings = reaching_bindings(module, read)
    return binding in bindings or len(bindings) > MOST_BINDINGS


def _is_read(module: Module, node: ast.Attribute) -> bool:
    return isinstance(node.ctx, ast.Load) or isinstance(module.parent(node), ast.AugAssign)


def _is_module_or_library(module: Module, node: ast.expr) -> bool:
    symbol = resolve(module, node)
    if isinstance(symbol, str | Path):
        return isinstance(symbol, Path) or not may_be_of_project(symbol)
    return isinstance(node, ast.Name) and all(each.callee in _IMPORT for each in value_of(module, node).origins())


def _may_give_global(module: Module, lookup: _Lookup) -> bool:
    if lookup.owner is None or isinstance(symbol := resolve(module, lookup.owner), Path):
        return True
    if isinstance(symbol, str):
        return may_be_of_project(symbol)
    return Kind.UNKNOWN in value_of(module, lookup.owner).likely.kinds


def _may_give_attribute(module: Module, lookup: _Lookup, name: str) -> bool:
    if lookup.owner is None or _is_module_or_library(module, lookup.owner):
        return False
    owner = value_of(module, lookup.owner).likely
    classes = (each for maker in owner.makers if isinstance(maker, Definition) for each in lineage(maker))
    if any(isinstance(each, Definition) and mentions(each.module, name) for each in classes):
        return True
    return Kind.UNKNOWN in owner.kinds


@per_module
def _hides_reads(module: Module) -> bool:
    """Later cells, suppressed lines and executed text may do anything."""
    return module.source.is_notebook or "unfluid: ignore" in module.text or bool(_builtin_calls(module, "exec"))


@per_module
def _reads_of_locals(module: Module) -> list[ast.Call]:
    without_owner = [call for call in _builtin_calls(module, "vars") if not call.args]
    return [*_builtin_calls(module, "locals"), *_evaluations(module), *without_owner]


def _evaluations(module: Module) -> list[ast.Call]:
    """But not `eval(str(args.seed))`, the idiom for an option that may be a literal or its text."""
    return [call for call in _builtin_calls(module, "eval") if not _parses_option(module, call)]


def _parses_option(module: Module, evaluation: ast.Call) -> bool:
    name = assigned_name(module, evaluation)
    if not name or not any(callee_of(module, text) == "builtins.str" for text in evaluation.args[:1]):
        return False
    users = map(module.parent, reads_of(module, name))
    return all(isinstance(user, ast.Compare | ast.Assign | ast.If | ast.BinOp) for user in users)


def _builtin_calls(module: Module, name: str) -> list[ast.Call]:
    return [call for call in calls_named(module, name) if callee_of(module, call) == f"builtins.{name}"]


def _lookups(module: Module, name: str) -> list[_Lookup]:
    by_name = _lookups_by_name(module)
    return by_name.get(name, []) + by_name.get(UNKNOWN, [])


@per_module
def _lookups_by_name(module: Module) -> dict[object, list[_Lookup]]:
    """What takes a member by a string."""
    found: dict[object, list[_Lookup]] = defaultdict(list)
    for call in _builtin_calls(module, "getattr"):
        match call.args:
            case [owner, name, *_]:
                found[name.value if isinstance(name, ast.Constant) else UNKNOWN].append(_Lookup(call, owner))
    found[UNKNOWN] += [_Lookup(call, None) for call in _evaluations(module)]
    calls = (call for name in _GIVE_TABLES for call in _builtin_calls(module, name))
    tables = [_Lookup(call, next(iter(call.args), None), is_table=True) for call in calls]
    tables += [_Lookup(node, node.value, is_table=True) for node in attributes_named(module, "__dict__")]
    for table in tables:
        user = module.parent(table.node)
        if not isinstance(user, ast.Subscript | ast.Compare) and not is_only_listed(module, table.node):
            found[UNKNOWN].append(table)
        elif isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Load):
            found[UNKNOWN].append(_Lookup(user, table.owner))
    return found
