"""Mixed precision in static graphs."""

from ....analysis.program.outline import mentions
from ..engine import Call, Script, api, manual, mapping

_HOME = "contrib.mixed_precision"
_OPTIONS = (
    "optimizer, amp_lists=amp_lists, init_loss_scaling=init_loss_scaling, incr_every_n_steps=incr_every_n_steps, "
    "decr_every_n_nan_or_inf=decr_every_n_nan_or_inf, incr_ratio=incr_ratio, decr_ratio=decr_ratio, "
    "use_dynamic_loss_scaling=use_dynamic_loss_scaling"
)


def _trained(options: str, fetch: str = "loss") -> Script:
    """The third batch overflows. A CPU has no float16 kernels, so the graph has no operator that would be cast."""
    return Script(
        f"""
        from paddle.fluid.contrib.mixed_precision import AutoMixedPrecisionLists, decorate

        x, weight = fluid.data("x", [2]), layers.create_parameter([2], "float32", is_bias=True)
        loss = layers.reduce_sum(layers.square(x * weight - 1))
        lists = AutoMixedPrecisionLists(custom_black_list=["pool2d"])
        optimizer = decorate(fluid.optimizer.SGD(0.1), {options})
        fetched = [{fetch}]
        optimizer.minimize(loss, parameter_list=[weight.name])
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        feeds = [{{"x": np.float32([1, size])}} for size in SIZES]
        result = [exe.run(feed=feed, fetch_list=fetched) for feed in feeds]
    """.replace("SIZES", "(2, 1, 3)" if "False" in options else "(2, 1, 1e18, 1, 2)")
    )


_SCALED = _trained("lists", "loss, optimizer.get_loss_scaling()")


def _loss_scaling_on_3(call: Call) -> str:
    """An optimizer that scales the loss. Paddle 3 cannot cast a program that is already built."""
    call.note(
        "the loss is still scaled, but the program now computes in float32 where it does not cast by itself. For "
        "float16, build it under `paddle.amp.auto_cast` and use `paddle.amp.GradScaler`."
    )
    return f"support.LossScalingOptimizer({call.same_arguments()})"


@mapping(
    f"{_HOME}.decorate",
    _SCALED,
    _trained("init_loss_scaling=8.0, use_dynamic_loss_scaling=False"),
    on3=_loss_scaling_on_3,
    note="a dynamic scale now changes one step sooner.",
)
def decorate(call: Call) -> str:
    """`paddle.static.amp.decorate`, with the old defaults."""
    call.note("Paddle 2.6 casts other operators to float16, so check the training curve on a GPU.")
    decorated = f"paddle.static.amp.decorate({_OPTIONS})"
    return f"support.with_loss_scale({decorated})" if mentions(call.module, "get_loss_scaling") else decorated


api(
    f"{_HOME}.AutoMixedPrecisionLists",
    "paddle.static.amp.AutoMixedPrecisionLists",
    _SCALED,
    note="some operators have other names now, such as `matmul_v2`, `lookup_table_v2` and `reduce_mean`.",
)
manual(
    f"{_HOME}.decorator.OptimizerWithMixedPrecision",
    "make it with `paddle.static.amp.decorate`.",
    as_class=lambda site: (
        "support.LossScalingOptimizer"
        if site.target == "3"
        else "paddle.static.amp.decorator.OptimizerWithMixedPrecision"
    ),
)
manual(
    _HOME,
    "use `paddle.static.amp`, or `paddle.amp.auto_cast` with a `GradScaler`. The lists of float16 operators have "
    "changed, so check the training curve on a GPU.",
)
