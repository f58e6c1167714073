"""Reductions, sorting and searching. A result that fluid gave as `[1]` stays so, unless nothing reads that axis."""

from ....analysis.program.uses import is_result_unused
from ....analysis.usage.freed_gradients import is_freed_at_once, may_be_freed
from ....analysis.usage.lod import may_hold_lod
from ..engine import UNKNOWN, Call, Example, api, mapping
from .single_numbers import single_number, with_one_axis
from .tensor_forms import is_integer_list, stored_in

_FLAGS = {"flags": "bool[N,3]"}


def _keeping_an_axis(call: Call, template: str, source: str, keep: str) -> str:
    """The template of a reduction over `dim`, made `[1]` where it would be 0-d."""
    dim, keeps = call.literal("dim"), call.literal(keep)
    if not call.dialect.keeps_one_axis or (keeps is not UNKNOWN and keeps):
        return template
    axes = [dim] if isinstance(dim, int) else dim or []
    if keeps is UNKNOWN or not is_integer_list(axes):
        return f"paddle.atleast_1d({template})"
    if not axes or call.proved(source).rank == len(axes):
        return with_one_axis(call, template)
    least_rank = max(call.value(source).reliable.least_rank, *(axis + 1 if axis >= 0 else -axis for axis in axes))
    return template if least_rank > len(axes) else f"paddle.atleast_1d({template})"


def _reduce(function: str, call: Call) -> str:
    source = call.proved("input")
    options = "axis=dim, keepdim=keep_dim, name=name"
    template = f"paddle.{function}(input, {options})"
    if function == "sum" and source.dtype == "int32":
        template = f"paddle.sum(input, dtype='int32', {options})"
    elif function == "sum" and source.dtype is None and call.value("input").likely.dtype == "int32":
        template += ".astype(input.dtype)"
    elif function == "mean" and source.family == "int":
        template = f"paddle.mean(input.astype('float64'), {options}).astype(input.dtype)"
    elif function in ("max", "min") and call.target == "3" and source.family != "int" and _may_train(call):
        call.ignore("name")
        template = f"support.reduce_with_ties(paddle.{function}, input, axis=dim, keepdim=keep_dim)"
    return _keeping_an_axis(call, template, "input", "keep_dim")


def _may_train(call: Call) -> bool:
    """Padded sequences give equal rows, so that training does meet the ties of a reduction."""
    return getattr(call.module.parent(call.node), "attr", "") != "numpy" and not call.goes_plain("reduce_with_ties")


def _declare(function: str, *examples: Example | str, remark: str = "") -> None:
    def rule(call: Call) -> str:
        return _reduce(function, call)

    rule.__doc__ = f"`paddle.{function}`, with shape `[1]` where that would be 0-d. {remark}".strip()
    api(f"layers.reduce_{function}", rule, *examples)


def _over_axes(function: str) -> str:
    name = f"layers.reduce_{function}"
    return f"{name}(x), {name}(seq, dim=1), {name}(seq, [0, 2], True), {name}(v, -1), {name}(seq, dim=[1, 2])"


_declare(
    "sum",
    _over_axes("sum"),
    "layers.reduce_sum(layers.cast(a, 'int32'), 1), layers.reduce_sum(layers.shape(x)), layers.reduce_sum(ids)",
    "layers.reduce_sum(layers.reshape(x, [-1]), 0), layers.reduce_sum(layers.reshape(x, [-1, 3]), dim=-1)",
    Example("layers.reduce_sum(x, keep_dim=True), layers.reduce_sum(x, dim=[])", gradients=False),
    remark="A sum of int32 that cannot be seen to be int32 becomes int64.",
)
_declare("mean", _over_axes("mean"), "layers.reduce_mean(layers.cast(a, 'int32'), dim=1)")
for _function in ("max", "min"):
    _declare(
        _function,
        _over_axes(_function),
        f"layers.reduce_{_function}(layers.concat([x, x, y], 1), 1), layers.reduce_{_function}(layers.stack([v, v]))",
        f"layers.reduce_{_function}(a, 1)",
        remark="On Paddle 3, which splits the gradient among equal extremes, a helper gives all of it to each.",
    )
