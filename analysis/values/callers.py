"""Which calls run a function, also through objects and from the files that import it."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...sources.paths import absolute
from ...sources.support_marks import is_support_module
from ..program.calls import called_definition, called_function, callee_of, calls_named, class_of_self, is_method_call
from ..program.literals import UNKNOWN, literal
from ..program.module import Module, per_module
from ..program.names import Definition, find_method, qualified_name, resolve
from ..program.outline import other_dependents_of, other_related_paths
from ..program.reaching import MOST_BINDINGS
from ..program.scripts import is_in_package
from ..program.uses import attributes_named, reads_in
from ..program.whole_programs import may_be_of_project
from .origins import Origin, function_of, origins, passed_by

RUN_BY_CALLING = ("__call__", "forward")
_RUN_WITHOUT_NAME = ("__init__", *RUN_BY_CALLING)
_BUILTIN_METHODS = frozenset(dir(list) + dir(str) + dir(dict)) - {"encode", "update"}
_DefinedAt = tuple[Path, int]
"""The file and line of a definition. Unlike its node, they stay the same when the file is parsed again."""


class Callers(NamedTuple):
    certain: list[Origin]
    possible: list[Origin]
    """Calls of a method of this name on objects whose class is not known. `MOST_BINDINGS` of them may not be all."""


@per_module
def invoked(module: Module, call: ast.Call) -> list[Definition]:
    """The project's functions and methods that a call is seen to run."""
    return list(dict.fromkeys(filter(None, _invoked(module, call))))


def methods_named_like(module: Module, call: ast.Call) -> list[Definition]:
    """The file's methods that a call on an object of unknown class may run."""
    return methods_by_name(module).get(getattr(call.func, "attr", ""), []) if _has_unknown_owner(module, call) else []


@per_module
def callers_of(module: Module, function: ast.FunctionDef) -> Callers:
    """In this file, and in all that import it, directly or not."""
    place = absolute(module.path), function.lineno
    name = None if function.name in _RUN_WITHOUT_NAME else function.name
    is_method = isinstance(module.parent(function), ast.ClassDef)
    found = Callers([], [])
    for caller in (module, *_users_of(module, function)):
        calls = _calls_by_place(caller, name)
        found.certain.extend(Origin(caller, call) for call in calls.get(place, ()))
        if name and (is_method or caller is not module):
            room = MOST_BINDINGS - len(found.possible)
            found.possible.extend(Origin(caller, call) for call in calls.get(None, [])[:room])
    return found


def constants(module: Module, node: ast.AST, depth: int = 3) -> list[Any]:
    """`depth` is through how many functions' parameters the value is followed."""
    found = []
    for home, made in origins(module, node):
        function = function_of(home, made) if isinstance(made, ast.arg) and depth else None
        if not function or not isinstance(made, ast.arg) or not has_only_seen_callers(home, function):
            found.append(literal(made))
            continue
        for call in callers_of(home, function).certain:
            passed = passed_by(call, Definition(home, function), made.arg)
            found += constants(*passed, depth - 1) if passed else [UNKNOWN]
    return found or [UNKNOWN]


def has_only_seen_callers(module: Module, function: ast.FunctionDef) -> bool:
    """A constructor has others if its class is subclassed or handed on."""
    owner = module.parent(function)
    if may_be_called_unseen(module, function):
        return False
    certain, possible = callers_of(module, function)
    if possible or not 0 < len(certain) < MOST_BINDINGS:
        return False
    if not isinstance(owner, ast.ClassDef) or function.name != "__init__":
        return True
    users = (module.parent(read) for read in reads_in(module, module.scope(owner), owner.name))
    calls = {call for _, call in certain}
    is_only_made = all(user in calls or callee_of(module, user) == "builtins.super" for user in users)
    return is_only_made and not any(module.project.mentions(path, owner.name) for path in other_dependents_of(module))


def _users_of(module: Module, function: ast.FunctionDef) -> Iterator[Module]:
    """The other files that may call a function or a method."""
    owner = module.parent(function)
    if not isinstance(owner, ast.Module | ast.ClassDef):
        return iter(())
    word = owner.name if isinstance(owner, ast.ClassDef) and function.name in _RUN_WITHOUT_NAME else function.name
    paths = (path for path in other_dependents_of(module) if module.project.may_call(path, word))
    return filter(None, map(module.project.imported, paths))


