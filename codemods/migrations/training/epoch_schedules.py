"""Reading the schedules that the user's code advances. Their rate was a tensor, and their state had other names."""

import ast

from ....analysis.program.outline import reachable_fluid_apis
from ..engine import DYGRAPH, Example, Site, syntax

_BY_EPOCH = frozenset(
    f"fluid.dygraph.{name}" for name in "StepDecay MultiStepDecay LambdaDecay ReduceLROnPlateau".split()
)
_RENAMED = {"epoch_num": "last_epoch", "learning_rate": "last_lr", "best_loss": "best"}


def _is_in_reach(site: Site) -> bool:
    return not _BY_EPOCH.isdisjoint(reachable_fluid_apis(site.module))


def _is_epoch_schedule(site: Site, node: ast.expr) -> bool:
    if not _is_in_reach(site):
        return False
    made = site.value_at(node).likely
    return not made.may_be_modern and not _BY_EPOCH.isdisjoint(made.makers)


@syntax(
    "epoch-schedule-called",
    [ast.Call],
    lambda node: not node.args and not node.keywords,
    Example(
        """
        steps, plateau = fluid.dygraph.StepDecay(0.4, 1, 0.5), fluid.dygraph.ReduceLROnPlateau(0.3)
        steps.epoch()
        sgd = fluid.optimizer.SGD(steps, parameter_list=fluid.dygraph.Linear(3, 3).parameters())
        steps().numpy(), float(steps()), plateau() * x, sgd._learning_rate().numpy()
        """,
        modes=DYGRAPH,
    ),
)
def epoch_schedule_called(site: Site) -> str | None:
    """`schedule()` becomes a tensor of shape `[1]` again."""
    node = site.node
    assert isinstance(node, ast.Call)
    is_of_optimizer = getattr(node.func, "attr", "") == "_learning_rate" and _is_in_reach(site)
    if not (is_of_optimizer or _is_epoch_schedule(site, node.func)):
        return None
    if site.is_helper_call(site.module.parent(node)):
        return None
    site.bind(rate=node)
    return "support.rate_tensor(rate)"


@syntax(
    "epoch-schedule-state",
    [ast.Attribute],
    lambda node: node.attr in _RENAMED,
    Example(
        """
        steps = fluid.dygraph.MultiStepDecay(0.4, [3])
        steps.epoch_num = 2
        steps.epoch()
        steps.epoch_num, round(float(steps.learning_rate), 5)
        """,
        modes=DYGRAPH,
    ),
)
def epoch_schedule_state(site: Site) -> str | None:
    """`epoch_num`, `learning_rate` and `best_loss` become `last_epoch`, `last_lr` and `best`."""
    node = site.node
    assert isinstance(node, ast.Attribute)
    if not _is_epoch_schedule(site, node.value):
        return None
    site.bind(schedule=node.value)
    template = f"schedule.{_RENAMED[node.attr]}"
    is_read_rate = node.attr == "learning_rate" and isinstance(node.ctx, ast.Load)
    return f"support.rate_tensor({template})" if is_read_rate else template
