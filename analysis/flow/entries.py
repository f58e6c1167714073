"""Running a whole file: its top level, then each function and method whose callers are not in sight."""

import ast
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from functools import partial

from ...sources.limits import room_for_deep_trees
from ..dialects import operators
from ..program.modes import Mode, own_modes
from ..program.module import Module
from ..program.scopes import Function as FunctionNode
from ..program.scopes import end_position, position
from . import calls, layers, objects, relevance, sublayers
from .graph import ALWAYS, Backward, Location, Tensor, Trace
from .state import Interpretation
from .values import AbstractValue, Class, EvaluatedCall, Function, Instance, Table, tensors_in

_CALLED_IMPLICITLY = ("forward", "__call__")
_MOST_ATTRIBUTES = 100
"""What a larger object holds goes out of sight once, at the end, and not after each of its methods."""


class _Turn(IntEnum):
    UNCALLED = auto()
    CALLED = auto()
    PRIVATE = auto()


def trace_of(module: Module) -> Trace:
    run = Interpretation(module)
    _interpret(run, module)
    if run.has_skimmed and run.trains:  # A toolkit builds its model long before the file that trains it comes up.
        run = Interpretation(module)
        run.expect_training()
        _interpret(run, module)
    sublayers.note_plain_holders(run)
    run.trace.executes = run.executions > 0
    return run.trace


def watch(module: Module) -> list[tuple[Location, AbstractValue]]:
    """Run the file, and give each tensor, object or unknown with the expression that evaluated to it."""
    run = Interpretation(module)
    evaluated = run.evaluated = []
    _interpret(run, module)
    return evaluated


def _interpret(run: Interpretation, module: Module) -> None:
    def run_top_level() -> None:
        objects.imported_frame(run, module)

    with room_for_deep_trees():
        _run_entry(run, Location(module, module.tree), run_top_level)
        if relevance.may_use_paddle(module) or run.trains:
            _Entries(run, module).run_all()


def _run_entry(run: Interpretation, site: Location, action: Callable[[], AbstractValue]) -> None:
    """Unless the code trains or runs its graph itself, take it that a caller trains whatever it leaves behind."""
    trace = run.trace
    last_line = end_position(site.node)[0] or len(site.module.lines)
    run.allow_steps_for(last_line - position(site.node)[0] + 1)
    first_op, backwards, executions = len(trace.ops), len(trace.backwards), run.executions
    optimizers, run.escaped = run.optimizers, []
    results = list(tensors_in([action()]))
    run.escape(results)
    if len(trace.backwards) > backwards or run.executions > executions:
        return
    has_optimizer = run.optimizers > optimizers
    ops = [op for op in trace.ops[first_op:] if op.name != operators.PARAMETER]
    if isinstance(site.node, ast.Module) and not has_optimizer:
        ops = [op for op in ops if op.mode == "static"]
    ends = [tensor for op in ops for tensor in op.outputs if _is_left_behind(tensor)]
    if roots := list(dict.fromkeys(results + ends)):
        trace.backwards.append(Backward(site, run.tick(), roots, is_seen=False, has_optimizer=has_optimizer))


def _is_left_behind(tensor: Tensor) -> bool:
    """Whether it went out of sight, or is an operator's only result and was never used."""
    return tensor.escapes or not (tensor.uses or tensor.is_read or len(tensor.op.outputs) > 1)


class _Entries:
    """Calls, with unknown arguments, each function and method of a file that has not run yet."""

    def __init__(self, run: Interpretation, module: Module) -> None:
        self.run, self.module = run, module
        self.instances: dict[ast.ClassDef, Instance | Table] = {}
        attributes = {node.attr for node in module.nodes(ast.Attribute)}
        self.mentioned = attributes | {node.id for node in module.nodes(ast.Name)}
        self.mode: Mode = "dygraph" if "dygraph" in own_modes(module) else "static"

    def run_all(self) -> None:
        for node in sorted(self._definitions(), key=self._rank):
            if node not in self.run.entered:
                self._run(node)
        for function in self.run.closures:  # It grows as they run.
            if function.node not in self.run.entered:
                self._enter(function, self.mode)
        for instance in self.instances.values():
            self.run.escape(instance.attributes.values() if isinstance(instance, Instance) else [instance])

    def _definitions(self) -> Iterator[FunctionNode]:
        """The functions and methods that are not inside another function."""
        for node in self.module.nodes(ast.FunctionDef):
            scope = self.module.scope(node)
            while scope.parent and isinstance(scope.node, ast.ClassDef):
                scope = scope.parent
            if not scope.parent:
                yield node

    def _rank(self, node: FunctionNode) -> tuple[_Turn, int]:
        """Callers come before what they call, so that a helper is seen with its real arguments."""
        line = position(node)[0]
        if node.name in _CALLED_IMPLICITLY:
            return _Turn.CALLED, -line
        if node.name.startswith("_"):
            return _Turn.PRIVATE, -line
        return (_Turn.CALLED, -line) if node.name in self.mentioned else (_Turn.UNCALLED, line)

    def _run(self, node: FunctionNode) -> None:
        frame = self.run.frame_of(self.module)
        holder = self.module.scope(node).node
        if not isinstance(holder, ast.ClassDef):
            self._enter(Function(node, frame), self.mode)
            return
        cls = objects.class_of(self.run, holder, frame)
        mode: Mode = "dygraph" if layers.is_layer(objects.library_base(self.run, cls)) else self.mode
        if holder not in self.instances:
            self._start(Location(self.module, holder), mode, partial(self._instantiate, cls))
        if node not in self.run.entered:
            marks = objects.decorators(node)
            method = Function(node, frame, cls)
            if "staticmethod" not in marks:
                method.receiver = cls if "classmethod" in marks else self.instances[holder]
            self._enter(method, mode)

    def _instantiate(self, cls: Class) -> None:
        call = EvaluatedCall(Location(self.module, cls.node), [], is_exact=False)
        self.instances[cls.node] = calls.instantiate(self.run, cls, call, is_entry=True)

    def _enter(self, function: Function, mode: Mode) -> None:
        site = Location(self.module, function.node)

        def action() -> AbstractValue:
            result = calls.enter(self.run, function, EvaluatedCall(site, [], is_exact=False), is_entry=True)
            if isinstance(function.receiver, Instance) and len(function.receiver.attributes) <= _MOST_ATTRIBUTES:
                self.run.escape(function.receiver.attributes.values())
            return result

        self._start(site, mode, action)

    def _start(self, site: Location, mode: Mode, action: Callable[[], AbstractValue]) -> None:
        run = self.run
        run.mode, run.is_mode_known, run.guard = mode, False, ALWAYS
        run.switches["eval"] = None
        parameters, backwards = len(run.parameters), len(run.trace.backwards)
        _run_entry(run, site, action)
        if any(backward.is_seen for backward in run.trace.backwards[backwards:]):
            del run.parameters[parameters:]  # It trained a program of its own, which later entries do not share.
