"""Optimizers that have a successor in Paddle, and those that are left to a person."""

from dataclasses import replace

from ....analysis.usage.sparse_gradients import may_have_sparse_gradients
from ..engine import Call, Example, Manual, Site, api, manual, mapping
from .examples import WITH_DECAY, dygraph_run, optimizer_runs, sparse_run, static_run
from .optimizer_forms import optimizer_form
from .optimizer_subclasses import OWN_RULE_RUNS, base_form, subclass_runs

_HARMLESS_EPSILON = 1e-8


def _mixed_parameters(opening: str) -> tuple[Example, Example]:
    """Runs with a sparse gradient, and with a parameter that has a rate and a regularizer of its own.

    `opening` is a call of an optimizer without its closing parenthesis.
    """
    own = "fluid.ParamAttr(None, fluid.initializer.Constant(0.4), 2.0, fluid.regularizer.L2Decay(0.5))"
    rows = "fluid.initializer.NumpyArrayInitializer(np.eye(4, dtype='float32'))"
    optimizer = f"fluid.optimizer.{opening}, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.5)"
    static = static_run(
        f"rows = fluid.embedding(layers.assign(np.int32([1, 1, 3])).astype('int64'), [4, 4], True, param_attr={rows})\n"
        f"loss = loss + layers.reduce_sum(layers.fc(rows, 1, param_attr={own}))\n"
        f"{optimizer}, {WITH_DECAY}).minimize(loss)"
    )
    setup = f"table, last = fluid.dygraph.Embedding([10, 6], True), fluid.dygraph.Linear(6, 1, {own})\n"
    setup += f"optimizer = {optimizer}, parameter_list=weights + table.parameters() + last.parameters())"
    return static, dygraph_run(
        setup, "layers.reduce_sum(last(table(ids[:1]))).backward()", watch="table.weight.numpy()"
    )


def _same_rule(name: str, settings: str, *calls: str) -> None:
    """Declare an optimizer whose successor has the same name and rule, and the same arguments `settings`."""
    kind = f"paddle.optimizer.{name}"
    keywords = ", ".join(f"{setting}={setting}" for setting in settings.split())

    def rule(call: Call) -> str:
        return optimizer_form(call, kind, keywords)

    rule.__doc__ = f"`{kind}` with `parameters` and `weight_decay`. A rate that may be a variable needs a helper."
    runs = [run for call in calls for run in optimizer_runs(call)]
    runs += subclass_runs(name, calls[-1 if name == "RMSProp" else 0].partition("(")[2].removesuffix(")"))
    if name != "Adamax":  # It never took sparse gradients.
        runs += _mixed_parameters(calls[0].removesuffix(")"))
    api(f"optimizer.{name}", rule, *runs, as_class=kind, as_base=base_form(kind))


_same_rule("SGD", "", "SGD(0.1)", f"SGDOptimizer(learning_rate=0.1, {WITH_DECAY})")
_same_rule(
    "Adagrad",
    "epsilon initial_accumulator_value",
    "Adagrad(0.1)",
    f"Adagrad(0.1, 0.01, initial_accumulator_value=0.3, {WITH_DECAY})",
)
_same_rule("Adamax", "beta1 beta2 epsilon", "Adamax(0.01)", "Adamax(0.1, 0.5, 0.8, 0.01)")
_same_rule(
    "RMSProp",
    "rho epsilon momentum centered",
    "RMSProp(0.01)",
    "RMSProp(0.01, 0.8, 0.01, 0.5, True)",
)


def _momentum_class(site: Site) -> str:
    # In dygraph mode 1.8.5 refused to decay a sparse embedding.
    is_at_risk = site.target == "2.6" and site.mode != "dygraph" and may_have_sparse_gradients(site.module)
    return "support.DenseDecayMomentum" if is_at_risk else "paddle.optimizer.Momentum"


def _adam_class(site: Site) -> str:
    is_plain = site.depends_on(lambda dialect: dialect.adam_adds_plain_epsilon, "Adam's epsilon had no bias correction")
    return "support.PlainEpsilonAdam" if is_plain else "paddle.optimizer.Adam"


@mapping(
    "optimizer.Momentum",
    *optimizer_runs("Momentum(0.05, 0.9)"),
    *optimizer_runs(
        f"Momentum(0.05, 0.5, use_nesterov=True, {WITH_DECAY}, grad_clip=fluid.clip.GradientClipByNorm(0.5))"
    ),
    *_mixed_parameters("Momentum(0.05, 0.9"),
    sparse_run(f"Momentum(0.05, 0.9, {WITH_DECAY})"),
    sparse_run("Momentum(0.05, 0.9)", regularizer="fluid.regularizer.L2Decay(0.5)"),
    *subclass_runs("Momentum", "0.05, 0.9, use_nesterov=True"),
    as_class="paddle.optimizer.Momentum",
    as_base=base_form(_momentum_class),
)
def momentum(call: Call) -> str:
    """`paddle.optimizer.Momentum`. On 2.6, for a static graph that may have a sparse embedding, a subclass that decays
    it rightly."""
    kind = _momentum_class(call)
    if kind.startswith("support.") and call.goes_plain("DenseDecayMomentum"):
        kind = "paddle.optimizer.Momentum"
    return optimizer_form(call, kind, "momentum=momentum, use_nesterov=use_nesterov")


