"""Filling in an operator's form with the inputs and attributes of one place."""

import ast
from collections.abc import Iterable
from string import Template

from ....analysis.program.literals import UNKNOWN, literal, written_items
from ....analysis.usage.operator_arguments import EmptyVariable, Entries, is_built_only_for
from ...editing.hoisting import has_effects
from ..engine import Decline, Site
from ..engine.arguments import Argument
from .table import RawOperator

_KERNEL_CHOICES = frozenset({"use_cudnn", "use_mkldnn"})


class OperatorForm:
    """Collects what each `$name` of the form stands for."""

    def __init__(self, site: Site, operator: RawOperator) -> None:
        self.site, self.operator = site, operator
        self.form = operator.form_for(site.target) or ""
        self.parts: dict[str, str] = {}

    def give(self, name: str, node: ast.expr) -> None:
        self.parts[name] = operand(self.site, name, node)

    def drop(self, nodes: Iterable[ast.expr]) -> None:
        for node in nodes:
            if has_effects(self.site.module, node):
                raise Decline(f"`{ast.unparse(node)[:40]}` would no longer be evaluated. Give it a name first.")

    def give_inputs(self, entries: Entries) -> None:
        """From the dict of `append_op`, where a slot's one tensor may stand in a list, or a list's one tensor alone."""
        entries = self._inlined(entries)
        for slot, values in entries.values.items():
            if slot not in self.operator.input_slots:
                raise self._misfit(f"input `{slot}`")
            items = written_items(values[0])
            holds_list = self.operator.holds_list(slot)
            if entries.holder:
                self._look_up(entries, slot, "inputs", "None")
            elif items and len(items) == 1 and not holds_list and not isinstance(items[0], ast.Starred):
                self.give(slot, items[0])
                continue
            else:
                self.give(slot, values[0])
            if not holds_list and any(map(self._may_be_list, values)):
                self.parts[slot] = f"support.only_tensor({self.parts[slot]})"

    def give_attributes(self, entries: Entries, *, are_pairs: bool) -> None:
        entries = self._inlined(entries)
        defaults = self.operator.signature.defaults
        for name, values in entries.values.items():
            if f"${name}" not in self.form or name not in self.operator.signature.parameters:
                default = literal(defaults[name]) if name in defaults else UNKNOWN
                is_default = default is not UNKNOWN and all(self.site.value_at(v).constant == default for v in values)
                if not is_default and name not in {*_KERNEL_CHOICES, *self.operator.drop.split()}:
                    raise self._misfit(f"`{name}`")
                self.drop(() if entries.holder else values)
            elif not entries.holder:
                self.give(name, values[0])
            else:
                default = ast.unparse(defaults[name]) if name in defaults else "None"
                self._look_up(entries, name, "pairs" if are_pairs else "attrs", default)

    def template(self) -> str:
        operator = self.operator
        if operator.note:
            self.site.note(operator.note)
        left_out = {slot: ast.Constant(None) for slot in operator.input_slots if operator.is_optional(slot)}
        for name, default in {**left_out, **operator.signature.defaults}.items():
            if name not in self.parts:
                self.parts[name] = operand(self.site, name, default, is_synthetic=True)
        try:
            return Template(self.form).substitute(self.parts)
        except KeyError as error:
            raise Decline(f"this `{operator.name}` is given no {error}. Pass it, and migrate again.") from error

    def _inlined(self, entries: Entries) -> Entries:
        """A container that is built for this use alone gives way to its values."""
        module = self.site.module
        values = [value for group in entries.values.values() for value in group]
        is_pure = not any(has_effects(module, node) for node in (*values, *_arguments_of(self.site.node)))
        if not is_pure or not is_built_only_for(module, entries):
            return entries
        self.site.needless_statements += entries.statements
        return Entries(entries.values, entries.certain)

    def _look_up(self, entries: Entries, name: str, role: str, default: str) -> None:
        assert entries.holder
        holder = operand(self.site, role, entries.holder)
        values, is_certain = entries.values[name], name in entries.certain
        arguments = repr(name) if is_certain or default == "None" else f"{name!r}, {default}"
        if is_certain and len(values) == 1 and isinstance(values[0], ast.Constant):
            self.parts[name] = operand(self.site, name, values[0], is_synthetic=True)
        elif role == "pairs":
            self.parts[name] = f"support.attribute({holder}, {arguments})"
        else:
            self.parts[name] = f"{holder}[{name!r}]" if is_certain else f"{holder}.get({arguments})"

    def _may_be_list(self, node: ast.expr) -> bool:
        origins = self.site.value_at(node).origins(follows_callers=True)
        return any(isinstance(origin.node, ast.List | ast.Tuple | ast.ListComp) for origin in origins)

    def _misfit(self, what: str) -> Decline:
        function = self.form.partition("(")[0].replace("F.", "paddle.nn.functional.")
        instead = f"`{function}`" if function.startswith("paddle.") else "`paddle` functions"
        return Decline(f"no rewrite of `{self.operator.name}` is known for this {what}. Write it with {instead}.")


def operand(site: Site, role: str, node: ast.expr, *, is_synthetic: bool = False) -> str:
    """Lets the template name the node. Returns that name, which hides no builtin and no module."""
    name = f"{role}_value"
    site.operands[name] = Argument(node, is_synthetic=is_synthetic)
    return name


def target_of(site: Site, name: ast.Name, variable: EmptyVariable) -> str:
    """The operand for assigning to a variable that the operator filled, which then need not be made beforehand."""
    if not variable.is_mentioned:
        site.needless_statements += [maker for maker in variable.makers if _only_makes(site, maker)]
    return operand(site, f"{name.id}_target", ast.Name(name.id, ast.Load()), is_synthetic=True)


def _only_makes(site: Site, maker: ast.Assign) -> bool:
    """Whether it stands in the operator's own block, and its arguments do nothing."""
    module, call = site.module, maker.value
    if not isinstance(call, ast.Call) or module.block(maker) is not module.block(module.statement(site.node)):
        return False
    return not any(has_effects(module, node) for node in _arguments_of(call))


def _arguments_of(call: ast.AST) -> list[ast.expr]:
    return [*call.args, *(word.value for word in call.keywords)] if isinstance(call, ast.Call) else []
