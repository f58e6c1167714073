"""Python's operators on tensors.

In fluid the result had the dtype of the first tensor, integers were divided as in C, and in a static graph operands
were lined up at their first axis instead of their last if the right one had a batch axis.
"""

import ast

from ....analysis.values import observed_operands
from ...editing.hoisting import is_repeatable
from ..engine import DYGRAPH, STATIC, Decline, Example, Site, syntax
from .batch_axes import certainly_aligned, may_be_misaligned
from .operands import TypedOperand, as_observed, bind_operands
from .operator_dtypes import (
    DIVISION_HELPERS,
    as_whole_number,
    cast_to_left,
    first_tensor,
    floors_alike,
    is_integer_tensor,
    may_divide_integers,
    note_unknown_dtype,
)

_SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
_NEVER_NUMERIC = (ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.JoinedStr)

Operation = ast.BinOp | ast.AugAssign | ast.Compare


def _parts(node: Operation) -> tuple[ast.expr, ast.AST, ast.expr]:
    if isinstance(node, ast.Compare):
        return node.left, node.ops[0], node.comparators[0]
    if isinstance(node, ast.AugAssign):
        return node.target, node.op, node.value
    return node.left, node.op, node.right


def _may_differ(node: Operation) -> bool:
    """A quick test: whether the operator may give another result now, if its operands are tensors."""
    left, operator, right = _parts(node)
    is_chain = isinstance(node, ast.Compare) and len(node.ops) > 1
    if type(operator) not in _SYMBOLS or is_chain:
        return False
    for side in (left, right):
        if isinstance(side, _NEVER_NUMERIC):
            return False
        if isinstance(side, ast.Constant):
            if isinstance(node, ast.Compare) or not isinstance(side.value, int | float):
                return False
            is_whole_float = isinstance(side.value, float) and side.value.is_integer()
            return is_whole_float or _SYMBOLS[type(operator)] in DIVISION_HELPERS
    return True


@syntax(
    "tensor-operator",
    [ast.BinOp, ast.AugAssign, ast.Compare],
    _may_differ,
    """
    top = layers.cast(a, 'int32')
    top / b, top // b, top % b, top / 2, top // -2, top % 4, -7 / layers.cast(index + 1, 'int32')
    """,
    Example("12 / layers.cast(b, 'int64'), 100 / layers.shape(img)", modes=DYGRAPH),
    "sizes = layers.shape(img)\nhalf = sizes / 2\nhalf *= 3.0\nhalf, sizes // 2, sizes % 4, 2.0 + sizes, sizes / 2.0",
    """
    def halve(value):
        value /= 2
        return value
    halve(layers.cast(a, 'int64')), layers.reshape(a, [-1]) // 2, layers.reshape(a, [-1]) % 3, layers.relu(x) / 2
    """,
    Example(
        """
        floats, counts = layers.sigmoid(x), layers.cast(a, 'int32')
        wide = layers.cast(y, 'float64')
        mixed = [floats * counts, counts * layers.tanh(y * 9), floats + wide, counts + layers.cast(b, 'int64')]
        mixed, floats > counts, x * layers.less_than(x, y), floats / layers.cast(b, 'int64')
        """,
        modes=STATIC,
        gradients=False,
    ),
    Example(
        """
        column = layers.reshape(layers.reduce_sum(x, 1), [-1, 1])
        flat = layers.reduce_mean(layers.reshape(y, [-1, 6]), 1)
        column - flat, flat * column, layers.reshape(seq, [-1, 5, 6]) * flat
        """,
        modes=STATIC,
    ),
    Example(
        """
        def masked(values, lengths):
            mask = layers.sequence_mask(lengths, maxlen=5, dtype='float32')
            return values * mask, layers.unsqueeze(values, [2]) * mask, values - layers.reduce_mean(values, dim=2)
        inputs = dict(values=seq, lengths=layers.reduce_sum(label, 1))
        def normalized(values, axis=-1):
            return values / layers.sqrt(layers.reduce_sum(layers.square(values), axis) + 1e-6)
        masked(*inputs.values()), normalized(*[seq])
        """,
        modes=STATIC,
    ),
    Example(
        """
        class Loss:
            def __call__(self, guess, truth, weight):
                return (guess - truth) * weight
            def bucket(self, age):
                return age / 2
        criterion, flat = Loss(), layers.reduce_mean(layers.reshape(y, [-1, 6]), 1)
        weight = layers.reshape(layers.cast(label, 'int32'), [-1, 1])
        criterion(layers.reshape(layers.reduce_sum(x, 1), [-1, 1]), flat, weight), criterion.bucket(weight)
        """,
        modes=STATIC,
    ),
    Example(
        """
        def hidden(value):
            return [value].pop()
        column, flat = layers.reshape(x[:, :1], [-1, 1]), layers.reshape(y[:, 0], [-1])
        best, fixed = layers.cast(layers.argmax(hidden(x), 1), 'float32'), layers.reshape(v[:4], [4])
        total, grown = layers.scale(column), layers.scale(flat)
        total -= hidden(flat)
        grown -= column
        by_column = total, grown, hidden(flat) * column, fixed - column, layers.cast(column > hidden(flat), 'int32')
        by_column, hidden(column) - best, flat - layers.reshape(hidden(column), [4, 1])
        """,
        modes=STATIC,
    ),
    Example(
        """
        def normalized(features, graph):
            norm = layers.pow(layers.cast(graph.degree(), 'float32') + 1, -0.5)
            return layers.tanh(features) * norm, features * norm
        graph = type('Graph', (), dict(degree=lambda self: layers.reshape(label, [-1])))()
        eval('normalized')(layers.reshape(x, [-1, 6]), graph)
        """,
        modes=STATIC,
    ),
    Example(
        """
        stacked = layers.reshape(layers.stack([x, y, x * y]), [3, -1, 6])
        counts = layers.cast(a, 'int32')
        layers.reshape(x, [-1, 6]) - stacked, counts[:, :1] / layers.reduce_max([b].pop(), 1)
        """,
        modes=STATIC,
    ),
    """
    def halved(inputs):
        return inputs['counts'] / 2
    halved({'counts': layers.cast(a, 'int64')})
    """,
    Example(
        """
        ids, counts = paddle.cast(a, 'int64'), paddle.cast(b, 'int64')
        masked = paddle.tanh(x) * (paddle.tanh(y) > 0)
        ids / 2, ids % 3, ids // counts, ids / counts, ids * 0.5, masked, ids + ids.astype('float32')
        """,
        modes=DYGRAPH,
        reference="2.4.2",
    ),
    Example("ids = layers.cast(a, 'int64')\nids / 2, ids / layers.cast(b, 'int64')", reference="2.2.2"),
    Example(
        """
        if len(x.shape) > 2:
            weights = paddle.tanh(y)
        else:
            weights = paddle.ones_like(a)
        paddle.cast(x > 0, 'float32') * weights
        """,
        modes=DYGRAPH,
        gradients=False,
        reference="2.2.2",
    ),
    Example("rows = [label].pop() / 2\nlayers.gather(x, rows), layers.one_hot([label].pop() / 3, 4)", gradients=False),
)
def tensor_operator(site: Site) -> str | None:
    """Where dtypes or ranks can be seen: truncating division, a cast of the right operand, and batch axes lined up."""
    node = site.node
    assert isinstance(node, Operation)
    left_node, operator, right_node = _parts(node)
    if site.is_helper_call(left_node) or site.is_helper_call(right_node):
        return None
    left, right = bind_operands(site, left_node, right_node)
    symbol = _SYMBOLS[type(operator)]
    template = _other_form(site, symbol, left, right)
    for seen in observed_operands(site.module, node, symbol) if not template else ():
        if template := _other_form(site, symbol, as_observed(left, seen[0]), as_observed(right, seen[1])):
            site.notes[:] = ["the source does not show what these operands are; the run of the original did."]
            break
    return _as_assignment(node, symbol, template) if template and isinstance(node, ast.AugAssign) else template


