"""Parameters and variables that are created directly."""

from ....analysis.program.outline import mentions
from ....analysis.program.uses import keywords_given
from ....analysis.usage.first_writes import creation_filled_by, first_write
from ..engine import STATIC, Call, Decline, Example, Script, amendment, api, mapping


def _create_parameter_on_3(call: Call) -> str:
    """The support module's `create_parameter`, which shares a parameter by name; in dygraph code, Paddle's own."""
    function = "paddle.create_parameter" if call.mode == "dygraph" else "support.create_parameter"
    return f"{function}(shape, dtype, name=name, attr=attr, is_bias=is_bias, default_initializer=default_initializer)"


api(
    "layers.create_parameter",
    "paddle.create_parameter",
    "layers.create_parameter([6, 9], 'float32') * 2",
    "layers.create_parameter([6], 'float64', 'shift', is_bias=True) * 2",
    Example("layers.create_parameter([3], 'float32', 'layer', fluid.ParamAttr()) * 2", modes=STATIC),
    Example(
        "[layers.create_parameter([6], 'float32', 'tied', None, False, fluid.initializer.Constant(n)) * v"
        " for n in (2.0, 3.0)]",
        modes=STATIC,
    ),
    on3=_create_parameter_on_3,
)


@mapping(
    "layers.create_global_var",
    "layers.create_global_var([2, 3], 1.5, 'float32', persistable=True) * 2",
    "layers.create_global_var([1], 3, 'int64', True, True, 'count') + 1",
    Script("""
        total = layers.create_global_var([1], 1.0, "float32", persistable=True, name="total")
        scratch = layers.create_global_var([1], 0.0, "float32")
        layers.assign(total * 2, scratch)
        layers.assign(scratch + 1, total)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        result = [exe.run(fetch_list=[total, scratch]) for _ in range(3)]
        result.append(np.array(fluid.global_scope().find_var("total").get_tensor()))
    """),
    Script("""
        programs, startup = [fluid.Program(), fluid.Program()], fluid.Program()
        fetched = []
        for program in programs:
            with fluid.program_guard(program, startup):
                count = layers.create_global_var([1], 5, "float32", persistable=True, name="count")
                fetched.append(layers.increment(count) * 2)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(startup)
        result = [exe.run(program, fetch_list=[value]) for program, value in zip(programs * 2, fetched * 2)]
    """),
    drop="force_cpu",
)
def create_global_var(call: Call) -> str:
    """`paddle.static.create_global_var`; on Paddle 3, the support module's. In dygraph code, `paddle.full`."""
    if call.mode == "dygraph":
        call.ignore("persistable", "name")
        return "paddle.full(shape, value, dtype)"
    if call.target == "3":
        return "support.create_global_var(shape, value, dtype, persistable=persistable, name=name)"
    return (
        "paddle.static.create_global_var(shape, value, dtype, persistable=persistable, force_cpu=force_cpu, name=name)"
    )


_FILLED = """
    out = layers.create_tensor('float32')
    layers.assign(x * 2, out)
    weights = layers.create_tensor(dtype='float32')
    layers.assign(input=np.arange(6, dtype='float32'), output=weights)
    out * weights
"""


@amendment(
    "first-write",
    ["layers.assign"],
    lambda site: site.target == "3" and mentions(site.module, "create_tensor"),
    _FILLED,
    modes=STATIC,
)
def first_write_on_3(call: Call) -> str | None:
    """For Paddle 3, the first `assign` to the result of `create_tensor` makes the variable."""
    if not (creation := creation_filled_by(call.module, call.node, call["output"])):
        return None
    call.needless_statements.append(creation)
    return "output = paddle.assign(input)"


def _create_tensor_on_3(call: Call) -> str:
    """`paddle.zeros([1])` for a count that `accuracy` fills in; nothing where the next `assign` can make it."""
    if first_write(call.module, call.node):
        call.ignore("dtype")
        return "None"
    if keywords_given(call.module, call.node).isdisjoint(("total", "correct")):
        raise Decline(
            "Paddle 3 has no variable without a shape. Use the value that is assigned to it, or `paddle.zeros` of "
            "that shape; `--target 2.6` handles it."
        )
    call.ignore("dtype", "name")
    return "paddle.zeros([1], 'int32')"


api(
    "layers.create_tensor",
    "paddle.tensor.create_tensor",
    _FILLED,
    Example("out = layers.create_tensor('float32')\nlayers.assign(x * 2, out) + out", left_on=("3",)),
    Example("out = layers.create_tensor('float32', 'out')\nlayers.assign(x, out)\nout.name", left_on=("3",)),
    "count = layers.create_tensor(dtype='int64')\nlayers.accuracy(x, label, total=count), count",
    on3=_create_tensor_on_3,
    modes=STATIC,
)
