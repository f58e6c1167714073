"""Graph tensors as the test of an `if`. In fluid they were always true."""

import ast
from collections.abc import Iterator

from ...analysis.module import Module
from ...analysis.names import qualified_name
from ...analysis.origins import literal, origins
from ...analysis.tensor_facts import tensor_facts
from ..editing.editor import Code
from ..editing.precedence import Precedence
from .engine import STATIC, Example, Site, syntax
from .tensor_forms import may_hold_tensors


def _tested_names(test: ast.expr) -> Iterator[ast.Name]:
    if isinstance(test, ast.Name):
        yield test
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _tested_names(test.operand)
    elif isinstance(test, ast.BoolOp):
        for value in test.values:
            yield from _tested_names(value)


@syntax(
    "tensor-as-condition",
    [ast.If, ast.IfExp],
    lambda node: any(_tested_names(node.test)),
    Example(
        """
        def attend(scores, bias):
            scores = layers.scale(scores, 0.5)
            if bias:
                scores += bias
            return scores
        mask = layers.relu(y) if len(y.shape) == 2 else None
        attend(x, y), attend(x, None), x if not mask else x * mask
        """,
        modes=STATIC,
    ),
)
def tensor_as_condition(site: Site) -> None:
    """For Paddle 3, which refuses to test a graph tensor: `if bias:` becomes `if bias is not None:`, or a helper."""
    node, module = site.node, site.module
    assert isinstance(node, ast.If | ast.IfExp)
    if site.target != "3" or not may_hold_tensors(site) or site.mode == "dygraph":
        return
    for name in _tested_names(node.test):
        found = [origin for origin in origins(module, name) if literal(origin.node) is not None]
        if found and site.mode == "static" and all(tensor_facts(o.module, o.node).is_tensor for o in found):
            site.editor.replace(name, Code(f"{name.id} is not None", Precedence.COMPARISON))
        elif _may_be_graph_tensor(module, name, node):
            site.editor.replace(name, Code(f"{site.namespace.helper_name('is_given')}({name.id})"))


def _may_be_graph_tensor(module: Module, name: ast.Name, branching: ast.AST) -> bool:
    """Whether a tensor may reach the name, or the branches compute with it as with one."""
    if any(tensor_facts(origin.module, origin.node).is_tensor for origin in origins(module, name, guess=True)):
        return True
    for use in ast.walk(branching):
        if not isinstance(use, ast.Name) or use.id != name.id:
            continue
        parent = module.parent(use)
        if isinstance(parent, ast.BinOp | ast.AugAssign):
            sides = [side for side in ast.iter_child_nodes(parent) if isinstance(side, ast.expr) and side is not use]
            if any(tensor_facts(module, side, guess=True).is_tensor for side in sides):
                return True
        call = module.parent(parent) if isinstance(parent, ast.keyword | ast.List) else parent
        is_data = not isinstance(parent, ast.keyword) or parent.arg in ("x", "y", "input", "label")
        if (
            is_data
            and isinstance(call, ast.Call)
            and (qualified_name(module, call.func) or "").startswith("fluid.layers.")
        ):
            return True
    return False
