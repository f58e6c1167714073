"""`elementwise_*`: fluid lined operands up at `axis`, and divided integers as C does."""

from collections.abc import Callable

from ....analysis.usage.relative_ranks import axes_more
from ..engine import STATIC, Call, Example, api
from .operator_dtypes import keeps_sign_of_dividend
from .tensor_forms import unsqueezed, with_activation

_COLUMNS = {"rows": "float32[N]", "channels": "float32[4]", "plane": "float32[4,7]"}


def _operands(call: Call) -> str:
    """`x` and `y`, with the axes of size 1 that make modern broadcasting start the shorter one at `axis`."""
    axis, left, right = call.literal("axis"), call.proved("x"), call.proved("y")
    if axis in (-1, None) or right.shape == (1,):
        call.ignore("axis")
        return "x, y"
    more = axes_more(call.module, call["x"], call["y"]) if axis == 0 else None
    if more in (0, 1):
        return "x, y.unsqueeze(-1)" if more else "x, y"
    if isinstance(axis, int) and None in (left.rank, right.rank):
        left, right = call.value("x").reliable, call.value("y").reliable
    if not isinstance(axis, int) or axis < 0 or left.rank is None or right.rank is None:
        return "*support.aligned(x, y, axis=axis)"
    shorter, longer = sorted([left.rank, right.rank])
    new_axes = list(range(shorter, longer - axis))
    if not new_axes:
        return "x, y"
    if right.rank == shorter:
        return f"x, {unsqueezed('y', new_axes)}"
    return f"{unsqueezed('x', new_axes)}, y"


def _declare(name: str, function: str | Callable[[Call], str], summary: str, *examples: Example | str) -> None:
    """`function` is what takes the two operands, or chooses that for a call."""

    def rule(call: Call) -> str:
        chosen = function if isinstance(function, str) else function(call)
        if chosen.startswith("support."):
            call.ignore("name")
            return with_activation(call, f"{chosen}({_operands(call)})")
        return with_activation(call, f"{chosen}({_operands(call)}, name=name)")

    rule.__doc__ = f"{summary} The shorter operand gets the axes that `axis` implied, and `act` becomes a call."
    api(f"layers.elementwise_{name}", rule, *examples)


def _either_is(call: Call, kind: str) -> bool:
    return kind in (call.proved("x").family, call.proved("y").family)


def _divides_size_or_index(call: Call) -> bool:
    """A negative divisor of those does not occur in practice."""
    return call.proved("x").is_natural


def _may_split_ties(call: Call, helper: str) -> bool:
    return call.target == "3" and not _either_is(call, "int") and not call.goes_plain(helper)


def _maximum(call: Call) -> str:
    return "support.larger_of" if _may_split_ties(call, "larger_of") else "paddle.maximum"


def _minimum(call: Call) -> str:
    return "support.smaller_of" if _may_split_ties(call, "smaller_of") else "paddle.minimum"


def _divide(call: Call) -> str:
    is_equal = call.target == "2.6" or _either_is(call, "float")
    return "paddle.divide" if is_equal else "support.divide_keeping_dtype"


def _floor_divide(call: Call) -> str:
    is_equal = _divides_size_or_index(call) or not call.dialect.floor_division_truncates
    return "paddle.floor_divide" if is_equal else "support.divide_keeping_dtype"


def _remainder(call: Call) -> str:
    is_equal = call.proved("x").family == "float" or _divides_size_or_index(call)
    return "paddle.remainder" if is_equal or not keeps_sign_of_dividend(call) else "support.truncated_remainder"


def _broadcasts(name: str) -> Example:
    function = f"layers.elementwise_{name}"
    return Example(
        f"{function}(x, y), {function}(x=x, y=v, act='relu'), {function}(img, channels, axis=1, name='named')",
        _COLUMNS,
    )


_declare(
    "add",
    "paddle.add",
    "`paddle.add`.",
    _broadcasts("add"),
    Example("layers.elementwise_add(x, v, axis=None)", modes=STATIC),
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
_declare(
    "sub",
    "paddle.subtract",
    "`paddle.subtract`.",
    _broadcasts("sub"),
    """
    def normalized(values):
        centred = layers.elementwise_sub(values, layers.reduce_mean(values, -1, keep_dim=True), axis=0)
        norms = layers.sqrt(layers.reduce_sum(layers.square(centred), dim=1) + 1e-6)
        return centred, layers.elementwise_div(centred[:, :1], norms, axis=0), layers.elementwise_div(centred, norms, 0)
    eval('normalized')(x)
    """,
)
_declare(
    "mul",
    "paddle.multiply",
    "`paddle.multiply`.",
    _broadcasts("mul"),
    Example("layers.elementwise_mul(img, plane, axis=0)", {"plane": "float32[N,4]"}),
)
for _name, _function in (("max", _maximum), ("min", _minimum)):
    _declare(
        _name,
        _function,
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
    "paddle.pow",
    "`paddle.pow`.",
    Example("layers.elementwise_pow(pos, y), layers.elementwise_pow(pos, rows, axis=0)", _COLUMNS),
)
_declare(
    "div",
    _divide,
    "`paddle.divide`; on Paddle 3, where that turns integers into floats, a helper unless the dtype is known.",
    _broadcasts("div"),
    "layers.elementwise_div(a, b), layers.elementwise_div(layers.sigmoid(x), pos)",
)
_declare(
    "floordiv",
    _floor_divide,
    "`paddle.floor_divide` for sizes and indices; else a helper, since fluid rounded towards zero.",
    "layers.elementwise_floordiv(a, b), layers.elementwise_floordiv(b, -b)",
    "layers.elementwise_floordiv(layers.shape(img), layers.fill_constant([1], 'int32', 2))",
)
_declare(
    "mod",
    _remainder,
    "`paddle.remainder` for floats, sizes and indices; else a helper, since fluid kept the dividend's sign.",
    Example(
        "layers.elementwise_mod(a, b), layers.elementwise_mod(a, -b), layers.elementwise_mod(x, pos)", gradients=False
    ),
    "layers.elementwise_mod(layers.shape(img), layers.fill_constant([1], 'int32', 4))",
)
