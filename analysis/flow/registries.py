"""Decorators of the project, which are run for what they register."""

import ast
from functools import cache

from ..program.module import Module
from ..program.outline import dependents_of
from ..program.scopes import Function as FunctionNode
from . import calls, expressions, objects
from .graph import Location
from .state import Interpretation
from .values import (
    AbstractValue,
    Class,
    EvaluatedCall,
    Frame,
    Function,
    Items,
    Library,
    Partial,
    Passed,
    Table,
    Unknown,
    all_within,
    is_code,
)

_STEPS_A_DEFINITION = 200


def decorate(run: Interpretation, frame: Frame, node: FunctionNode | ast.ClassDef, defined: AbstractValue) -> None:
    """Hand a definition to each of its decorators. Its name goes on meaning the definition, whatever they return."""
    if not (node.decorator_list and run.looks_for_faults) or node in run.decorated:
        return
    run.decorated.add(node)
    # A decorator runs for every definition, however little is left to spend, and later has its own turn as an entry.
    saved = run.steps_left, run.entered, run.closures, run.trace.unresolved, run.is_decorating
    run.steps_left, run.entered, run.closures, run.trace.unresolved = _STEPS_A_DEFINITION, set(), [], set()
    run.is_decorating = True
    for written in reversed(node.decorator_list):
        if _is_of_the_project(run, frame, written):
            call = EvaluatedCall(Location(frame.module, written), [Passed(defined)])
            calls.call_value(run, expressions.evaluate(run, frame, written), call)
    run.steps_left, run.entered, run.closures, run.trace.unresolved, run.is_decorating = saved


def note_registries(run: Interpretation, module: Module, values: list[AbstractValue]) -> None:
    """Mark the dicts among a module's globals that the modules which import it may add to."""
    if run.looks_for_faults and module is not run.trace.module:
        for table in all_within(values, through_objects=True):
            if isinstance(table, Table) and not table.home and all(map(_may_be_registered, table.entries.values())):
                table.home = module
                run.registries.setdefault(module, []).append(table)


def fill(run: Interpretation, registry: Table) -> None:
    """Imports are not run as they are met, so what they would register is added when the registry is first read."""
    home = registry.home
    if not home or run.is_decorating or home not in run.registries:
        return
    tables = run.registries.pop(home)

    @cache
    def gains_code() -> bool:
        _decorate_importers(run, home)
        return any(isinstance(value, Function | Class | Partial) for value in all_within(tables))

    # Most dicts are no registries, and finding that out once is enough for all files.
    if home.project.fact((fill, home.path), gains_code):
        gains_code()


def _decorate_importers(run: Interpretation, home: Module) -> None:
    with run.importing():
        for path in dependents_of(home)[1:]:
            module = home.project.imported(path) if home.project.mentions(path, "\n@") else None
            if module and module not in run.executed:
                _decorate_all(run, run.frame_of(module))


def _decorate_all(run: Interpretation, frame: Frame) -> None:
    for node in frame.module.tree.body:
        if isinstance(node, ast.ClassDef):
            decorate(run, frame, node, objects.class_of(run, node, frame))
        elif isinstance(node, FunctionNode):
            decorate(run, frame, node, Function(node, frame))


def _is_of_the_project(run: Interpretation, frame: Frame, decorator: ast.expr) -> bool:
    while isinstance(decorator, ast.Call | ast.Attribute):
        decorator = decorator.func if isinstance(decorator, ast.Call) else decorator.value
    return isinstance(decorator, ast.Name) and not isinstance(objects.read(run, frame, decorator.id), Library | Unknown)


def _may_be_registered(value: AbstractValue) -> bool:
    """A registry holds code, or a further dict for each kind of it."""
    return is_code(value) or isinstance(value, Table | Items | Library)
