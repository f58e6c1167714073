"""Tensor arrays: lists in dygraph mode, and growing variables in a static graph."""

import ast

from ....analysis.program.outline import reachable_apis
from ....analysis.program.uses import is_result_unused
from ....analysis.usage.beam_arrays import only_serves_beam_search
from ....analysis.values import Kind
from ..engine import STATIC, Call, Decline, Example, Script, Site, amendment, api, mapping

_INDICES = "first, second = layers.fill_constant([1], 'int64', 0), layers.fill_constant([1], 'int64', 1)\n"
_FILLED = _INDICES + "array = layers.array_write(x, first)\nlayers.array_write(y * 2, i=second, array=array)\n"

_LOOPS = frozenset({"fluid.layers.While", "fluid.layers.while_loop", "fluid.layers.cond", "fluid.layers.Switch"})


def _may_keep_length(call: Call) -> bool:
    """Whether a new array must be emptied: in a 2.6 graph it keeps the length that a longer, earlier run gave it."""
    return call.target == "2.6" and call.mode != "dygraph" and bool(_LOOPS & reachable_apis(call.module))


@mapping(
    "layers.create_array",
    _INDICES + "layers.array_read(layers.array_write(x, first, layers.create_array(dtype='float32')), first)",
    Script("""
        i, end = layers.fill_constant([1], "int64", 0), fluid.data("end", [1], "int64")
        created, written = layers.create_array("int64"), layers.array_write(i * 1, i)
        goes_on = layers.less_than(i, end)
        with layers.While(goes_on).block():
            layers.array_write(i * 2, i, created)
            layers.array_write(i * 3, layers.increment(i), written)
            layers.less_than(i, end, cond=goes_on)
        fetched = [layers.array_length(created), layers.tensor_array_to_tensor(written, axis=0)[0]]
        exe = fluid.Executor(fluid.CPUPlace())
        result = [exe.run(feed={"end": np.array([steps], "int64")}, fetch_list=fetched) for steps in (4, 2, 3)]
    """),
)
def create_array(call: Call) -> str:
    """`paddle.tensor.create_array`. On 2.6, near a loop or branch, a helper that empties the array at each run."""
    return "support.empty_array(dtype)" if _may_keep_length(call) else "paddle.tensor.create_array(dtype)"


@mapping(
    "layers.array_write",
    _FILLED + "layers.array_read(array, first) * 3",
    Example(
        """
        i, end = layers.fill_constant([1], "int64", 0), layers.fill_constant([1], "int64", 3)
        states, goes_on = layers.array_write(layers.fill_constant([2, 3], "float32", 0.5), i), layers.less_than(i, end)
        with layers.While(goes_on).block():
            state = layers.fc(layers.array_read(states, i), 3, act="tanh")
            layers.array_write(state, layers.increment(i), states)
            layers.less_than(i, end, cond=goes_on)
        layers.array_read(states, end)
        """,
        modes=STATIC,
    ),
    Example(
        "y.stop_gradient = True\n" + _FILLED + "layers.array_read(array, first) * layers.array_read(array, second)",
        modes=STATIC,
    ),
)
def array_write(call: Call) -> str:
    """`paddle.tensor.array_write`; where a graph may train through the array, a helper keeps it open to that."""
    is_untrained = call.proved("x").family in ("int", "bool") or only_serves_beam_search(call.module, call.node)
    write = "paddle.tensor.array_write" if call.mode == "dygraph" or is_untrained else "support.write_item"
    if call.is_default("array") and _may_keep_length(call):
        return f"{write}(x, i, support.empty_array(x.dtype))"
    return f"{write}(x, i, array=array)"


api("layers.array_length", "paddle.tensor.array_length", _FILLED + "layers.array_length(array)")


def _array_read_on_3(call: Call) -> str:
    """The support module's `array_read`, whose result has known sizes; in dygraph code, Paddle's own."""
    return "paddle.tensor.array_read(array, i)" if call.mode == "dygraph" else "support.array_read(array, i)"


api(
    "layers.array_read",
    "paddle.tensor.array_read",
    _FILLED + "layers.array_read(array=array, i=second) * layers.array_read(array, first)",
    Example(_FILLED + "layers.fc(layers.array_read(array, first), 2)", modes=STATIC),
    on3=_array_read_on_3,
)


def _may_count_from_back(call: Call) -> bool:
    written = call.literal("axis")
    return call.mode != "dygraph" and not (isinstance(written, int) and written >= 0)


def _may_have_arrays_on_2_6(site: Site) -> bool:
    return site.target == "2.6" and "fluid.layers.array_write" in reachable_apis(site.module)


@amendment(
    "joined-array",
    ["layers.concat"],
    _may_have_arrays_on_2_6,
    Example(_FILLED + "pair = [x, y]\nlayers.concat(array, axis=-1), layers.concat(pair, -1)", gradients=False),
)
def concat_array(call: Call) -> str | None:
    """For 2.6, a negative axis is counted from the front where `concat` may get a tensor array."""
    if isinstance(call["input"], ast.List | ast.ListComp) or not _may_count_from_back(call):
        return None
    if call.proved("input").is_a(Kind.SEQUENCE):
        return None
    return "paddle.concat(input, axis=support.axis_from_front(input, axis), name=name)"


@mapping(
    "layers.tensor_array_to_tensor",
    _FILLED + "layers.tensor_array_to_tensor(array)[0]",
    Example(_FILLED + "layers.tensor_array_to_tensor(array, axis=-1)[0]", gradients=False),
    _FILLED + "stacked, _ = layers.tensor_array_to_tensor(array, 0, None, True)\nstacked",
    Example(
        _FILLED + "layers.tensor_array_to_tensor(array), layers.tensor_array_to_tensor(array, 0, use_stack=True)",
        left_on=("3",),
    ),
)
def tensor_array_to_tensor(call: Call) -> str:
    """The function of that name in `paddle.tensor.manipulation`; on 2.6, a helper where a graph needs the sizes.
    In a graph a negative axis is counted from the front.
    """
    axis = "support.axis_from_front(input, axis, use_stack=use_stack)" if _may_count_from_back(call) else "axis"
    if call.mode != "dygraph" and not is_result_unused(call.module, call.node, 1):
        if call.target == "3":  # Reading the array once more, to measure it, can lose gradients there.
            raise Decline(
                "its second result, the size of each item, is empty in Paddle 3's graphs; `--target 2.6` handles it. "
                "Take `[0]` of the call, and get the sizes from `paddle.shape` of the items."
            )
        return f"support.join_items(input, axis={axis}, name=name, use_stack=use_stack)"
    return f"paddle.tensor.manipulation.tensor_array_to_tensor(input, axis={axis}, use_stack=use_stack, name=name)"
