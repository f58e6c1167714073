"""Learning-rate schedules. Fluid stepped them itself, so their successors do too, unless the loop is in sight."""

from ....analysis.dialects import fluid_api
from ....analysis.usage.methods import method_owner
from ....analysis.values import Kind
from ..engine import DYGRAPH, Call, Decline, Example, api, mapping, method
from ..engine.declarations import full_name
from .examples import dygraph_run, scheduled_run, static_run
from .stock_schedules import stock_schedule

_ANY_SCHEDULE = "paddle.optimizer.lr.LRScheduler"
_IN_DYGRAPH = (
    "In dygraph mode, where every update is in sight and Paddle has an equal scheduler, that one, with a `step()` "
    "after each update. Else a small `LRScheduler` that advances by itself."
)
_TRAIN_AT_RATE = "fluid.optimizer.SGD(rate).minimize(loss)"
_THEN_EVALUATE = "[exe.run(program, fetch_list=[loss]) for program in (test, test, main, main, main)]"


def _arguments(name: str) -> str:
    """Fluid's own arguments: the required ones by position, the others by keyword."""
    signature = fluid_api.signature(full_name(name))
    assert signature
    return ", ".join(f"{each}={each}" if each in signature.defaults else each for each in signature.parameters)


def _in_sight(schedule: str) -> Example:
    return dygraph_run(f"optimizer = fluid.optimizer.SGD({schedule}, parameter_list=weights)", steps=8)


def _schedule(function: str, kind: str, helper: str, *cases: str) -> None:
    """Declare a function of `layers`, and the class `kind` that it made in dygraph mode, which `helper` replaces.

    Each case holds the arguments of an example.
    """
    arguments = _arguments(f"layers.{function}")

    def rule(call: Call) -> str:
        if stock := stock_schedule(call, function):
            return stock
        in_graph = f"support.{function}" if call.target == "3" else f"paddle.optimizer.lr.{function}"
        either = f"(support.{helper} if paddle.in_dynamic_mode() else {in_graph})"
        callee = {"static": in_graph, "dygraph": f"support.{helper}", None: either}[call.mode]
        return f"{callee}({arguments})"

    rule.__doc__ = (
        f"In a static graph, the rate stays a variable: `paddle.optimizer.lr.{function}`, or on Paddle 3 the support "
        "module's. " + _IN_DYGRAPH
    )

    def class_rule(call: Call) -> str:
        return stock_schedule(call, function) or f"support.{helper}({_arguments(f'dygraph.{kind}')})"

    class_rule.__doc__ = _IN_DYGRAPH
    calls = [f"layers.{function}({case})" for case in cases]
    static = (static_run(f"rate = {call}\n{_TRAIN_AT_RATE}", "loss, rate", 8) for call in calls)
    api(f"layers.{function}", rule, *static, *map(scheduled_run, calls), *map(_in_sight, calls))
    api(
        f"dygraph.{kind}",
        class_rule,
        scheduled_run(f"fluid.dygraph.{kind}({cases[0]}, begin=2, step=2)"),
        _in_sight(f"fluid.dygraph.{kind}({cases[0]}{', begin=0' * (kind == 'PiecewiseDecay')})"),
        as_base=f"support.{helper}",
    )


_PERIODIC = ("0.1, 3, 0.5", "learning_rate=0.1, decay_steps=2.5, decay_rate=0.7, staircase=True")
_schedule("piecewise_decay", "PiecewiseDecay", "PiecewiseSchedule", "[2, 5], [0.1, 0.05, 0.01]", "[3.5], [0.1, 0]")
_schedule("noam_decay", "NoamDecay", "NoamSchedule", "100, 3", "64, 2, learning_rate=0.5")
_schedule("exponential_decay", "ExponentialDecay", "ExponentialSchedule", *_PERIODIC, "0.1, 3, 0.5, True")
_schedule("natural_exp_decay", "NaturalExpDecay", "NaturalExpSchedule", *_PERIODIC)
_schedule("inverse_time_decay", "InverseTimeDecay", "InverseTimeSchedule", *_PERIODIC)
_schedule("polynomial_decay", "PolynomialDecay", "PolynomialSchedule", "0.1, 5", "0.1, 3, 0.01, 0.9, True")
_schedule("cosine_decay", "CosineDecay", "CosineSchedule", "0.1, 2, 5")
_schedule(
    "linear_lr_warmup",
    "LinearLrWarmup",
    "WarmupSchedule",
    "0.1, 3, 0.02, 0.08",
    "layers.piecewise_decay([5], [0.1, 0.01]), 3, 0.0, 0.1",
)

_COUNTER = "layers.learning_rate_scheduler._decay_step_counter"

