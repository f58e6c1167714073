"""Graph tensors as the test of an `if`. In fluid they were always true."""

import ast
from collections.abc import Iterator

from ....analysis.program.calls import called_name
from ....analysis.usage.tensor_uses import feeds_a_layer, is_computed_with
from ....analysis.values import Kind
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import DYGRAPH, STATIC, Example, Site, syntax

Test = ast.If | ast.IfExp | ast.Assert | ast.While


def _tested(test: ast.expr) -> Iterator[ast.expr]:
    """The values that are only looked up, and not computed."""
    if (
        isinstance(test, ast.Name | ast.Attribute | ast.Subscript)
        or isinstance(test, ast.Call)
        and called_name(test) in ("get", "getattr")
    ):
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
    Example(
        """
        class Head:
            def __init__(self):
                self.scores = self.offsets = None
                self.scale = 0
            def build(self, features):
                self.scores, self.offsets = layers.relu(features), layers.tanh(features)
            def total(self, extras):
                for part in ["scores", "offsets"]:
                    if not getattr(self, part, None):
                        return x
                total = self.scores * 2 if getattr(self, "scale") else self.scores + self.offsets
                return total * extras["mask"] if extras.get("mask") and extras["mask"] else total
        head = Head()
        early = head.total({})
        head.build(x)
        early, head.total({"mask": layers.sigmoid(y)}), head.total({})
        """,
        modes=STATIC,
    ),
    Example("bias = layers.relu(y) * 0\nx + 1 if bias else x", modes=DYGRAPH, reference="1.6.1"),
)
def tensor_as_condition(site: Site) -> None:
    """For Paddle 3, which refuses to test a graph tensor: `if bias:` becomes `if bias is not None:`, or a helper."""
    node = site.node
    assert isinstance(node, Test)
    if not (helper := _truth_helper(site)):
        return
    for value in _tested(node.test):
        code = site.editor.code(value).text
        if site.mode == "static" and site.value_at(value).proved.is_a(Kind.TENSOR):
            site.editor.replace(value, Code(f"{code} is not None", Precedence.COMPARISON))
        elif _may_be_graph_tensor(site, value):
            site.editor.replace(value, Code(f"{site.namespace.helper_name(helper)}({code})"))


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
    if not (helper := _truth_helper(site)) or isinstance(module.parent(node), ast.BoolOp | ast.UnaryOp):
        return None
    if node is getattr(module.parent(node), "test", None):
        return None
    uses = [node, *node.values, *getattr(module.parent(node), "targets", ())]
    if not any(site.value_at(value).likely.is_tensor or feeds_a_layer(module, value) for value in uses):
        return None
    site.bind(first=node.values[0], default=node.values[1])
    return f"first if support.{helper}(first) else default"


def _truth_helper(site: Site) -> str | None:
    """None where the target tests a tensor as the source version did. In 1.6 a dygraph tensor was always true too."""
    if not site.dialect.has_newer_dygraph and site.mode != "static":
        return "is_tensor_or_true"
    return "is_given" if site.may_be_static_on_3 else None


def _may_be_graph_tensor(site: Site, value: ast.expr) -> bool:
    """Whether a tensor may reach the name, or the branches compute with it as with one."""
    facts = site.value_at(value).likely
    if facts.is_tensor or not facts.kinds & {Kind.UNKNOWN, Kind.NONE} or not isinstance(value, ast.Name):
        return bool(facts.is_tensor)
    return is_computed_with(site.module, value, site.node)
