"""Picking elements out of tensors, and putting them in."""

from ....analysis.program.literals import written_items
from ..engine import STATIC, Call, Example, api, mapping
from .tensor_forms import is_integer_list

_PLACES = {"places": "int32[3,2] = [[0, 1], [3, 4], [0, 1]]", "updates": "float32[3,6]", "three": "float32[3]"}

api(
    "layers.slice",
    "paddle.slice",
    "layers.slice(seq, [1, 2], [1, -4], [3, 1000]), layers.slice(input=v, axes=[0], starts=[2], ends=[3])",
    Example("layers.slice(w, axes=[0], starts=[0], ends=[layers.shape(x)[0]])", modes=STATIC),
)
api(
    "layers.gather_nd",
    "paddle.gather_nd(input, index, name=name)",
    Example("layers.gather_nd(seq, places), layers.gather_nd(input=x, index=places)", _PLACES),
)
api(
    "layers.scatter",
    "paddle.scatter(input, index, updates, overwrite=overwrite, name=name)",
    Example(
        "layers.scatter(x, index, updates), layers.scatter(x, index * 0, updates, overwrite=False)",
        _PLACES,
        gradients=False,
    ),
    Example("layers.scatter(layers.zeros([4, 6], 'float32'), index, updates)", _PLACES),
    note="1.8.5 also sent a gradient to the rows of `input` that are overwritten; now they get none.",
)
api(
    "layers.scatter_nd_add",
    "paddle.scatter_nd_add(ref, index, updates, name=name)",
    Example("layers.scatter_nd_add(x, places, three)", _PLACES, gradients=False),
)
api(
    "layers.scatter_nd",
    "paddle.scatter_nd",
    Example("layers.scatter_nd(places, three, [4, 5])", _PLACES, gradients=False),
)
api("layers.where", "paddle.nonzero(condition)", "layers.where(x > 0), layers.where(condition=v > 0)")
api("layers.nonzero", "paddle.nonzero(input)", "layers.nonzero(layers.relu(x))")
api("layers.index_sample", "paddle.index_sample", "layers.index_sample(x, label)")
api(
    "layers.index_select",
    "paddle.index_select(input, index, axis=dim)",
    "layers.index_select(x, index), layers.index_select(seq, index, dim=1)",
)
api(
    "layers.multiplex",
    "paddle.multiplex",
    Example("layers.multiplex([x, y], choice)", {"choice": "int32[N,1] = [1, 0, 0, 1]"}),
)
api(
    "layers.shard_index",
    "paddle.shard_index",
    "layers.shard_index(label, 6, 2, 1), layers.shard_index(label, 6, 3, 0, -5)",
)


@mapping(
    "layers.gather",
    "layers.gather(x, index), layers.gather(input=w, index=label, overwrite=False), layers.gather(v, index, True)",
)
def gather(call: Call) -> str:
    """`paddle.gather`, whose third argument is no longer `overwrite`."""
    if call.literal("overwrite") is not False:
        call.note("where an index repeats, 1.8.5 kept the gradient of one use; now they are summed.")
    call.ignore("overwrite")
    return "paddle.gather(input, index)"


@mapping(
    "layers.strided_slice",
    "layers.strided_slice(seq, [1, 2], [0, 1], [5, 100], [2, 3])",
    "[layers.strided_slice(seq, [2], [1], [seq.shape[2]], [1 + step]) for step in (1, 2)]",
    "layers.strided_slice(x, [1], [4], [-1], [-1]), layers.strided_slice(seq, [2, 1], [-1, 0], [1, 4], [-2, 1])",
)
def strided_slice(call: Call) -> str:
    """`paddle.strided_slice`; a helper if a stride may be negative, since each version ends such a slice elsewhere."""
    strides = call.literal("strides")
    is_forward = (is_integer_list(strides) and all(stride > 0 for stride in strides)) or _runs_to_the_end(call)
    function = "paddle.strided_slice" if is_forward else "support.slice_either_way"
    return f"{function}(input, axes, starts, ends, strides)"


def _runs_to_the_end(call: Call) -> bool:
    """Whether each end is a size, as `x.shape[1]`. Fluid refused to go backwards to one."""
    ends = written_items(call["ends"])
    return bool(ends) and all(getattr(getattr(end, "value", None), "attr", "") == "shape" for end in ends or ())


def _one_hot(call: Call, ids: str, column: str) -> str:
    if call.literal("allow_out_of_range") is False:
        return f"F.one_hot({ids}, depth)"
    call.ignore("allow_out_of_range")
    return f"paddle.cast({column}.astype('int64') == paddle.arange(depth, dtype='int64'), 'float32')"


@mapping(
    "layers.one_hot",
    "layers.one_hot(label, 6), layers.one_hot(input=layers.unsqueeze(ids, [2]), depth=10)",
    "layers.one_hot(label, 3, allow_out_of_range=True)",
)
def one_hot_of_column(call: Call) -> str:
    """`F.one_hot` of the ids without their trailing 1; a comparison where they may be out of range."""
    return _one_hot(call, "paddle.squeeze(input, -1)", "input")


@mapping("one_hot", "fluid.one_hot(ids, 10), fluid.one_hot(input=label, depth=6), fluid.one_hot(ids, 4, True)")
def one_hot(call: Call) -> str:
    """`F.one_hot`; a comparison where the ids may be out of range."""
    return _one_hot(call, "input", "input.unsqueeze(-1)")
