"""`elementwise_*`: fluid lined operands up at `axis`, and divided integers as C does."""

from functools import partial

from ..engine import UNKNOWN, Call, Example, api
from .tensor_forms import with_activation

_COLUMNS = {"rows": "float32[N]", "channels": "float32[4]", "plane": "float32[4,7]"}


def operands(call: Call) -> str:
    """`x` and `y`, with the axes of size 1 that make modern broadcasting start the shorter one at `axis`."""
    axis, left, right = call.literal("axis"), call.tensor("x"), call.tensor("y")
    if axis == -1:
        return "x, y"
    if right.shape == (1,):
        call.ignore("axis")
        return "x, y"
    if axis is UNKNOWN or axis < 0 or left.rank is None or right.rank is None:
        return "*helpers.aligned(x, y, axis=axis)"
    short = min(left.rank, right.rank)
    added = list(range(short, max(left.rank, right.rank) - axis))
    if not added:
        return "x, y"
    axes = added if len(added) > 1 else -1
    return f"x, y.unsqueeze({axes})" if right.rank == short else f"x.unsqueeze({axes}), y"


def _applied(function: str, call: Call) -> str:
    if function.startswith("helpers."):
        call.ignore("name")
        return with_activation(call, f"{function}({operands(call)})")
    return with_activation(call, f"{function}({operands(call)}, name=name)")


def _extreme(function: str, exact: str, call: Call) -> str:
    is_equal = call.target == "2.6" or "int" in (call.tensor("x").kind, call.tensor("y").kind)
    return _applied(function if is_equal else exact, call)


def _divide(call: Call) -> str:
    is_equal = call.target == "2.6" or "float" in (call.tensor("x").kind, call.tensor("y").kind)
    return _applied("paddle.divide" if is_equal else "helpers.divide_keeping_dtype", call)


def _floor_divide(call: Call) -> str:
    is_equal = call.tensor("x").is_natural and call.tensor("y").is_natural
    return _applied("paddle.floor_divide" if is_equal else "helpers.divide_keeping_dtype", call)


def _remainder(call: Call) -> str:
    left, right = call.tensor("x"), call.tensor("y")
    is_equal = left.kind == "float" or (left.is_natural and right.is_natural)
    return _applied("paddle.remainder" if is_equal else "helpers.truncated_remainder", call)


def _declare(name: str, rule: partial[str], says: str, *examples: Example | str) -> None:
    rule.__doc__ = f"{says} The shorter operand gets the axes that `axis` implied, and `act` becomes a call."
    api(f"layers.elementwise_{name}", rule, *examples)


def _broadcasts(name: str) -> Example:
    function = f"layers.elementwise_{name}"
    return Example(
        f"{function}(x, y), {function}(x=x, y=v, act='relu'), {function}(img, channels, axis=1, name='named')",
        _COLUMNS,
    )


_declare(
    "add",
    partial(_applied, "paddle.add"),
    "`paddle.add`.",
    _broadcasts("add"),
    Example(
        """
        known = layers.reshape(img, [-1, 4, 7, 9])
        [
            layers.elementwise_add(known, layers.reshape(channels, [4]), axis=1),
            layers.elementwise_add(known, layers.reshape(plane, [4, 7]), 1, 'leaky_relu'),
            layers.elementwise_add(layers.reshape(rows, [-1]), known, axis=0),
            layers.elementwise_add(rows, img, axis=0),
            layers.elementwise_add(known, layers.mean(rows), axis=0),
        ]
        """,
        _COLUMNS,
    ),
)
_declare("sub", partial(_applied, "paddle.subtract"), "`paddle.subtract`.", _broadcasts("sub"))
_declare(
    "mul",
    partial(_applied, "paddle.multiply"),
    "`paddle.multiply`.",
    _broadcasts("mul"),
    Example("layers.elementwise_mul(img, plane, axis=0)", {"plane": "float32[N,4]"}),
)
for _name, _exact in (("max", "helpers.larger_of"), ("min", "helpers.smaller_of")):
    _declare(
        _name,
        partial(_extreme, f"paddle.{_name}imum", _exact),
        f"`paddle.{_name}imum`; on Paddle 3, which splits the gradient of a tie, a helper that gives it to `y`.",
        _broadcasts(_name),
        f"layers.elementwise_{_name}(a, b)",
        Example(
            f"layers.elementwise_{_name}(left, right), layers.elementwise_{_name}(left, layers.ones([1], 'float32'))",
            {"left": "float32[N] = [1, 2, 0, 1]", "right": "float32[N] = [1, 0, 0, 3]"},
        ),
    )
_declare(
    "pow",
    partial(_applied, "paddle.pow"),
    "`paddle.pow`.",
    Example("layers.elementwise_pow(pos, y), layers.elementwise_pow(pos, rows, axis=0)", _COLUMNS),
)
_declare(
    "div",
    partial(_divide),
    "`paddle.divide`; on Paddle 3, where that turns integers into floats, a helper unless the dtype is known.",
    _broadcasts("div"),
    "layers.elementwise_div(a, b), layers.elementwise_div(layers.sigmoid(x), pos)",
)
_declare(
    "floordiv",
    partial(_floor_divide),
    "`paddle.floor_divide` for sizes and indices; else a helper, since fluid rounded towards zero.",
    "layers.elementwise_floordiv(a, b), layers.elementwise_floordiv(b, -b)",
    "layers.elementwise_floordiv(layers.shape(img), layers.fill_constant([1], 'int32', 2))",
)
_declare(
    "mod",
    partial(_remainder),
    "`paddle.remainder` for floats, sizes and indices; else a helper, since fluid kept the dividend's sign.",
    Example(
        "layers.elementwise_mod(a, b), layers.elementwise_mod(a, -b), layers.elementwise_mod(x, pos)", gradients=False
    ),
    "layers.elementwise_mod(layers.shape(img), layers.fill_constant([1], 'int32', 4))",
)
