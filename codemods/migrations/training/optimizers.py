"""Making optimizers."""

import ast
import re

from ....analysis.module import Module
from ....analysis.origins import Origin, literal, origins
from ....sources.paths import absolute
from ..dygraph.gradient_overwriting import gradients_are_cleared
from ..engine import UNKNOWN, Call, Example, api, manual, mapping
from ..engine.declarations import Manual
from .training_evidence import reachable_modules, training_mode
from .training_examples import dygraph_run, optimizer_runs, static_run

_SETTINGS = re.compile(r"_?(args?|cfg|conf|config|flags|opts?|options|hparams|params)", re.IGNORECASE)
_HARMLESS_EPSILON = 1e-8
_DECAY = "regularization=fluid.regularizer.L2Decay(0.1)"


def _optimizer(call: Call, kind: str, settings: str = "") -> str:
    """The template for a class. `settings` holds the keywords that are its own."""
    mode = training_mode(call)
    has_parameters = not call.is_default("parameter_list")
    parameters = "parameter_list"
    if has_parameters and mode != "static" and not gradients_are_cleared(call):
        parameters = "helpers.overwrite_gradients(parameter_list)"
    keywords = f"{settings and settings + ', '}parameters={parameters}, weight_decay=regularization"
    keywords += ", grad_clip=grad_clip, name=name"
    rate = call["learning_rate"]
    is_number = _is_number(call.module, rate) if rate else call.literal("learning_rate") is not UNKNOWN
    if mode == "dygraph" or (is_number and not has_parameters):
        return f"{kind}(learning_rate=learning_rate, {keywords})"
    return f"helpers.make_optimizer({kind}, learning_rate=learning_rate, {keywords})"


def _is_number(module: Module, node: ast.expr, depth: int = 0) -> bool:
    """Whether a rate is plainly no variable. Evidence will do, since an optimizer rejects a variable loudly."""
    return depth < 4 and all(_made_as_number(origin, depth) for origin in origins(module, node))


def _made_as_number(origin: Origin, depth: int) -> bool:
    node = origin.node
    if isinstance(node, ast.BinOp):
        return all(_is_number(origin.module, side, depth + 1) for side in (node.left, node.right))
    if isinstance(node, ast.Attribute | ast.Subscript):
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        return isinstance(node, ast.Name) and bool(_SETTINGS.fullmatch(node.id))
    return isinstance(node, ast.Constant) or origin.callee in ("builtins.float", "builtins.int", "builtins.len")


def _mixed_parameters(opening: str) -> tuple[Example, Example]:
    """Runs with a sparse gradient, and with a parameter that has a rate and a regularizer of its own."""
    own = "fluid.ParamAttr(None, fluid.initializer.Constant(0.4), 2.0, fluid.regularizer.L2Decay(0.5))"
    rows = "fluid.initializer.NumpyArrayInitializer(np.eye(4, dtype='float32'))"
    optimizer = f"fluid.optimizer.{opening}, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.5)"
    static = static_run(
        f"rows = fluid.embedding(layers.assign(np.int32([1, 1, 3])).astype('int64'), [4, 4], True, param_attr={rows})\n"
        f"loss = loss + layers.reduce_sum(layers.fc(rows, 1, param_attr={own}))\n{optimizer}, {_DECAY}).minimize(loss)"
    )
    setup = f"table, last = fluid.dygraph.Embedding([10, 6], True), fluid.dygraph.Linear(6, 1, {own})\n"
    setup += f"optimizer = {optimizer}, parameter_list=weights + table.parameters() + last.parameters())"
    return static, dygraph_run(
        setup, "layers.reduce_sum(last(table(ids[:1]))).backward()", watch="table.weight.numpy()"
    )


def _same_rule(name: str, settings: str, *calls: str, old: str = "") -> None:
    kind = f"paddle.optimizer.{name}"
    keywords = ", ".join(f"{setting}={setting}" for setting in settings.split())

    def rule(call: Call) -> str:
        return _optimizer(call, kind, keywords)

    rule.__doc__ = f"`{kind}` with `parameters` and `weight_decay`. A rate that may be a variable needs a helper."
    runs = [run for call in calls for run in optimizer_runs(call)]
    if name != "Adamax":
        runs += _mixed_parameters(calls[0].removesuffix(")"))
    api(f"optimizer.{old or name}", rule, *runs, as_class=kind)


