"""Pasting the library's small functions into a file, for places where no statement can go."""

import ast

from ... import library
from ...editing.imports import last_header_statement
from ...editing.lines import last_on_line
from ...library.adapting import adapt
from .plan import RepairPlan
from .spelling import FALLBACK_IMPORT, fluid_name

STOPPED_COPY = "without_gradient"
FREE_COPY = "with_gradient"
STOP_IF_BOOL = "stop_if_bool"

_LOCAL_NAMES = ("tensor", "copy")


class Helpers:
    def __init__(self, plan: RepairPlan) -> None:
        self._plan, self._module = plan, plan.module
        self._names: dict[str, str] = {}

    def name_of(self, helper: str) -> str:
        """The helper's name in this file, which gets its definition if it lacks it."""
        if helper not in self._names:
            self._names[helper] = self._existing(helper) or self._define(helper)
        return self._names[helper]

    def _existing(self, helper: str) -> str | None:
        for node in self._module.tree.body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith(f"_{helper}"):
                text = self._text(helper, node.name)
                if ast.dump(ast.parse(text).body[0]) == ast.dump(node):
                    return node.name
        return None

    def _define(self, helper: str) -> str:
        name = self._plan.names.new(f"_{helper}")
        if header := last_header_statement(self._module):
            self._plan.around(last_on_line(self._module, header)).definitions.append(self._text(helper, name))
        else:
            self._plan.opening_definitions.append(self._text(helper, name))
        return name

    def _text(self, helper: str, name: str) -> str:
        assign = fluid_name(self._module, "layers.assign", None) or ""
        if helper == STOP_IF_BOOL:
            is_spelled = assign.endswith(".layers.assign")
        else:
            is_spelled = bool(assign) and assign.partition(".")[0] not in _LOCAL_NAMES
        assign = assign if is_spelled else "fluid.layers.assign"
        renames = (helper, name), ("assign", assign), ("fluid", assign.removesuffix(".layers.assign"))
        header, docstring, body = adapt(library.repair_parts()[helper].text, renames, '"').split("\n", 2)
        return "\n".join([header, docstring, *([] if is_spelled else [f"    {FALLBACK_IMPORT}", ""]), body])