def _other_form(site: Site, symbol: str, left: TypedOperand, right: TypedOperand) -> str | None:
    template = _template(site, symbol, left, right) if _is_tensor_arithmetic(site, left, right) else None
    return None if template == f"left {symbol} right" else template


def _is_tensor_arithmetic(site: Site, left: TypedOperand, right: TypedOperand) -> bool:
    """Whether one operand looks like a tensor of fluid's, and the other may be a tensor or a number."""
    guesses = left.likely, right.likely
    is_output = not site.dialect.has_modern_names and any(guess.may_be_modern for guess in guesses)
    fits = not is_output and all(guess.is_tensor or guess.may_be_number for guess in guesses)
    return fits and any(guess.is_tensor for guess in guesses)


def _template(site: Site, symbol: str, left: TypedOperand, right: TypedOperand) -> str:
    is_misaligned = may_be_misaligned(site, left.likely, right.likely)
    aligned = certainly_aligned(site, left, right) if is_misaligned else ("left", "right")
    first, second = aligned or ("left", "right")
    if may_divide_integers(site, symbol, left, right):
        if not floors_alike(symbol, left, right):
            operands = f"{first}, {second}" if aligned else "*support.batch_aligned(left, right)"
            return f"support.{DIVISION_HELPERS[symbol]}({operands})"
        symbol = "//" if symbol == "/" else symbol
    elif symbol == "/":
        note_unknown_dtype(site, left, right)
    if is_integer_tensor(first_tensor(left, right)) and not isinstance(site.node, ast.Compare):
        first, second = as_whole_number(site, left, first), as_whole_number(site, right, second)
    second = cast_to_left(site, second, left, right)
    if aligned or site.goes_plain("batchwise"):
        return f"{first} {symbol} {second}"
    return f"support.batchwise({first}, {symbol!r}, {second})"


def _as_assignment(node: ast.AugAssign, symbol: str, template: str) -> str:
    if template.startswith(f"left {symbol} "):
        return template.replace(symbol, f"{symbol}=", 1)
    if not is_repeatable(node.target):
        raise Decline(
            "on these tensors the operator may now give another result. Write a plain assignment and migrate again."
        )
    return f"left = {template}"