@per_module
def is_used_as_value(module: Module, function: ast.FunctionDef) -> bool:
    """Whether its file names it other than to call it, as in `partial(function)` or `map(self.method, items)`."""
    scope = module.scope(function)
    is_method = isinstance(scope.node, ast.ClassDef)
    mentions = attributes_named(module, function.name) if is_method else reads_in(module, scope, function.name)
    return not _are_all_called(module, islice(mentions, MOST_BINDINGS))


def _are_all_called(module: Module, mentions: Iterable[ast.expr]) -> bool:
    return all(getattr(module.parent(mention), "func", None) is mention for mention in mentions)


@per_module
def may_be_called_unseen(module: Module, function: ast.FunctionDef) -> bool:
    """By a library's users, by a container of layers, as a value, or on an object that another file was handed."""
    if _is_public(module, function) or function.name in RUN_BY_CALLING or is_used_as_value(module, function):
        return True
    owner, project = module.parent(function), module.project
    if not isinstance(owner, ast.Module | ast.ClassDef) or function.name == "__init__":
        return False
    dependents = other_dependents_of(module)
    users = (project.imported(path) for path in dependents if project.has_word(path, function.name))
    if any(_is_used_unseen(user, function.name) for user in users if user):
        return True
    others = set(other_related_paths(module)).difference(dependents) if isinstance(owner, ast.ClassDef) else ()
    return any(project.may_call(path, function.name) for path in others if not is_support_module(path))


def _is_used_unseen(module: Module, name: str) -> bool:
    """Whether a file other than its own names a function and does not call it, or has it through `sys.path`."""
    reads: list[ast.expr] = [*attributes_named(module, name)]
    reads += [read for owner in (None, module.index.globals) for read in reads_in(module, owner, name)]
    names = filter(None, (qualified_name(module, read) for read in reads))
    return not _are_all_called(module, reads) or any(map(may_be_of_project, names))


def _is_public(module: Module, function: ast.FunctionDef) -> bool:
    """Whether it is part of a library's interface, and so has callers that no run sees."""
    owner = module.parent(function)
    is_private = function.name.startswith("_") and function.name not in _RUN_WITHOUT_NAME
    return isinstance(owner, ast.Module | ast.ClassDef) and not is_private and is_in_package(module)


def _invoked(module: Module, call: ast.Call) -> Iterator[Definition | None]:
    if called_definition(module, call):
        yield called_function(module, call)
    elif not isinstance(resolve(module, call.func), str):
        for made in _classes(module, call.func):
            yield next(filter(None, (find_method(made, name) for name in RUN_BY_CALLING)), None)
        if isinstance(call.func, ast.Attribute):
            yield from (find_method(owner, call.func.attr) for owner in _classes(module, call.func.value))


def _has_unknown_owner(module: Module, call: ast.Call) -> bool:
    method = call.func
    if not isinstance(method, ast.Attribute) or method.attr in _BUILTIN_METHODS or invoked(module, call):
        return False
    return not isinstance(resolve(module, method), str) and not class_of_self(module, method.value)


def _classes(module: Module, node: ast.expr) -> Iterator[Definition]:
    """The project's classes that the value may be an instance of."""
    for home, made in origins(module, node, follows_callers=True):
        if is_method_call(made, "add_sublayer") and len(made.args) == 2:
            made = made.args[1]
        maker = resolve(home, made.func) if isinstance(made, ast.Call) else None
        if isinstance(maker, Definition) and isinstance(maker.node, ast.ClassDef):
            yield maker


@per_module
def methods_by_name(module: Module) -> dict[str, list[Definition]]:
    methods: dict[str, list[Definition]] = defaultdict(list)
    for function in module.nodes(ast.FunctionDef):
        if isinstance(module.parent(function), ast.ClassDef):
            methods[function.name].append(Definition(module, function))
    return methods


@per_module
def _calls_by_place(caller: Module, name: str | None) -> dict[_DefinedAt | None, list[ast.Call]]:
    """The calls of this name, or all calls, by the definition that they run; under None if that is unknown."""
    calls: dict[_DefinedAt | None, list[ast.Call]] = defaultdict(list)
    for call in calls_named(caller, name) if name else caller.nodes(ast.Call):
        for place in {(absolute(called.module.path), called.node.lineno) for called in invoked(caller, call)}:
            calls[place].append(call)
        if name and _has_unknown_owner(caller, call):
            calls[None].append(call)
    return calls
