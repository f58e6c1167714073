"""Optimizers whose rule Paddle has dropped or changed. Each becomes a small class with the rule of 1.8.5."""

from dataclasses import replace

from ..engine import Call, mapping
from .examples import WITH_DECAY, dygraph_run, optimizer_runs, sparse_run, static_run
from .optimizer_forms import optimizer_form


@mapping(
    "optimizer.Adadelta",
    *optimizer_runs("Adadelta(0.001)"),
    *optimizer_runs("Adadelta(0.5, 0.01, 0.8)"),
    *(replace(run, reference="2.4.2") for run in optimizer_runs("Adadelta(0.5, 0.01, 0.8)")),
)
def adadelta(call: Call) -> str:
    """A small optimizer class with 1.8.5's rule, which ignored the learning rate and sized its steps otherwise."""
    return optimizer_form(call, "support.RatelessAdadelta", "epsilon=epsilon, rho=rho")


@mapping("optimizer.DecayedAdagrad", *optimizer_runs(f"DecayedAdagrad(0.1, 0.8, 0.01, {WITH_DECAY})"))
def decayed_adagrad(call: Call) -> str:
    """A small optimizer class with the same rule, which Paddle no longer has."""
    return optimizer_form(call, "support.DecayedAdagrad", "decay=decay, epsilon=epsilon")


@mapping("optimizer.LarsMomentum", *optimizer_runs("LarsMomentum(0.5, 0.9, 0.1, 0.05)"))
def lars_momentum(call: Call) -> str:
    """A small optimizer class with the same rule."""
    settings = "momentum=momentum, coefficient=lars_coeff, decay=lars_weight_decay"
    return optimizer_form(call, "support.LarsMomentum", settings)


@mapping(
    "optimizer.LambOptimizer",
    *optimizer_runs("Lamb(0.05)"),
    *(replace(run, reference="2.4.2") for run in optimizer_runs("Lamb(0.05)")),
    sparse_run("Lamb(0.05)"),
    dygraph_run(
        "table = fluid.dygraph.Embedding([10, 6], is_sparse=True)\n"
        "optimizer = fluid.optimizer.Lamb(0.05, parameter_list=weights + table.parameters())",
        "layers.reduce_sum(table(ids[:1])).backward()",
        watch="table.weight.numpy()",
    ),
    static_run("fluid.optimizer.Lamb(0.1, 0.5, exclude_from_weight_decay_fn=lambda w: w.name == 'p').minimize(loss)"),
)
def lamb(call: Call) -> str:
    """A small optimizer class with the same rule; `paddle.optimizer.Lamb` adds a bias correction, as 2.x did."""
    if call.dialect.lamb_rule == "early":
        call.note("Lamb's steps changed with Paddle 2.4, so the numbers differ from those of the releases before.")
    if call.depends_on(lambda dialect: dialect.lamb_rule != "uncorrected", "Lamb had a bias correction"):
        settings = "lamb_weight_decay=lamb_weight_decay, beta1=beta1, beta2=beta2, epsilon=epsilon"
        settings += ", exclude_from_weight_decay_fn=exclude_from_weight_decay_fn"
        return optimizer_form(call, "paddle.optimizer.Lamb", settings).replace(" weight_decay=regularization,", "")
    settings = "decay=lamb_weight_decay, betas=(beta1, beta2), epsilon=epsilon, is_exempt=exclude_from_weight_decay_fn"
    return optimizer_form(call, "support.UncorrectedLamb", settings)


@mapping("optimizer.Ftrl", *optimizer_runs("Ftrl(0.1)"), *optimizer_runs("Ftrl(0.1, 0.2, 0.7, -0.3)"))
def ftrl(call: Call) -> str:
    """A small optimizer class with the same rule, which Paddle no longer has."""
    if not (call.is_default("l1") and call.is_default("l2")):
        call.note("1.8.5 ignored `l2` and used `l1` in its place. That is kept; pass your `l2` to have it obeyed.")
    call.ignore("l2")
    return optimizer_form(call, "support.Ftrl", "l1=l1, l2=l1, power=lr_power")
