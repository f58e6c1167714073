"""Running averages of a static graph's parameters."""

from dataclasses import replace

from ..engine import Call, Example, api, mapping
from .examples import static_run

_AROUND_APPLYING = """[exe.run(test, fetch_list=[loss])]
with average.apply(exe):
    seen.append(exe.run(test, fetch_list=[loss]))
seen.append(exe.run(test, fetch_list=[loss]))
with average.apply(exe):
    seen.append(exe.run(test, fetch_list=[loss]))
seen"""


_BY_PROGRAMS = """[]
for program in (average.apply_program, average.restore_program):
    exe.run(program)
    seen.append(exe.run(test, fetch_list=[loss]))
seen"""


def _averaged_run(average: str, evaluation: str = _AROUND_APPLYING) -> Example:
    """Trains, and then evaluates with and without the averages, twice."""
    update = f"fluid.optimizer.SGD(0.1).minimize(loss)\naverage = fluid.optimizer.{average}"
    run = static_run(f"{update}\ntest = main.clone(for_test=True)", steps=7)
    setup, _, losses = run.code.rpartition("\n")
    return replace(run, code=f"{setup}\nseen = {losses} + {evaluation}")


@mapping(
    "optimizer.ExponentialMovingAverage",
    _averaged_run("ExponentialMovingAverage(0.8)\naverage.update()"),
    _averaged_run("ExponentialMovingAverage(0.8)\naverage.update()", _BY_PROGRAMS),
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
    return "support.ScheduledMovingAverage(decay, thres_steps=thres_steps, name=name)"


@mapping(
    "optimizer.ExponentialMovingAverage",
    *(
        replace(_averaged_run(f"ExponentialMovingAverage(0.9{steps})\naverage.update()"), reference=release)
        for steps in ("", ", thres_steps=layers.learning_rate_scheduler._decay_step_counter()")
        for release in ("2.2.2", "2.4.2")
    ),
    when=lambda dialect: not dialect.average_keeps_bias_correction,
)
def later_moving_average(call: Call) -> str:
    """`paddle.static.ExponentialMovingAverage`. With `thres_steps`, or on Paddle 3, the support module's."""
    if call.target == "2.6" and call.is_default("thres_steps"):
        return "paddle.static.ExponentialMovingAverage(decay, name=name)"
    kind = "ExponentialMovingAverage" if call.target == "3" else "ScheduledMovingAverage"
    return f"support.{kind}(decay, thres_steps=thres_steps, name=name, keeps_correction=False)"


_WINDOW = "average_window_rate, min_average_window=min_average_window, max_average_window=max_average_window"
api(
    "optimizer.ModelAverage",
    f"support.training_average({_WINDOW}, name=name)",
    _averaged_run("ModelAverage(0.5, 2, 3)"),
    _averaged_run("ModelAverage(0.15)"),
    on3=f"support.model_average({_WINDOW}, name=name)",
)
