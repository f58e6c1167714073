"""Python's operators on tensors.

In fluid the result had the dtype of the first tensor, integers were divided as in C, and in a static graph an operand
with a batch axis was lined up with the other's first axis instead of its last.
"""

import ast
from dataclasses import replace

from ....analysis.module import Module
from ....analysis.names import qualified_name
from ....analysis.origins import makers
from ....analysis.tensor_facts import tensor_facts
from ...editing.hoisting import is_repeatable
from ..engine import STATIC, Decline, Example, Site, syntax
from .batch_axes import Operand, lined_up
from .tensor_forms import is_helper_call, likely, may_hold_tensors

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
_DIVISIONS = {"/": "divide_keeping_dtype", "//": "truncated_floor_divide", "%": "truncated_remainder"}
_INDEX_ARGUMENTS = {
    **{
        f"fluid.{name}": (0, "input")
        for name in "embedding one_hot layers.embedding layers.one_hot dygraph.Embedding".split()
    },
    **{f"fluid.layers.{name}": (1, "index") for name in "gather gather_nd scatter scatter_nd_add".split()},
    **{f"fluid.layers.{name}": (1, "label") for name in "cross_entropy softmax_with_cross_entropy accuracy".split()},
}
_INPUTS = ("fluid.data", "fluid.layers.data")
_NEVER_NUMERIC = (ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.JoinedStr)

Operation = ast.BinOp | ast.AugAssign | ast.Compare


def _parts(node: Operation) -> tuple[ast.expr, ast.AST, ast.expr]:
    if isinstance(node, ast.Compare):
        return node.left, node.ops[0], node.comparators[0]
    return (node.left, node.op, node.right) if isinstance(node, ast.BinOp) else (node.target, node.op, node.value)


def _may_differ(node: Operation) -> bool:
    left, operator, right = _parts(node)
    if type(operator) not in _SYMBOLS or len(getattr(node, "ops", ())) > 1:
        return False
    for side in (left, right):
        if isinstance(side, _NEVER_NUMERIC) or is_helper_call(side):
            return False
        if isinstance(side, ast.Constant):
            if isinstance(node, ast.Compare) or not isinstance(side.value, int | float):
                return False
            is_whole_float = isinstance(side.value, float) and side.value.is_integer()
            return is_whole_float or _SYMBOLS[type(operator)] in _DIVISIONS
    return True


@syntax(
    "tensor-operator",
    [ast.BinOp, ast.AugAssign, ast.Compare],
    _may_differ,
    """
    top = layers.cast(a, 'int32')
    top / b, top // b, top % b, top / 2, top // -2, top % 4, -7 / layers.cast(index + 1, 'int32')
    """,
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
    """
    def halved(inputs):
        return inputs['counts'] / 2
    halved({'counts': layers.cast(a, 'int64')})
    """,
    Example("rows = [label].pop() / 2\nlayers.gather(x, rows), layers.one_hot([label].pop() / 3, 4)", gradients=False),
)
def tensor_operator(site: Site) -> str | None:
    """Where dtypes or ranks can be seen: truncating division, a cast of the right operand, and batch axes lined up."""
    node = site.node
    assert isinstance(node, Operation)
    if not may_hold_tensors(site):
        return None
    first, operator, second = _parts(node)
    site.bind(left=first, right=second)
    guesses = likely(site, "left"), likely(site, "right")
    if guesses[0].is_tensor is not False and guesses[0].kind is None and _is_used_as_index(site.module, node):
        guesses = replace(guesses[0], is_tensor=True).typed(None, "int"), guesses[1]
    if not any(guess.is_tensor for guess in guesses):
        return None
    left, right = Operand(site.tensor("left"), guesses[0]), Operand(site.tensor("right"), guesses[1])
    if any(side.likely.is_tensor is False and not side.likely.is_number for side in (left, right)):
        return None
    symbol = _SYMBOLS[type(operator)]
    template = _template(site, symbol, left, right)
    if template == f"left {symbol} right":
        return None
    if not isinstance(node, ast.AugAssign):
        return template
    if template.startswith(f"left {symbol} "):
        return template.replace(symbol, f"{symbol}=", 1)
    if not is_repeatable(node.target):
        raise Decline("on integer tensors this operator now gives another result. Write it as a plain assignment.")
    return f"left = {template}"


