"""Fluid's optimizers as base classes."""

from collections.abc import Callable
from dataclasses import replace

from ....analysis.usage.subclasses import members_touched
from ..engine import TARGETS, Decline, Example, Site
from .examples import dygraph_run, static_run
from .optimizer_forms import overwrites_gradients

_CHANGED_INTERNALS = frozenset(
    """append_op _create_optimization_pass _process_distribute_lookuptable _add_global_accumulator
    _get_global_accumulator flatten_param_grads _accumulators_holder _create_global_learning_rate""".split()
)


def base_form(kind: str | Callable[[Site], str]) -> Callable[[Site], str]:
    """The `as_base` of an optimizer whose successor is the class `kind`."""

    def form(site: Site) -> str:
        if changed := sorted(members_touched(site.module, site.node) & _CHANGED_INTERNALS):
            raise Decline(
                f"this subclass relies on `{changed[0]}`, which Paddle's optimizers now use otherwise. Derive it from "
                "the class in `paddle.optimizer`, and write its update with tensor operations."
            )
        base = kind(site) if callable(kind) else kind
        if site.target == "3":
            base = f"support.with_graph_updates({base})"
        return f"support.optimizer_base({base}{', overwrites_gradients=True' if overwrites_gradients(site) else ''})"

    return form


def subclass_runs(name: str, arguments: str, reference: str = "1.8.5") -> list[Example]:
    """Runs of a subclass that passes `arguments` on, scales the gradients and decays the weights."""
    scaling = f"""class Own(fluid.optimizer.{name}):
    def __init__(self, *args, **kwargs):
        self.decay = kwargs.pop("weight_decay")
        super(Own, self).__init__(*args, **kwargs)
    def backward(self, loss, startup_program=None, parameter_list=None, no_grad_set=None):
        pairs = super().backward(loss, startup_program, parameter_list=parameter_list, no_grad_set=no_grad_set)
        return [(weight, gradient * 0.5) for weight, gradient in pairs]
    def apply_optimize(self, loss, startup_program, params_grads):
        super(Own, self).apply_optimize(loss, startup_program, params_grads)
        for weight, _ in params_grads:
            layers.assign(weight * (1.0 - self.decay), weight)
optimizer = Own({arguments}, weight_decay=0.1, regularization=fluid.regularizer.L2Decay(0.1)"""
    runs = [
        static_run(f"{scaling})\noptimizer.minimize(loss)"),
        dygraph_run(f"{scaling}, parameter_list=weights)", "layers.reduce_sum(net(x)).backward()"),
    ]
    return [replace(run, reference=reference) for run in runs]


_OWN_RULE = """class Signs(fluid.optimizer.Optimizer):
    def __init__(self, rate, parameter_list=None):
        fluid.optimizer.Optimizer.__init__(self, rate, parameter_list)
    def _append_optimize_op(self, block, param_and_grad):
        weight, gradient = param_and_grad
        layers.assign(weight - layers.tanh(gradient) * self._create_param_lr(param_and_grad), weight)
"""
OWN_RULE_RUNS = (
    static_run(f"{_OWN_RULE}Signs(0.1).minimize(loss)"),
    dygraph_run(f"{_OWN_RULE}optimizer = Signs(0.1, weights)"),
    Example("class Own(fluid.optimizer.Optimizer):\n    _create_optimization_pass = None\nx", left_on=TARGETS),
)