_WARM_UP_BY_HAND = f"""with main._lr_schedule_guard():
    rate = layers.create_global_var([1], 0.0, "float32", persistable=True, name="rate")
    step = {_COUNTER}()
    with layers.Switch() as switch:
        with switch.case(step < 2):
            layers.assign(0.1 * (step / 2), rate)
        with switch.default():
            layers.assign(layers.polynomial_decay(0.1, 5, 0.0), rate)
"""


def _evaluated_between(schedule: str) -> Example:
    return static_run(f"{schedule}\n{_TRAIN_AT_RATE}\ntest = main.clone(for_test=True)", then=_THEN_EVALUATE)


api(
    _COUNTER,
    "paddle.optimizer.lr._decay_step_counter",
    _evaluated_between(f"rate = 0.1 / {_COUNTER}(begin=1)"),
    _evaluated_between(f"with main._lr_schedule_guard():\n    rate = 0.1 / ({_COUNTER}() + 1)"),
    _evaluated_between("rate = layers.linear_lr_warmup(layers.piecewise_decay([5], [0.1, 0.01]), 2, 0.0, 0.1)"),
    _evaluated_between("rate = layers.exponential_decay(0.1, 1, 0.5)"),
    static_run(_WARM_UP_BY_HAND + _TRAIN_AT_RATE, "loss, rate", 6),
    on3="support.autoincreased_step_counter('@LR_DECAY_COUNTER@', begin).astype('float32')",
)

_OWN_SCHEDULE = """
class Halving(fluid.dygraph.learning_rate_scheduler.LearningRateDecay):
    def __init__(self, first):
        super(Halving, self).__init__(1, 2)
        self.first = first

    def step(self):
        return self.create_lr_var(self.first) / self.step_num if self.step_num > 3 else self.first
"""


@mapping(
    "dygraph.learning_rate_scheduler.LearningRateDecay",
    scheduled_run("Halving(0.2)", _OWN_SCHEDULE),
    Example(
        "rate = layers.exponential_decay(0.1, 1, 0.5)\n[rate().numpy(), layers.tanh(rate()), rate.step().numpy()]",
        modes=DYGRAPH,
    ),
    as_class=_ANY_SCHEDULE,
    as_base="support.SelfSteppingSchedule",
)
def any_schedule(call: Call) -> str:
    """As a base class, a small `LRScheduler` that keeps `step_num`, `step()` and `create_lr_var`."""
    raise Decline("it is an abstract class. Make one of its subclasses.")


def _by_epoch(kind: str, template: str, arguments: str, step: str = "schedule.epoch()") -> None:
    """Declare a schedule that the user's code advances. Its example passes `arguments`, and advances it by `step`."""
    setup = f"schedule = fluid.dygraph.{kind}({arguments})\noptimizer = fluid.optimizer.SGD(schedule, weights)"
    api(
        f"dygraph.{kind}",
        f"paddle.optimizer.lr.{template}",
        dygraph_run(setup, step, steps=8),
        as_class=f"paddle.optimizer.lr.{template.partition('(')[0]}",
    )


_by_epoch("StepDecay", "StepDecay(learning_rate, step_size, gamma=decay_rate)", "0.2, 3, 0.5")
_by_epoch("MultiStepDecay", "MultiStepDecay(learning_rate, milestones, gamma=decay_rate)", "0.2, [2, 5]")
_by_epoch("LambdaDecay", "LambdaDecay(learning_rate, lr_lambda)", "0.2, lambda epoch: 0.8**epoch")
_by_epoch(
    "ReduceLROnPlateau",
    "ReduceOnPlateau(learning_rate, mode=mode, factor=decay_rate, patience=patience, threshold=threshold, "
    "threshold_mode=threshold_mode, cooldown=cooldown, min_lr=min_lr, epsilon=eps, verbose=verbose)",
    "0.2, decay_rate=0.5, patience=1, cooldown=1, min_lr=0.07",
    step="schedule.step(loss * 0 + len(seen) % 4)",
)


@method(
    "dygraph.StepDecay.epoch(epoch=None)",
    dygraph_run(
        "schedule = fluid.dygraph.StepDecay(0.2, 2)\noptimizer = fluid.optimizer.SGD(schedule, weights)",
        "schedule.epoch(len(seen) * 2)",
    ),
)
def next_epoch(call: Call) -> str | None:
    """`step`, on a receiver that seems a schedule."""
    if not call.is_statement or method_owner(call.module, call.node) == "project":
        return None
    if call.value("self").seems(Kind.SCHEDULE):
        return "self.step(epoch)" if "epoch" in call.supplied else "self.step()"
    return None
