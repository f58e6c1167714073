"""Optimizers and regularizers that a configuration names, as in `getattr(fluid.optimizer, config.optimizer)`."""

from dataclasses import replace

from ....analysis.dialects import fluid_api
from ....analysis.usage.computed_names import plain_getattr
from ..engine import TARGETS, Decline, Example, Site, bind_wrapper, module_value
from .examples import dygraph_run, static_run

_OPTIMIZERS = "SGD Momentum Adam Adagrad Adamax RMSProp Adadelta DecayedAdagrad LarsMomentum Lamb Ftrl".split()
_REGULARIZERS = ["L1Decay", "L2Decay"]


def _spellings(classes: list[str], suffix: str) -> list[str]:
    """Fluid has each class under two names, such as `SGD` and `SGDOptimizer`."""
    return [spelling for name in classes for spelling in (name, name + suffix)]


def _namespace(site: Site, spellings: list[str]) -> str:
    """The template of an object that has these members of the module, and so raises AttributeError for any other."""
    if not plain_getattr(site.module, site.node):
        raise Decline(
            "the module is used as a value, so what is taken from it cannot be seen. Write "
            f"`getattr({site.name}, name)` with no default, or a dict of the classes that you need, such as "
            f"`dict({spellings[0]}={site.name}.{spellings[0]})`; then migrate again."
        )
    members = []
    for name in spellings:
        try:
            members.append(f"{name}={bind_wrapper(site, fluid_api.member(site.name, name))}")
        except Decline:  # One rare class must not hold up the others.
            site.note(f"`{name}` has no form for all of its arguments, so that name now raises AttributeError.")
    return f"types.SimpleNamespace({', '.join(members)})"


def _runs_by_name(name: str) -> tuple[Example, Example]:
    """A run in each mode. The name is computed, as one from a configuration would be."""
    options = "dict(momentum=0.9)" if "Momentum" in name else "{}"
    choice = f"kind = getattr(fluid.optimizer, ' {name} '.strip())"
    return (
        static_run(f"{choice}\nkind(layers.exponential_decay(0.1, 1, 0.5), **{options}).minimize(loss)"),
        dygraph_run(
            f"{choice}\noptimizer = kind(0.1, parameter_list=weights, **{options})",
            "layers.reduce_sum(net(x)).backward()",
        ),
    )


@module_value(
    "optimizer",
    *(run for name in ("SGD", "MomentumOptimizer", "Adam", "RMSProp", "Lamb") for run in _runs_by_name(name)),
    *(replace(run, reference="2.4.2") for run in _runs_by_name("Momentum")),
    Example("hasattr(fluid.optimizer, 'dpsgd'.title())", left_on=TARGETS),
    note="a name that is not in the namespace, such as Dpsgd or ModelAverage, now raises AttributeError. You can "
    "delete the entries that your configurations never name, and their functions.",
)
def optimizer_by_name(site: Site) -> str:
    """In `getattr(fluid.optimizer, name)`, a namespace with a function for each update rule, under fluid's names and
    with fluid's arguments."""
    return _namespace(site, _spellings(_OPTIMIZERS, "Optimizer"))


def _decayed_by_name(name: str) -> Example:
    decay = f"getattr(fluid.regularizer, ' {name} '.strip())(regularization_coeff=0.3)"
    return static_run(f"fluid.optimizer.SGD(0.1, regularization={decay}).minimize(loss)")


@module_value("regularizer", _decayed_by_name("L1Decay"), _decayed_by_name("L2DecayRegularizer"))
def regularizer_by_name(site: Site) -> str:
    """In `getattr(fluid.regularizer, name)`, a namespace with a function for each kind of decay."""
    return _namespace(site, _spellings(_REGULARIZERS, "Regularizer"))