@mapping(
    "optimizer.Adam",
    *optimizer_runs("Adam(learning_rate=0.1)"),
    *optimizer_runs(f"AdamOptimizer(0.1, 0.5, 0.9, {WITH_DECAY}, lazy_mode=True)"),
    *optimizer_runs("Adam(0.1, epsilon=0.01)"),
    static_run("fluid.optimizer.Adam(0.1, parameter_list=['q']).minimize(loss)"),
    static_run("fluid.optimizer.Adam(parameter_list=['q']).minimize(loss)"),
    static_run(
        "rate = layers.create_global_var([1], 0.2, 'float32', True)\nfluid.optimizer.Adam(rate * 0.5).minimize(loss)"
    ),
    *_mixed_parameters("Adam(0.1"),
    *subclass_runs("AdamOptimizer", "0.1, 0.5, 0.9, 0.01"),
    *subclass_runs("AdamOptimizer", "0.1, 0.5, 0.9, 0.01", reference="2.4.2"),
    *(replace(run, reference=each) for each in ("2.2.2", "2.4.2") for run in optimizer_runs("Adam(0.1, epsilon=0.01)")),
    as_class="paddle.optimizer.Adam",
    as_base=base_form(_adam_class),
)
def adam(call: Call) -> str:
    """`paddle.optimizer.Adam`. It scales epsilon by the bias correction, as 2.x did. For 1.x, above 1e-8 a
    subclass undoes that."""
    settings = "beta1=beta1, beta2=beta2, epsilon=epsilon, lazy_mode=lazy_mode"
    if not call.dialect.adam_adds_plain_epsilon:
        return optimizer_form(call, "paddle.optimizer.Adam", settings)
    epsilon = call.constant("epsilon")
    if isinstance(epsilon, int | float) and epsilon <= _HARMLESS_EPSILON:
        call.note("epsilon now shrinks with the bias correction, which shows only where gradients are as small as it.")
        return optimizer_form(call, "paddle.optimizer.Adam", settings)
    call.note("for an embedding with `is_sparse`, epsilon acts larger than on 1.8.5 until the bias correction fades.")
    return optimizer_form(call, _adam_class(call), settings)


@mapping(
    "optimizer.Optimizer",
    dygraph_run(
        "optimizer = fluid.optimizer.SGD(0.1, weights)", watch="isinstance(optimizer, fluid.optimizer.Optimizer)"
    ),
    *OWN_RULE_RUNS,
    as_class="paddle.optimizer.Optimizer",
    as_base=base_form("paddle.optimizer.Optimizer"),
)
def any_optimizer(call: Call) -> str:
    """`paddle.optimizer.Optimizer`."""
    return optimizer_form(call, "paddle.optimizer.Optimizer")


api(
    "optimizer.RecomputeOptimizer",
    "paddle.incubate.optimizer.RecomputeOptimizer",
    static_run(
        "optimizer = fluid.optimizer.RecomputeOptimizer(fluid.optimizer.SGD(0.1))\n"
        "middle = layers.tanh(loss)\nloss = layers.tanh(middle * 0.5) + loss\n"
        "optimizer._set_checkpoints([middle])\noptimizer.minimize(loss)"
    ),
    on3=Manual("it only saves memory. Use the inner optimizer by itself, or --target 2.6, which handles it."),
)
manual(
    "optimizer.DGCMomentumOptimizer",
    "gradient compression moved to fleet. Use `paddle.optimizer.Momentum`, and for several GPUs set `dgc = True` on "
    "a `paddle.distributed.fleet.DistributedStrategy`.",
)
manual(
    "optimizer.Dpsgd",
    "Paddle has no differentially private optimizer now. Clip with `paddle.nn.ClipGradByNorm`, and add the noise to "
    "the gradients yourself before `paddle.optimizer.SGD` applies them.",
)
manual(
    "optimizer.PipelineOptimizer",
    "pipelines are no longer cut at variables. Use `paddle.distributed.fleet` with `strategy.pipeline = True`.",
)
manual(
    "optimizer.LookaheadOptimizer",
    "`paddle.incubate.LookAhead(inner, alpha, k)` succeeds it, but starts its slow weights after the first step, so "
    "its numbers differ. Switch to it if that will do.",
)
