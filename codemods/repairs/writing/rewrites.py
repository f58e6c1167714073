"""The nodes that each kind of repair rewrites, and the statements that it adds."""

import ast
from collections.abc import Iterable

import libcst as cst

from ....analysis.program.module import Module
from ....analysis.program.scopes import position
from ....analysis.program.uses import statements_around
from ...editing.hoisting import is_repeatable
from ...editing.lines import first_on_line
from ...editing.todos import todo_lines
from ..casts import movable_cast
from ..faults import Action, Fault, Repair, Span, span_of
from . import calls, helpers
from .nodes import as_operand, assignment, call_of, statement_of
from .placement import can_precede
from .plan import RepairPlan
from .spelling import fluid_name

_OF_CALLS = {
    Action.ADD_UP_REPEATS: calls.add_up_repeats,
    Action.USE_GLOBAL_STATS: calls.use_global_stats,
    Action.AS_PRODUCT: calls.as_product,
    Action.AS_LAYER_LIST: calls.as_layer_list,
}


def plan_repairs(module: Module, faults: Iterable[Fault]) -> RepairPlan:
    faults = sorted(faults, key=_inner_first)
    planner = _RepairPlanner(module, _expressions_at(module, faults))
    for fault in faults:
        planner.repair(fault)
    return planner.plan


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


