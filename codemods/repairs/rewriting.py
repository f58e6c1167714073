"""Writing repairs into a file."""

import ast
from collections.abc import Iterable

from ...analysis.program.module import Module
from ...sources.source_map import Rendering
from ..editing.editor import Code, Editor
from ..editing.hoisting import is_repeatable
from ..editing.precedence import Precedence
from . import helpers
from .casts import movable_cast
from .faults import Action, Fault, Span, span_of
from .placement import can_precede
from .spelling import layers_function


def apply_repairs(module: Module, faults: Iterable[Fault]) -> str:
    return render_repairs(module, faults).text


def render_repairs(module: Module, faults: Iterable[Fault]) -> Rendering:
    """The file's text with these merged faults repaired, and a TODO comment at each that cannot be."""
    faults = sorted(faults, key=_inner_first)
    rewriter = _Rewriter(module, _expressions_at(module, faults))
    for fault in faults:
        rewriter.repair(fault)
    return rewriter.editor.render()


def _expressions_at(module: Module, faults: list[Fault]) -> dict[Span, ast.expr]:
    wanted = {span for fault in faults for span in (fault.place.call, fault.place.argument)}
    return {
        span: node for node in module.index.parents if isinstance(node, ast.expr) and (span := span_of(node)) in wanted
    }


def _inner_first(fault: Fault) -> tuple[int, ...]:
    """The order in which the code runs; an expression is a result before it is an argument."""
    is_on_argument = bool(fault.repairs) and not fault.repairs[0].action.changes_result
    line, column, *end = fault.place.argument if fault.place.argument and is_on_argument else fault.place.call
    return *end, -line, -column, is_on_argument


class _Rewriter:
    def __init__(self, module: Module, expressions: dict[Span, ast.expr]) -> None:
        self.module, self.expressions, self.editor = module, expressions, Editor(module)
        self.helpers = helpers.Helpers(self.editor)
        self.flags_set: set[tuple[ast.stmt, str]] = set()

    def repair(self, fault: Fault) -> None:
        call = self.expressions.get(fault.place.call)
        argument = self.expressions.get(fault.place.argument) if fault.place.argument else None
        if not fault.repairs:
            if node := argument or call:
                self.editor.todo(node, fault.finding.rule, fault.finding.message + ".")
            return
        action, dtype = fault.repairs[0]
        if not action.changes_result:
            assert argument
            self._change_argument(fault, action, argument, call)
            return
        assert call
        if action is Action.STOP_BOOL_RESULT:
            self._wrap(call, helpers.STOP_IF_BOOL)
        elif argument and action is Action.CAST_AFTER:
            self._cast_after(call, argument)
        elif argument and dtype:
            self._via_float(call, argument, dtype)
        if action is Action.STOP_RESULT or dtype == "bool":
            self._stop_result(call, fault.stem)

    def _change_argument(self, fault: Fault, action: Action, node: ast.expr, call: ast.expr | None) -> None:
        stop = action in (Action.STOP, Action.STOP_COPY)
        helper = helpers.STOPPED_COPY if stop else helpers.FREE_COPY
        code = self.editor.code(node)
        if fault.is_list:
            items = code.placed(Precedence.OR)
            self.editor.replace(node, Code(f"[{self.helpers.name_of(helper)}(item) for item in {items}]"))
            return
        is_in_place = action in (Action.STOP, Action.FREE)
        assign = layers_function(self.module, "assign", call if call and call in self.module.ancestors(node) else node)
        if not can_precede(self.module, node) or not (is_in_place or assign):
            self._wrap(node, helper)
        elif not is_in_place:
            written = getattr(node, "id", None) or getattr(node, "attr", None)
            stem = f"{written.strip('_')}_copy" if written else fault.stem
            self._hoist(node, stem, f"{assign}({code.placed(Precedence.LAMBDA)})", stop=stop)
        elif is_repeatable(node) or code.text.isidentifier():
            self._set_flag(self.module.statement(node), code.text, stop=stop)
        else:
            self._hoist(node, fault.stem, code.placed(Precedence.LAMBDA), stop=stop)

    def _stop_result(self, call: ast.expr, stem: str) -> None:
        statement = self.module.statement(call)
        is_assigned = isinstance(statement, ast.Assign) and statement.value is call
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        if is_assigned and isinstance(target, ast.Name | ast.Attribute) and is_repeatable(target):
            self.editor.insert_after(statement, f"{self.module.code(target)}.stop_gradient = True")
        elif can_precede(self.module, call):
            self._hoist(call, stem, self.editor.code(call).placed(Precedence.LAMBDA), stop=True)
        else:
            self._wrap(call, helpers.STOPPED_COPY)

    def _cast_after(self, call: ast.expr, argument: ast.expr) -> None:
        cast = movable_cast(self.module, argument)
        assert cast
        source = self.editor.code(cast.source)
        if cast.statement and isinstance(cast.source, ast.Name):
            self.editor.remove(cast.statement)
            self.editor.replace(argument, source)
        else:
            self.editor.replace(cast.call, source)
        self.editor.replace(call, self._cast(call, self.editor.code(call), self.module.code(cast.dtype)))

    def _via_float(self, call: ast.expr, argument: ast.expr, dtype: str) -> None:
        quote = self.editor.style.quote
        carrier = "float32" if dtype == "bool" else "float64"  # float32 would round integers above 2**24.
        self.editor.replace(argument, self._cast(call, self.editor.code(argument), f"{quote}{carrier}{quote}"))
        self.editor.replace(call, self._cast(call, self.editor.code(call), f"{quote}{dtype}{quote}"))

    def _cast(self, near: ast.expr, code: Code, dtype: str) -> Code:
        if cast := layers_function(self.module, "cast", near):
            return Code(f"{cast}({code.placed(Precedence.LAMBDA)}, {dtype})")
        return Code(f"{code.placed(Precedence.ATOM)}.astype({dtype})")

    def _hoist(self, node: ast.expr, stem: str, value: str, *, stop: bool) -> None:
        name, statement = self.editor.fresh_name(stem, node), self.module.statement(node)
        self.editor.insert_before(statement, f"{name} = {value}")
        self._set_flag(statement, name, stop=stop)
        self.editor.replace(node, Code(name))

    def _set_flag(self, statement: ast.stmt, tensor: str, *, stop: bool) -> None:
        line = f"{tensor}.stop_gradient = {stop}"
        if (statement, line) not in self.flags_set:
            self.flags_set.add((statement, line))
            self.editor.insert_before(statement, line)

    def _wrap(self, node: ast.expr, helper: str) -> None:
        argument = self.editor.code(node).placed(Precedence.LAMBDA)
        self.editor.replace(node, Code(f"{self.helpers.name_of(helper)}({argument})"))
