"""The two operands of one of Python's operators."""

import ast
from dataclasses import dataclass, replace
from functools import reduce

from ....analysis.origins import makers
from ....analysis.program.module import Module, per_module
from ....analysis.program.names import qualified_name
from ....analysis.program.reaching import reaching_bindings
from ....analysis.tensor_facts import TensorFacts, either, evidence, tensor_facts
from ..engine import Site
from .surroundings import likely, namesakes, user_of

_INDEX_ARGUMENTS = {
    **{
        f"fluid.{name}": (0, "input")
        for name in "embedding one_hot layers.embedding layers.one_hot dygraph.Embedding".split()
    },
    **{f"fluid.layers.{name}": (1, "index") for name in "gather gather_nd scatter scatter_nd_add".split()},
    **{f"fluid.layers.{name}": (1, "label") for name in "cross_entropy softmax_with_cross_entropy accuracy".split()},
}
"""The position and keyword of the argument that takes only integer tensors."""


@dataclass(frozen=True)
class Operand:
    name: str
    """What a template calls it."""
    node: ast.expr
    certain: TensorFacts
    likely: TensorFacts


def bind_operands(site: Site, left: ast.expr, right: ast.expr) -> tuple[Operand, Operand]:
    """Let the site's template name these nodes `left` and `right`."""
    module = site.module
    site.bind(left=left, right=right)
    certain, guess = site.tensor("left"), likely(site, "left")
    if isinstance(left, ast.Name) and isinstance(left.ctx, ast.Store):  # Those are the facts after `left += right`.
        certain, guess = _facts_before_update(module, left)
    if guess.is_tensor is not False and guess.kind is None and _is_quotient_used_as_index(module, site.node):
        guess = replace(guess, is_tensor=True).typed(None, "int")
    return Operand("left", left, certain, guess), Operand("right", right, site.tensor("right"), likely(site, "right"))


def _facts_before_update(module: Module, target: ast.Name) -> tuple[TensorFacts, TensorFacts]:
    """What is certain, and what is likely, of the value that an augmented assignment reads."""
    bindings = reaching_bindings(module, target)
    if not bindings:
        return TensorFacts(), TensorFacts()
    certain = reduce(either, (tensor_facts(module, binding) for binding in bindings))
    return certain, evidence([tensor_facts(module, binding, guess=True) for binding in bindings])


def _is_quotient_used_as_index(module: Module, node: ast.AST) -> bool:
    """Whether this is a quotient that goes, directly or by its name, where only integer tensors fit."""
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Div):
        return False
    parent = module.parent(node)
    named = namesakes(module, parent.targets[0]) if isinstance(parent, ast.Assign) else []
    return _is_index_argument(module, node) or (bool(named) and _is_ever_an_index(module, named[0]))


@per_module
def _is_ever_an_index(module: Module, first_mention: ast.Name) -> bool:
    return any(_is_index_argument(module, use) for use in namesakes(module, first_mention))


def _is_index_argument(module: Module, node: ast.expr) -> bool:
    call = user_of(module, node)
    if not isinstance(call, ast.Call):
        return False
    callees = {qualified_name(module, call.func) or "", *makers(module, call.func)}
    for callee in callees & _INDEX_ARGUMENTS.keys():
        position, keyword = _INDEX_ARGUMENTS[callee]
        if node in call.args[position : position + 1] or getattr(module.parent(node), "arg", None) == keyword:
            return True
    return False
