"""The small functions that a repair writes into a file, for places where no statement can go."""

import ast
from textwrap import indent

from ..editing.editor import Editor
from ..editing.imports import add_definition
from .spelling import FALLBACK_IMPORT, layers_function

STOPPED_COPY = "_without_gradient"
FREE_COPY = "_with_gradient"
STOP_IF_BOOL = "_stop_if_bool"

_LOCAL_NAMES = ("tensor", "copy")
_BODIES = {
    STOPPED_COPY: (
        "A copy of the tensor at which the backward pass stops.",
        "copy = {assign}(tensor)\ncopy.stop_gradient = True\nreturn copy",
    ),
    FREE_COPY: (
        "A copy of the tensor that takes a gradient. The tensor keeps its own flag.",
        "copy = {assign}(tensor)\ncopy.stop_gradient = False\nreturn copy",
    ),
    STOP_IF_BOOL: (
        "Paddle has no backward kernel for bool tensors.",
        "if tensor.dtype == {fluid}.core.VarDesc.VarType.BOOL:\n    tensor.stop_gradient = True\nreturn tensor",
    ),
}


class Helpers:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._names: dict[str, str] = {}

    def name_of(self, helper: str) -> str:
        """The helper's name in this file, which gets its definition if it lacks it."""
        if helper not in self._names:
            self._names[helper] = self._existing(helper) or self._define(helper)
        return self._names[helper]

    def _existing(self, helper: str) -> str | None:
        for node in self._editor.module.tree.body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith(helper):
                text = self._text(helper, node.name)
                if ast.dump(ast.parse(text).body[0]) == ast.dump(node):
                    return node.name
        return None

    def _define(self, helper: str) -> str:
        name = self._editor.fresh_name(helper)
        add_definition(self._editor, self._text(helper, name))
        return name

    def _text(self, helper: str, name: str) -> str:
        summary, body = _BODIES[helper]
        assign = layers_function(self._editor.module, "assign", None) or ""
        if helper == STOP_IF_BOOL and assign.endswith(".layers.assign"):
            body = body.format(fluid=assign.removesuffix(".layers.assign"))
        elif helper != STOP_IF_BOOL and assign and assign.partition(".")[0] not in _LOCAL_NAMES:
            body = body.format(assign=assign)
        else:
            body = f"{FALLBACK_IMPORT}\n\n" + body.format(fluid="fluid", assign="fluid.layers.assign")
        return f'def {name}(tensor):\n    """{summary}"""\n{indent(body, "    ")}'