@syntax("inputs-of-unknown-type", [ast.Module], lambda node: True, "layers.cast(a, 'int64') / 2")
def inputs_of_unknown_type(site: Site) -> None:
    """A note on the divisions of a file that declares an input whose dtype cannot be seen."""
    module = site.module
    inputs = (call for call in module.nodes(ast.Call) if qualified_name(module, call.func) in _INPUTS)
    hidden = [call for call in inputs if tensor_facts(module, call, guess=True).kind is None]
    quotients = (node for node in module.nodes(ast.BinOp) if hidden and isinstance(node.op, ast.Div))
    lines = sorted({node.lineno for node in quotients if _may_divide_unseen_integers(module, node)})
    if lines:
        site.note(
            f"the dtype of the input on line {hidden[0].lineno} cannot be seen. If `/` on line "
            f"{', '.join(map(str, lines))} divides an integer tensor, it now gives floats: write `//`. "
            "`--verify` shows it."
        )


def _may_divide_unseen_integers(module: Module, node: ast.BinOp) -> bool:
    left, right = (tensor_facts(module, side, guess=True) for side in (node.left, node.right))
    return (
        left.is_tensor is not False
        and left.kind is None
        and right.kind == "int"
        and not isinstance(node.left, ast.Call)
    )


def _is_used_as_index(module: Module, node: Operation) -> bool:
    """Whether this is a quotient that goes, directly or by its name, where only integer tensors fit."""
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Div):
        return False
    holder = module.parent(node)
    name = getattr(holder.targets[0], "id", None) if isinstance(holder, ast.Assign) else None
    named = [use for use in module.nodes(ast.Name) if use.id == name and module.scope(use) is module.scope(node)]
    for use in [node, *named]:
        parent = module.parent(use)
        call = module.parent(parent) if isinstance(parent, ast.keyword) else parent
        if not isinstance(call, ast.Call):
            continue
        callees = {qualified_name(module, call.func), *makers(module, call.func)}
        for position, keyword in (_INDEX_ARGUMENTS[callee] for callee in callees if callee in _INDEX_ARGUMENTS):
            if use in call.args[position : position + 1] or getattr(parent, "arg", None) == keyword:
                return True
    return False


def _template(site: Site, symbol: str, left: Operand, right: Operand) -> str:
    first, second = lined_up(site, left, right)
    lead = right if left.likely.is_number else left
    if symbol in _DIVISIONS and _may_divide_integers(symbol, left, right, lead):
        # A negative divisor of a size or an index does not occur in practice.
        is_plain = lead.certain.is_tensor and left.certain.is_natural and lead.certain.kind == "int"
        if not is_plain or (symbol == "/" and right.certain.kind != "int"):
            return f"helpers.{_DIVISIONS[symbol]}({first}, {second})"
        symbol = "//" if symbol == "/" else symbol
    if lead.certain.is_tensor and lead.certain.kind == "int" and not isinstance(site.node, ast.Compare):
        first, second = _whole(site, "left", first, left), _whole(site, "right", second, right)
    return f"{first} {symbol} {_cast(site, second, left, right)}"


def _may_divide_integers(symbol: str, left: Operand, right: Operand, lead: Operand) -> bool:
    if lead.likely.is_tensor:
        # Fluid had `//` for integers only, and `%` is rare on floats.
        return lead.likely.kind == "int" or (symbol != "/" and lead.likely.kind is None)
    return symbol != "%" and right.likely.kind == "int" and left.likely.kind != "float"


def _whole(site: Site, name: str, template: str, operand: Operand) -> str:
    """An integer tensor stayed one beside a float such as 2.0."""
    if not operand.certain.is_number or operand.certain.kind != "float":
        return template
    value = site.literal(name)
    return str(int(value)) if isinstance(value, float) and 0 <= value < 2**53 else f"int({name})"


def _cast(site: Site, template: str, left: Operand, right: Operand) -> str:
    first, second = left.likely, right.likely
    if first.is_tensor is False or not second.is_tensor or site.mode == "dygraph":  # There 1.8.5 refused to mix.
        return template
    if site.target == "2.6":  # It still casts, except that it widens floats.
        differs = second.dtype == "float64" and first.kind == "float" and first.dtype != "float64"
    elif first.dtype and second.dtype:
        differs = first.dtype != second.dtype
    elif first.kind and second.kind:
        differs = first.kind != second.kind or second.dtype == "float64"
    else:
        is_size = second.is_natural and second.kind == "int" and not first.is_tensor
        differs = second.kind in ("int", "bool") and not is_size
    if not differs:
        return template
    if not (left.certain.is_tensor and right.certain.is_tensor):
        return f"helpers.cast_like({template}, left)"
    return f"{template}.astype({repr(left.certain.dtype) if left.certain.dtype else 'left.dtype'})"