_same_rule("SGD", "", "SGD(0.1)", f"SGDOptimizer(learning_rate=0.1, {_DECAY})")
_same_rule(
    "Adagrad",
    "epsilon initial_accumulator_value",
    "Adagrad(0.1)",
    f"Adagrad(0.1, 0.01, initial_accumulator_value=0.3, {_DECAY})",
)
_same_rule("Adamax", "beta1 beta2 epsilon", "Adamax(0.01)", "Adamax(0.1, 0.5, 0.8, 0.01)")
_same_rule(
    "RMSProp",
    "rho epsilon momentum centered",
    "RMSProp(0.01)",
    "RMSProp(0.01, 0.8, 0.01, 0.5, True)",
    old="RMSPropOptimizer",
)


@mapping(
    "optimizer.Momentum",
    *optimizer_runs("Momentum(0.05, 0.9)"),
    *optimizer_runs(f"Momentum(0.05, 0.5, use_nesterov=True, {_DECAY}, grad_clip=fluid.clip.GradientClipByNorm(0.5))"),
    *_mixed_parameters("Momentum(0.05, 0.9"),
    static_run(
        "ids = layers.assign(np.int32([1, 6, 7, 5, 0, 3])).astype('int64')\n"
        "rows = fluid.embedding(ids, [8, 2], is_sparse=True, param_attr=fluid.initializer.Constant(0.5))\n"
        f"fluid.optimizer.Momentum(0.05, 0.9, {_DECAY}).minimize(loss + layers.reduce_sum(rows * rows))",
        fetch="rows",
    ),
    as_class="paddle.optimizer.Momentum",
)
def momentum(call: Call) -> str:
    """`paddle.optimizer.Momentum`. Near a static sparse embedding on 2.6, a subclass that mends its decay."""
    is_at_risk = call.target == "2.6" and training_mode(call) != "dygraph" and _is_near_sparse_table(call.module)
    kind = "helpers.DenseDecayMomentum" if is_at_risk else "paddle.optimizer.Momentum"
    return _optimizer(call, kind, "momentum=momentum, use_nesterov=use_nesterov")


def _is_near_sparse_table(module: Module) -> bool:
    """Whether this file, one that it imports, or one beside it that may import it, asks for sparse gradients."""
    folder = absolute(module.path).parent
    beside = map(module.project.imported, module.project.importers(folder, module.path.stem))
    return any(
        keyword.arg == "is_sparse" and literal(keyword.value) is not False
        for start in (module, *filter(None, beside))
        for other in reachable_modules(start, "is_sparse")
        for keyword in other.nodes(ast.keyword)
    )


@mapping(
    "optimizer.Adam",
    *optimizer_runs("Adam(learning_rate=0.1)"),
    *optimizer_runs(f"AdamOptimizer(0.1, 0.5, 0.9, {_DECAY}, lazy_mode=True)"),
    *optimizer_runs("Adam(0.1, epsilon=0.01)"),
    static_run("fluid.optimizer.Adam(0.1, parameter_list=['q']).minimize(loss)"),
    static_run("fluid.optimizer.Adam(parameter_list=['q']).minimize(loss)"),
    static_run(
        "rate = layers.create_global_var([1], 0.2, 'float32', True)\nfluid.optimizer.Adam(rate * 0.5).minimize(loss)"
    ),
    *_mixed_parameters("Adam(0.1"),
    as_class="paddle.optimizer.Adam",
)
def adam(call: Call) -> str:
    """`paddle.optimizer.Adam`. It scales epsilon by the bias correction, so above 1e-8 a subclass undoes that."""
    settings = "beta1=beta1, beta2=beta2, epsilon=epsilon, lazy_mode=lazy_mode"
    epsilon = call.constant("epsilon")
    if isinstance(epsilon, int | float) and epsilon <= _HARMLESS_EPSILON:
        call.note("epsilon now shrinks with the bias correction, which shows only where gradients are as small as it.")
        return _optimizer(call, "paddle.optimizer.Adam", settings)
    return _optimizer(call, "helpers.PlainEpsilonAdam", settings)


@mapping("optimizer.Adadelta", *optimizer_runs("Adadelta(0.001)"), *optimizer_runs("Adadelta(0.5, 0.01, 0.8)"))
def adadelta(call: Call) -> str:
    """A small optimizer class with 1.8.5's rule, which ignored the learning rate and sized its steps otherwise."""
    return _optimizer(call, "helpers.RatelessAdadelta", "epsilon=epsilon, rho=rho")