class _RepairPlanner:
    def __init__(self, module: Module, expressions: dict[Span, ast.expr]) -> None:
        self.module, self.expressions, self.plan = module, expressions, RepairPlan(module)
        self.helpers = helpers.Helpers(self.plan)
        self._temporaries: dict[ast.expr, str] = {}

    def repair(self, fault: Fault) -> None:
        call = self.expressions.get(fault.place.call)
        argument = self.expressions.get(fault.place.argument) if fault.place.argument else None
        if not fault.repairs:
            if node := argument or call:
                self._todo(node, fault)
            return
        repair = fault.repairs[0]
        action, dtype = repair.action, repair.dtype
        if not action.changes_result:
            assert argument
            self._change_argument(fault, action, argument, call)
            return
        assert call
        if action in _OF_CALLS:
            _OF_CALLS[action](self.plan, call)
        elif action is Action.MOVE_BELOW:
            self.plan.around(call).is_removed = True
            self._add_below(repair, self.module.code(self.module.statement(call)))
        elif action is Action.ADD_BELOW:
            self._add_below(repair, repair.code)
        elif action is Action.FREE_RESULT:
            self._flag_result(call, fault.stem, stop=False)
        elif action is Action.STOP_BOOL_RESULT:
            self._wrap(call, helpers.STOP_IF_BOOL)
        elif argument and action is Action.CAST_AFTER:
            self._cast_after(call, argument)
        elif argument and dtype:
            self._via_float(call, argument, dtype)
        if action is Action.STOP_RESULT or dtype == "bool":
            self._flag_result(call, fault.stem, stop=True)

    def _todo(self, node: ast.expr, fault: Fault) -> None:
        statement = first_on_line(self.module, self.module.statement(node))
        comments, finding = self.plan.statements[statement].comments, fault.finding
        comments += todo_lines(self.module, self.plan.style, statement, finding.rule, f"{finding.message}.", comments)

    def _add_below(self, repair: Repair, code: str) -> None:
        statements = (node for node in self.module.index.parents if isinstance(node, ast.stmt))
        above = next(each for each in statements if position(each) == repair.place)
        if hasattr(above, "body"):  # Comments at its end may belong to its block.
            self.plan.around(statements_around(self.module, above, range(1, 2))[0]).before.append(statement_of(code))
        else:
            self.plan.around(above).after.append(statement_of(code))

    def _change_argument(self, fault: Fault, action: Action, node: ast.expr, call: ast.expr | None) -> None:
        stop = action in (Action.STOP, Action.STOP_COPY)
        helper = helpers.STOPPED_COPY if stop else helpers.FREE_COPY
        if fault.is_list:
            each = call_of(self.helpers.name_of(helper), "item")
            self.plan.rewrite(node, lambda items: cst.ListComp(each, cst.CompFor(cst.Name("item"), as_operand(items))))
            return
        is_in_place = action in (Action.STOP, Action.FREE)
        assign = fluid_name(
            self.module, "layers.assign", call if call and call in self.module.ancestors(node) else node
        )
        if not can_precede(self.module, node) or not (is_in_place or assign):
            self._wrap(node, helper)
        elif not is_in_place:
            written = getattr(node, "id", None) or getattr(node, "attr", None)
            self.plan.rewrite(node, lambda tensor: call_of(str(assign), tensor))
            self._hoist(node, f"{written.strip('_')}_copy" if written else fault.stem, stop=stop)
        elif is_repeatable(node) or node in self._temporaries:
            self._set_flag(node, self._temporaries.get(node) or self.module.code(node), stop=stop)
        else:
            self._hoist(node, fault.stem, stop=stop)

    def _flag_result(self, call: ast.expr, stem: str, *, stop: bool) -> None:
        statement = self.module.statement(call)
        is_assigned = isinstance(statement, ast.Assign) and statement.value is call
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        if is_assigned and isinstance(target, ast.Name | ast.Attribute) and is_repeatable(target):
            self.plan.around(call).after.append(_flag(self.module.code(target), stop=stop))
        elif can_precede(self.module, call):
            self._hoist(call, stem, stop=stop)
        else:
            self._wrap(call, helpers.STOPPED_COPY if stop else helpers.FREE_COPY)

    def _cast_after(self, call: ast.expr, argument: ast.expr) -> None:
        cast = movable_cast(self.module, argument)
        assert cast
        if cast.statement and isinstance(source := cast.source, ast.Name):
            self.plan.around(cast.statement).is_removed = True
            self.plan.rewrite(argument, lambda _: cst.Name(source.id))
        else:
            tensor = self.plan.watch(cast.source)
            self.plan.rewrite(cast.call, lambda _: as_operand(tensor()) if cast.statement else tensor())
        self._cast(call, call, self.module.code(cast.dtype))

    def _via_float(self, call: ast.expr, argument: ast.expr, dtype: str) -> None:
        quote = self.plan.style.quote
        carrier = "float32" if dtype == "bool" else "float64"  # float32 would round integers above 2**24.
        self._cast(argument, call, f"{quote}{carrier}{quote}")
        self._cast(call, call, f"{quote}{dtype}{quote}")

    def _cast(self, node: ast.expr, near: ast.expr, dtype: str) -> None:
        def with_method(tensor: cst.BaseExpression) -> cst.Call:
            return call_of("astype", dtype).with_changes(func=cst.Attribute(as_operand(tensor), cst.Name("astype")))

        cast = fluid_name(self.module, "layers.cast", near)
        self.plan.rewrite(node, (lambda tensor: call_of(cast, tensor, dtype)) if cast else with_method)

    def _hoist(self, node: ast.expr, stem: str, *, stop: bool) -> None:
        name = self._temporaries[node] = self.plan.names.new(stem, node)

        def into_temporary(value: cst.BaseExpression) -> cst.Name:
            self.plan.around(node).before.append(assignment(name, value))
            return cst.Name(name)

        self.plan.rewrite(node, into_temporary)
        self._set_flag(node, name, stop=stop)

    def _set_flag(self, node: ast.expr, tensor: str, *, stop: bool) -> None:
        """As a rewrite that changes nothing, so that the statement comes after the temporaries of inner ones."""

        def add_flag(value: cst.BaseExpression) -> cst.BaseExpression:
            before, flag = self.plan.around(node).before, _flag(tensor, stop=stop)
            if not any(map(flag.deep_equals, before)):
                before.append(flag)
            return value

        self.plan.rewrite(node, add_flag)

    def _wrap(self, node: ast.expr, helper: str) -> None:
        name = self.helpers.name_of(helper)
        self.plan.rewrite(node, lambda tensor: call_of(name, tensor))


def _flag(tensor: str, *, stop: bool) -> cst.BaseSmallStatement:
    return statement_of(f"{tensor}.stop_gradient = {stop}")
