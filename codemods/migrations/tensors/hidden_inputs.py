"""Notes on inputs whose operators may have changed out of sight."""

import ast

from ....analysis.dialects import fluid_api
from ....analysis.program.module import Module
from ....analysis.program.names import qualified_name
from ....analysis.tensor_facts import BATCH, TensorFacts, tensor_facts
from ..engine import STATIC, Example, Site, syntax


@syntax("inputs-of-unknown-type", [ast.Module], lambda node: True, "layers.cast(a, 'int64') / 2")
def inputs_of_unknown_type(site: Site) -> None:
    """A note on the divisions of a file that declares an input whose dtype cannot be seen."""
    module = site.module
    hidden = [call for call, facts in _inputs(module).items() if facts.kind is None]
    if not hidden:
        return
    lines = sorted({node.lineno for node in module.nodes(ast.BinOp) if _may_divide_unseen_integers(module, node)})
    if lines:
        site.note(
            f"the dtype of the input on line {hidden[0].lineno} cannot be seen. If `/` on line "
            f"{', '.join(map(str, lines))} divides an integer tensor, it now gives floats: write `//`. "
            "`--verify` shows it."
        )


@syntax("inputs-of-one-axis", [ast.Module], lambda node: True, Example("x - layers.reduce_sum(x, 1)", modes=STATIC))
def inputs_of_one_axis(site: Site) -> None:
    """A note on float inputs of shape `[None]`, which may meet a `[None, 1]` where unfluid cannot follow them."""
    inputs = _inputs(site.module).items()
    lines = sorted({call.lineno for call, facts in inputs if facts.shape == (BATCH,) and facts.kind == "float"})
    if lines:
        site.note(
            f"the input on line {', '.join(map(str, lines))} has only a batch axis. In 1.8.5 `[N, 1] - [N]` gave "
            "`[N, 1]`; it now gives `[N, N]`. Operators are rewritten where such an input is seen to arrive. Where it "
            "travels through containers or distant files, add `.unsqueeze(-1)`; `--verify` shows it."
        )


def _inputs(module: Module) -> dict[ast.Call, TensorFacts]:
    def find() -> dict[ast.Call, TensorFacts]:
        calls = (call for call in module.nodes(ast.Call) if qualified_name(module, call.func) in fluid_api.INPUTS)
        return {call: tensor_facts(module, call, guess=True) for call in calls}

    return module.fact("declared inputs", find)


def _may_divide_unseen_integers(module: Module, node: ast.BinOp) -> bool:
    if not isinstance(node.op, ast.Div) or isinstance(node.left, ast.Call):
        return False
    left, right = (tensor_facts(module, side, guess=True) for side in (node.left, node.right))
    return left.is_tensor is not False and left.kind is None and right.kind == "int"
