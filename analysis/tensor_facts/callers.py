"""Evidence of which calls run a function, also through objects and from the files that import it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path

from ...sources.paths import absolute
from ..origins import Origin, called_definition, class_of_self, origins
from ..program.functions import call_signature, returns_of
from ..program.module import Module, per_module
from ..program.names import Definition, find_method, resolve
from ..program.outline import dependents_of

_RUN_BY_CALLING = ("__call__", "forward")
_RUN_WITHOUT_NAME = ("__init__", *_RUN_BY_CALLING)
_BUILTIN_METHODS = frozenset(dir(list) + dir(str)) - {"encode", "__init__"}
_MOST_IMPORTERS = 4
_MOST_CANDIDATES = 30
"""Of the calls of one function, or the methods of one name. More would add time, but hardly any evidence."""
_Place = tuple[Path, int]
"""The file and line of a definition. Unlike its node, they stay the same when the file is parsed again."""


@per_module
def invoked(module: Module, call: ast.Call) -> list[Definition]:
    """The project's functions and methods that a call may run."""
    return list(dict.fromkeys(filter(None, _invoked(module, call))))


def passed_values(module: Module, parameter: ast.arg) -> list[Origin]:
    """What is passed for a parameter: in this file, or else in the nearest files that import it."""
    function = module.parent(module.parent(parameter) or parameter)
    if not isinstance(function, ast.FunctionDef) or class_of_self(module, parameter):
        return []
    signature = call_signature(module, function)
    values = []
    for caller, call in _calls_of(module, function):
        positional = takewhile(lambda argument: not isinstance(argument, ast.Starred), call.args)
        supplied = dict(zip(signature.positional, positional, strict=False))
        supplied.update((word.arg, word.value) for word in call.keywords if word.arg)
        if parameter.arg in supplied:
            values.append(Origin(caller, supplied[parameter.arg]))
    return values


def returned_values(function: Definition) -> list[Origin]:
    returns = returns_of(function.module, function.node)[:_MOST_CANDIDATES]
    return [Origin(function.module, node.value) for node in returns if node.value]


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c` or of `c`; empty for other code."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _invoked(module: Module, call: ast.Call) -> Iterator[Definition | None]:
    if called := called_definition(module, call):
        yield find_method(called, "__init__") if isinstance(called.node, ast.ClassDef) else called
    elif not isinstance(resolve(module, call.func), str):
        for made in _classes(module, call.func):
            yield next(filter(None, (find_method(made, name) for name in _RUN_BY_CALLING)), None)
        if isinstance(call.func, ast.Attribute) and call.func.attr not in _BUILTIN_METHODS:
            owners = list(_classes(module, call.func.value))
            yield from (find_method(owner, call.func.attr) for owner in owners)
            if not owners and not class_of_self(module, call.func.value):
                yield from _methods(module).get(call.func.attr, [])[:_MOST_CANDIDATES]


def _classes(module: Module, node: ast.expr) -> Iterator[Definition]:
    """The project's classes that the value may be an instance of."""
    for origin in origins(module, node, guess=True):
        made = origin.node
        if isinstance(made, ast.Call) and getattr(made.func, "attr", "") == "add_sublayer" and len(made.args) == 2:
            made = made.args[1]
        maker = resolve(origin.module, made.func) if isinstance(made, ast.Call) else None
        if isinstance(maker, Definition) and isinstance(maker.node, ast.ClassDef):
            yield maker


@per_module
def _methods(module: Module) -> dict[str, list[Definition]]:
    methods: dict[str, list[Definition]] = defaultdict(list)
    for function in module.nodes(ast.FunctionDef):
        if isinstance(module.parent(function), ast.ClassDef):
            methods[function.name].append(Definition(module, function))
    return methods


@per_module
def _calls_of(module: Module, function: ast.FunctionDef) -> list[tuple[Module, ast.Call]]:
    found = [(module, call) for call in _calls_in(module, module, function)]
    owner = module.parent(function)
    if found or not isinstance(owner, ast.Module | ast.ClassDef):
        return found
    word = owner.name if isinstance(owner, ast.ClassDef) and function.name in _RUN_WITHOUT_NAME else function.name
    paths = (path for path in dependents_of(module)[1:] if module.project.may_call(path, word))
    importers = filter(None, map(module.project.imported, islice(paths, _MOST_IMPORTERS)))
    return [(other, call) for other in importers for call in _calls_in(other, module, function)]


def _calls_in(caller: Module, module: Module, function: ast.FunctionDef) -> list[ast.Call]:
    place = absolute(module.path), function.lineno
    name = None if function.name in _RUN_WITHOUT_NAME else function.name
    calls = _calls_by_place(caller, name)
    unresolved = calls.get(None, []) if name and caller is not module else []
    return list(islice(chain(calls.get(place, []), unresolved), _MOST_CANDIDATES))


@per_module
def _calls_by_place(caller: Module, name: str | None) -> dict[_Place | None, list[ast.Call]]:
    """The calls of this name, or all calls, by the definition that they may run; under None if that is unknown."""
    calls: dict[_Place | None, list[ast.Call]] = defaultdict(list)
    for call in _calls_by_name(caller).get(name, ()) if name else caller.nodes(ast.Call):
        places = {(absolute(called.module.path), called.node.lineno) for called in invoked(caller, call)}
        for place in places or [None]:
            calls[place].append(call)
    return calls


@per_module
def _calls_by_name(module: Module) -> dict[str, list[ast.Call]]:
    calls: dict[str, list[ast.Call]] = defaultdict(list)
    for call in module.nodes(ast.Call):
        calls[last_name(call.func)].append(call)
    return calls
