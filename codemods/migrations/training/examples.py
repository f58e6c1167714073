"""Small training runs, from which the examples of optimizers, schedules and clipping are made."""

from ..engine import DYGRAPH, STATIC, Example

MAKE_SGD = "optimizer = fluid.optimizer.SGD(0.1)\n"
WITH_DECAY = "regularization=fluid.regularizer.L2Decay(0.1)"
EVALUATE_TWICE = "[exe.run(test, fetch_list=[loss]) for _ in range(2)]"
_WEIGHT = "default_initializer=fluid.initializer.NumpyArrayInitializer(np.float32([0.5, -1.0, 1.5]))"


def static_run(update: str, fetch: str = "loss", steps: int = 4, then: str = "[]") -> Example:
    """Builds `loss` from the parameters `p` and `q`, adds `update`, and fetches at every step.

    `then` is an expression that gives a list of further results.
    """
    lines = [
        "main, startup = fluid.Program(), fluid.Program()",
        "with fluid.program_guard(main, startup):",
        f"    p = layers.create_parameter([3], 'float32', attr=fluid.ParamAttr('p'), {_WEIGHT})",
        f"    q = layers.create_parameter([3], 'float32', attr=fluid.ParamAttr('q', learning_rate=0.5), {_WEIGHT})",
        "    loss = layers.reduce_sum(p * p * q + q * q)",
        *(f"    {line}" for line in update.split("\n")),
        "exe = fluid.Executor(fluid.CPUPlace())",
        "exe.run(startup)",
        f"[exe.run(main, fetch_list=[{fetch}]) for _ in range({steps})] + {then}",
    ]
    return Example("\n".join(lines), modes=STATIC, gradients=False)


def dygraph_run(setup: str, each_step: str = "pass", steps: int = 4, watch: str = "net.weight.numpy()") -> Example:
    """Trains `net`, whose parameters are `weights`, with the `optimizer` that `setup` makes."""
    lines = [
        "net = fluid.dygraph.Linear(6, 2)",
        "weights, seen = net.parameters(), []",
        *setup.split("\n"),
        f"for _ in range({steps}):",
        "    loss = layers.reduce_mean(net(x) * net(y))",
        "    loss.backward()",
        "    optimizer.minimize(loss)",
        "    net.clear_gradients()",
        f"    {each_step}",
        f"    seen.append({watch})",
        "seen",
    ]
    return Example("\n".join(lines), modes=DYGRAPH, gradients=False)


def optimizer_runs(call: str) -> tuple[Example, Example]:
    """A run in each mode with `fluid.optimizer.<call>`."""
    return (
        static_run(f"fluid.optimizer.{call}.minimize(loss)"),
        dygraph_run(f"optimizer = fluid.optimizer.{call.removesuffix(')')}, parameter_list=weights)"),
    )


def sparse_run(optimizer: str, regularizer: str = "None") -> Example:
    """A run with a sparse gradient. The ids are distinct and unsorted, which is when sparse updates lose rows."""
    table = f"fluid.ParamAttr(initializer=fluid.initializer.Constant(0.5), regularizer={regularizer})"
    return static_run(
        "ids = layers.assign(np.int32([1, 6, 7, 5, 0, 3])).astype('int64')\n"
        f"rows = fluid.embedding(ids, [8, 2], is_sparse=True, param_attr={table})\n"
        f"fluid.optimizer.{optimizer}.minimize(loss + layers.reduce_sum(rows * rows))",
        fetch="rows",
    )


def scheduled_run(schedule: str, setup: str = "") -> Example:
    """A dygraph run that records the weights and the rate of each step."""
    optimizer = f"{setup}\nschedule = {schedule}\noptimizer = fluid.optimizer.SGD(schedule, parameter_list=weights)"
    return dygraph_run(optimizer.strip(), steps=8, watch="[net.bias.numpy(), float(optimizer.current_step_lr())]")
