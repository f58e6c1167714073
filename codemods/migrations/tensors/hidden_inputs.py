"""Notes on inputs whose operators may have changed out of sight."""

import ast

from ....analysis.module import Module
from ....analysis.names import qualified_name
from ....analysis.tensor_facts import tensor_facts
from ..engine import Site, syntax

_INPUTS = ("fluid.data", "fluid.layers.data")


@syntax("inputs-of-unknown-type", [ast.Module], lambda node: True, "layers.cast(a, 'int64') / 2")
def inputs_of_unknown_type(site: Site) -> None:
    """A note on the divisions of a file that declares an input whose dtype cannot be seen."""
    module = site.module
    inputs = (call for call in module.nodes(ast.Call) if qualified_name(module, call.func) in _INPUTS)
    hidden = [call for call in inputs if tensor_facts(module, call, guess=True).kind is None]
    if not hidden:
        return
    lines = sorted({node.lineno for node in module.nodes(ast.BinOp) if _may_divide_unseen_integers(module, node)})
    if lines:
        site.note(
            f"the dtype of the input on line {hidden[0].lineno} cannot be seen. If `/` on line "
            f"{', '.join(map(str, lines))} divides an integer tensor, it now gives floats: write `//`. "
            "`--verify` shows it."
        )


def _may_divide_unseen_integers(module: Module, node: ast.BinOp) -> bool:
    if not isinstance(node.op, ast.Div) or isinstance(node.left, ast.Call):
        return False
    left, right = (tensor_facts(module, side, guess=True) for side in (node.left, node.right))
    return left.is_tensor is not False and left.kind is None and right.kind == "int"
