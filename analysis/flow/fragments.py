"""A pasted fragment leaves out its imports, so the usual ones are assumed."""

import ast

from ..dialects import fluid_api
from ..program.module import Module, per_module
from ..program.scopes import position
from .graph import Location
from .state import Interpretation

USUAL_IMPORTS = {
    "paddle": "import paddle",
    "fluid": "import paddle.fluid as fluid",
    "layers": "from paddle.fluid import layers",
    "dygraph": "from paddle.fluid import dygraph",
}
_MEANINGS = {"paddle": "paddle", "fluid": "fluid", "layers": "fluid.layers", "dygraph": "fluid.dygraph"}


def assumed_meaning(run: Interpretation, module: Module, name: str) -> str | None:
    """What a name that is bound nowhere is taken for."""
    use = first_use(module, name) if name in _MEANINGS else None
    if not use:
        return None
    if module is run.trace.module:
        run.trace.assumed_imports[name] = Location(module, use)
    return _MEANINGS[name]


@per_module
def first_use(module: Module, name: str) -> ast.expr | None:
    """The first place that reads a member which Paddle has under this name. Keras has `layers` too."""
    uses = (
        node.value
        for node in module.nodes(ast.Attribute)
        if getattr(node.value, "id", None) == name and _is_member(name, node.attr)
    )
    return min(uses, key=position, default=None)


def _is_member(name: str, attribute: str) -> bool:
    member = fluid_api.member(_MEANINGS[name], attribute)
    return fluid_api.is_module(member) or fluid_api.signature(member) is not None