@mapping("optimizer.DecayedAdagrad", *optimizer_runs(f"DecayedAdagrad(0.1, 0.8, 0.01, {_DECAY})"))
def decayed_adagrad(call: Call) -> str:
    """A small optimizer class with the same rule, which Paddle no longer has."""
    return _optimizer(call, "helpers.DecayedAdagrad", "decay=decay, epsilon=epsilon")


@mapping("optimizer.LarsMomentum", *optimizer_runs("LarsMomentum(0.5, 0.9, 0.1, 0.05)"))
def lars_momentum(call: Call) -> str:
    """A small optimizer class with the same rule."""
    settings = "momentum=momentum, coefficient=lars_coeff, decay=lars_weight_decay"
    return _optimizer(call, "helpers.LarsMomentum", settings)


@mapping(
    "optimizer.LambOptimizer",
    *optimizer_runs("Lamb(0.05)"),
    static_run("fluid.optimizer.Lamb(0.1, 0.5, exclude_from_weight_decay_fn=lambda w: w.name == 'p').minimize(loss)"),
)
def lamb(call: Call) -> str:
    """A small optimizer class with the same rule; `paddle.optimizer.Lamb` adds a bias correction."""
    settings = "decay=lamb_weight_decay, betas=(beta1, beta2), epsilon=epsilon, is_exempt=exclude_from_weight_decay_fn"
    return _optimizer(call, "helpers.UncorrectedLamb", settings)


@mapping("optimizer.Ftrl", *optimizer_runs("Ftrl(0.1)"), *optimizer_runs("Ftrl(0.1, 0.2, 0.7, -0.3)"))
def ftrl(call: Call) -> str:
    """A small optimizer class with the same rule, which Paddle no longer has."""
    if not (call.is_default("l1") and call.is_default("l2")):
        call.note("1.8.5 ignored `l2` and used `l1` in its place. That is kept; pass your `l2` to have it obeyed.")
    call.ignore("l2")
    return _optimizer(call, "helpers.Ftrl", "l1=l1, l2=l1, power=lr_power")


@mapping(
    "optimizer.Optimizer",
    dygraph_run(
        "optimizer = fluid.optimizer.SGD(0.1, weights)", watch="isinstance(optimizer, fluid.optimizer.Optimizer)"
    ),
    as_class="paddle.optimizer.Optimizer",
)
def any_optimizer(call: Call) -> str:
    """`paddle.optimizer.Optimizer`."""
    return _optimizer(call, "paddle.optimizer.Optimizer")


def _averaged_run(average: str) -> Example:
    update = f"fluid.optimizer.SGD(0.1).minimize(loss)\naverage = fluid.optimizer.{average}"
    run = static_run(f"{update}\ntest = main.clone(for_test=True)", steps=7)
    *setup, losses = run.code.split("\n")
    evaluation = "seen.append(exe.run(test, fetch_list=[loss]))"
    lines = [
        *setup,
        f"seen = {losses}",
        evaluation,
        "with average.apply(exe):",
        f"    {evaluation}",
        evaluation,
        "with average.apply(exe):",
        f"    {evaluation}",
        "seen",
    ]
    return Example("\n".join(lines), modes=run.modes, gradients=False)


@mapping(
    "optimizer.ExponentialMovingAverage",
    _averaged_run("ExponentialMovingAverage(0.8)\naverage.update()"),
    _averaged_run(
        "ExponentialMovingAverage(0.9, thres_steps=layers.learning_rate_scheduler._decay_step_counter())"
        "\naverage.update()"
    ),
    on3="support.ExponentialMovingAverage",
    note="as in 1.8.5, each `apply` writes the bias correction back into the averages, which inflates later ones. "
    "`paddle.static.ExponentialMovingAverage` does not.",
)
def moving_average(call: Call) -> str:
    """A subclass of `paddle.static.ExponentialMovingAverage` that keeps 1.8.5's numbers, and takes `thres_steps`."""
    return "helpers.ScheduledMovingAverage(decay, thres_steps=thres_steps, name=name)"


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
_WINDOW = "average_window_rate, min_average_window=min_average_window, max_average_window=max_average_window"
api(
    "optimizer.ModelAverage",
    f"helpers.training_average({_WINDOW}, name=name)",
    _averaged_run("ModelAverage(0.5, 2, 3)"),
    _averaged_run("ModelAverage(0.15)"),
    on3=f"support.model_average({_WINDOW}, name=name)",
)