_declare("prod", _over_axes("prod"))
for _function in ("all", "any"):
    _declare(_function, Example(f"layers.reduce_{_function}(flags), layers.reduce_{_function}(flags, 1, True)", _FLAGS))


single_number("layers.mean", "paddle.mean(x, name=name)", "layers.mean(x), layers.mean(x=seq, name='loss')")
api("layers.argmax", "paddle.argmax(x, axis=axis)", "layers.argmax(x), layers.argmax(seq, -1), layers.argmax(v)")
api("layers.argmin", "paddle.argmin(x, axis=axis)", "layers.argmin(x), layers.argmin(x=seq, axis=1)")


@mapping("layers.logsumexp", "layers.logsumexp(x), layers.logsumexp(seq, 1), layers.logsumexp(x, [1], keepdim=True)")
def logsumexp(call: Call) -> str:
    """`paddle.logsumexp`, with shape `[1]` where that would be 0-d."""
    template = "paddle.logsumexp(x, axis=dim, keepdim=keepdim, name=name)"
    return stored_in(call, "out", _keeping_an_axis(call, template, "x", "keepdim"))


TOP_K_TIES = "among equal values, as after a ReLU or a saturated softmax, modern Paddle may rank another one first."


def _freed(call: str) -> list[str]:
    """Examples in which the code asks for the gradient of the values: at once, and where it gets them."""
    return [
        f"values, order = {call}\norder.stop_gradient = True\nvalues.stop_gradient = False\nvalues * values",
        f"def best():\n    return {call}[0]\nvalues = best()\nvalues.stop_gradient = False\nvalues * values",
    ]


@mapping(
    "layers.topk",
    "values, indices = layers.topk(x, k=2)\nvalues * y[:, :2], indices, layers.topk(seq, 1)[1]",
    "_, indices = layers.topk(input=x, k=layers.fill_constant([1], 'int32', 3))\nindices",
    *_freed("layers.topk(x, 2)"),
)
def topk(call: Call) -> str:
    """`paddle.topk`. As in fluid, its values pass no gradient unless the code frees them. A helper where it may do
    that later, or where `detach` could drop a LoD.
    """
    if not is_result_unused(call.module, call.node, 1):
        call.note(TOP_K_TIES)
    if is_result_unused(call.module, call.node, 0) or is_freed_at_once(call.module, call.node):
        return "paddle.topk(input, k, name=name)"
    if may_be_freed(call.module, call.node):
        return "support.topk_without_gradient(input, k, name=name)"
    call.note(
        "1.8.5 passed no gradient through the values, and nor does this. To train through them, use `paddle.topk`."
    )
    if call.mode != "dygraph" and may_hold_lod(call.module) and not call.proved("input").is_dense:
        return "support.topk_without_gradient(input, k, name=name)"
    return "paddle.topk(input.detach(), k, name=name)"


@mapping(
    "layers.argsort",
    "layers.argsort(x), layers.argsort(input=seq, axis=1, descending=True)",
    *_freed("layers.argsort(x)"),
)
def argsort(call: Call) -> str:
    """The pair of `paddle.sort` and `paddle.argsort`. As in fluid, the values of a static graph pass no gradient
    unless the code frees them.
    """
    options = "input, axis=axis, descending=descending"
    call.ignore("name")
    is_free = call.mode == "dygraph" or is_freed_at_once(call.module, call.node)
    if is_free or is_result_unused(call.module, call.node, 0):
        return f"(paddle.sort({options}), paddle.argsort({options}))"
    if call.mode == "static" and not may_be_freed(call.module, call.node):
        return f"(paddle.sort({options}).detach(), paddle.argsort({options}))"
    return f"support.sort_with_indices({options})"


_REPEATS = {"repeats": "int64[7] = [5, 3, 3, 9, 1, 5, 3]"}
api(
    "layers.unique",
    "support.unique_in_order(x, dtype=dtype)[:2]",
    Example("layers.unique(repeats), layers.unique(repeats, 'int64')", _REPEATS),
)
api(
    "layers.unique_with_counts",
    "support.unique_in_order(x, dtype=dtype)",
    Example("layers.unique_with_counts(repeats), layers.unique_with_counts(repeats, dtype='int64')", _REPEATS),
)
