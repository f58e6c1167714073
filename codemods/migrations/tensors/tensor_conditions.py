"""Graph tensors as the test of an `if`. In fluid they were always true."""

import ast
from collections.abc import Iterator

from ....analysis.dialects import fluid_api
from ....analysis.origins import literal, origins
from ....analysis.program.module import Module
from ....analysis.program.names import qualified_name
from ....analysis.tensor_facts import tensor_facts
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import STATIC, Example, Site, syntax
from .surroundings import (
    arguments_by_name,
    may_hold_tensors,
    namesakes,
    user_of,
)

Test = ast.If | ast.IfExp | ast.Assert | ast.While
_DATA_KEYWORDS = ("x", "y", "input", "label")


def _tested(test: ast.expr) -> Iterator[ast.Name | ast.Attribute]:
    if isinstance(test, ast.Name | ast.Attribute):
        yield test
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _tested(test.operand)
    elif isinstance(test, ast.BoolOp):
        for value in test.values:
            yield from _tested(value)


@syntax(
    "tensor-as-condition",
    [ast.If, ast.IfExp, ast.Assert, ast.While],
    lambda node: any(_tested(node.test)),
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
    Example(
        """
        class Block:
            def __init__(self, gate):
                self.gate = gate
            def run(self, previous, out, mask):
                out = out + previous if previous else out
                if mask:
                    out = layers.elementwise_add(out, mask * 10)
                assert out
                return out * self.gate if self.gate else out
        Block(layers.sigmoid(y)).run(*[y, x, y]), Block(None).run(*[None, x, None])
        """,
        modes=STATIC,
    ),
)
def tensor_as_condition(site: Site) -> None:
    """For Paddle 3, which refuses to test a graph tensor: `if bias:` becomes `if bias is not None:`, or a helper."""
    node, module = site.node, site.module
    assert isinstance(node, Test)
    if not _may_hold_graph_tensors(site):
        return
    for value in _tested(node.test):
        code = site.editor.code(value).text
        if site.mode == "static" and _is_tensor_or_none(module, value):
            site.editor.replace(value, Code(f"{code} is not None", Precedence.COMPARISON))
        elif _may_be_graph_tensor(module, value, node):
            site.editor.replace(value, Code(f"{site.namespace.helper_name('is_given')}({code})"))


@syntax(
    "tensor-or-default",
    [ast.BoolOp],
    lambda node: isinstance(node.op, ast.Or) and len(node.values) == 2 and isinstance(node.values[0], ast.Name),
    Example(
        """
        def attend(queries, keys=None):
            keys = keys or queries
            return layers.matmul(queries, keys, transpose_y=True)
        attend(x), attend(x, y)
        """,
        modes=STATIC,
    ),
)
def tensor_or_default(site: Site) -> str | None:
    """For Paddle 3: `keys or queries` becomes a conditional expression that does not test a graph tensor."""
    node, module = site.node, site.module
    assert isinstance(node, ast.BoolOp)
    if not _may_hold_graph_tensors(site) or isinstance(module.parent(node), ast.BoolOp | ast.UnaryOp):
        return None
    if node is getattr(module.parent(node), "test", None):
        return None
    uses = [node, *node.values, *getattr(module.parent(node), "targets", ())]
    if not any(tensor_facts(module, value, guess=True).is_tensor or _feeds_a_layer(module, value) for value in uses):
        return None
    site.bind(first=node.values[0], default=node.values[1])
    return "first if support.is_given(first) else default"


def _may_hold_graph_tensors(site: Site) -> bool:
    return site.target == "3" and may_hold_tensors(site) and site.mode != "dygraph"


def _is_tensor_or_none(module: Module, value: ast.expr) -> bool:
    given = [origin for origin in origins(module, value) if literal(origin.node) is not None]
    return bool(given) and all(tensor_facts(origin.module, origin.node).is_tensor for origin in given)


def _may_be_graph_tensor(module: Module, value: ast.expr, branching: ast.AST) -> bool:
    """Whether a tensor may reach the name, or the branches compute with it as with one."""
    facts = tensor_facts(module, value, guess=True)
    if facts.is_tensor or facts.is_number or not isinstance(value, ast.Name):
        return bool(facts.is_tensor)
    is_parameter = any(isinstance(origin.node, ast.arg) for origin in origins(module, value))
    uses = [node for node in ast.walk(branching) if isinstance(node, ast.Name) and node.id == value.id]
    for use in uses:
        operation = module.parent(use)
        if isinstance(operation, ast.BinOp | ast.AugAssign):
            other = tensor_facts(module, _other_operand(operation, use), guess=True)
            may_be_residual = is_parameter and isinstance(operation.op, ast.Add) and other.is_tensor is None
            if other.is_tensor or may_be_residual:
                return True
    return any(_is_layer_input(module, use) for use in uses)


def _other_operand(operation: ast.BinOp | ast.AugAssign, operand: ast.expr) -> ast.expr:
    if isinstance(operation, ast.BinOp):
        return operation.right if operand is operation.left else operation.left
    return operation.value if operand is operation.target else operation.target


def _feeds_a_layer(module: Module, value: ast.AST) -> bool:
    return any(_is_layer_input(module, use) for use in namesakes(module, value))


def _is_layer_input(module: Module, use: ast.AST) -> bool:
    """Whether the value, or a sum or product with it, is among the data that a fluid layer is given."""
    while isinstance(parent := module.parent(use), ast.BinOp | ast.List):
        use = parent
    call = user_of(module, use)
    if not isinstance(call, ast.Call):
        return False
    callee = qualified_name(module, call.func) or ""
    if not callee.startswith("fluid.layers.") or not fluid_api.signature(callee):
        return False
    data = [value for name, value in arguments_by_name(callee, call).items() if name in _DATA_KEYWORDS]
    return use in call.args[:1] or use in data
