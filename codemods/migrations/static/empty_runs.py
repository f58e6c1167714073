"""The run that finds a started loader empty, and raises `EOFException`.

In 1.8.5 that run of a plain program had already advanced its step counters, so a learning-rate schedule gained a step
each epoch. A `CompiledProgram` or a `ParallelExecutor` read first and advanced nothing, as every modern executor does.
Only the executor knows which kind it runs, so it does the counting: on Paddle 3 always, and on 2.6 near such a loader.
"""

import ast

from ....analysis.program.outline import outline_of
from ....analysis.usage.devices import may_run_on_several_devices
from ....analysis.usage.executors import needs_helper_executor
from ....analysis.usage.loaders import has_counting_executor, imported_executor_makers
from ..engine import Call, Decline, Script, Site, amendment, syntax

_EPOCHS = """
    early = layers.create_global_var([1], 0.0, "float32", persistable=True, name="early")
    layers.increment(early, 0.5)
    {inputs}
    late = layers.create_global_var([1], 0.0, "float32", persistable=True, name="late")
    layers.increment(late)
    loss = layers.mean(layers.square(x * layers.create_parameter([3], "float32", is_bias=True) - 1))
    runs = layers.autoincreased_step_counter(step=3)
    rate = layers.linear_lr_warmup(layers.exponential_decay(0.2, 1, 0.8), 4, 0.0, 0.2)
    fluid.optimizer.SGD(rate).minimize(loss)
    main, scope, result = fluid.default_main_program(), fluid.global_scope(), []
    test = main.clone(for_test=True)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    loader.decorate_batch_generator(lambda: iter([[np.eye(3, dtype="float32")]] * 2))
    {runner}
    for epoch in range(3):
        for run in (train, lambda: exe.run(test, fetch_list=[loss], scope=scope)):
            loader.start()
            try:
                while True:
                    result.append(run())
            except fluid.core.EOFException:
                loader.reset()
        counters = ["@LR_DECAY_COUNTER@", runs.name, "early", "late"]
        result += [np.array(scope.find_var(name).get_tensor()) for name in counters]
"""
_FROM_LOADER = 'x = fluid.data("x", [None, 3]); loader = fluid.io.PyReader([x], 2, iterable=False)'
_FROM_PY_READER = 'loader = layers.py_reader(2, [[-1, 3]], ["float32"]); x = layers.read_file(loader)'


def _epochs(inputs: str, runner: str, run: str) -> Script:
    """Three epochs of training under a schedule, each followed by an evaluation that shares the loader."""
    return Script(_EPOCHS.format(inputs=inputs, runner=f"{runner}; train = lambda: {run}fetch_list=[loss.name])"))


@amendment(
    "empty-run",
    ["Executor"],
    lambda site: site.target == "2.6" and needs_helper_executor(site.module),
    _epochs(_FROM_LOADER, "program = None", "exe.run(program, "),
    _epochs(_FROM_PY_READER, "program = main", "exe.run(program, "),
    _epochs(_FROM_LOADER, "program = fluid.CompiledProgram(main)", "exe.run(program, "),
    _epochs(_FROM_LOADER, "program = fluid.CompiledProgram(main).with_data_parallel(loss.name)", "exe.run(program, "),
    _epochs(_FROM_PY_READER, "parallel = fluid.ParallelExecutor(False, loss.name)", "parallel.run("),
)
def counting_executor(call: Call) -> str:
    """For 2.6, near a started loader and a schedule, an executor whose run that raises `EOFException` still advances
    that. Near `with_data_parallel`, one that also runs a batch for each device.
    """
    if may_run_on_several_devices(call.module):
        return "support.DataParallelExecutor(place)"
    return "support.StepCountingExecutor(place)"


@syntax(
    "end-of-data",
    [ast.ExceptHandler],
    lambda node: node.type is not None and "EOFException" in ast.unparse(node.type),
    _epochs(_FROM_LOADER, "program = main", "exe.run(program, "),
)
def end_of_data(site: Site) -> None:
    """For 2.6, a TODO where the executor comes from a file that is too far away to know of the loader."""
    module = site.module
    if site.target != "2.6" or "fluid.Executor" in outline_of(module).fluid_names:
        return
    if "fluid.core.EOFException" not in outline_of(module).fluid_names:
        return
    makers = imported_executor_makers(module)
    if makers and not any(map(has_counting_executor, makers)):
        raise Decline(
            "in 1.8.5 the run that raised `EOFException` also advanced the learning-rate schedule, and an executor "
            f"from {makers[0].path.name} will not. If one trains a program here that has a schedule and is not a "
            "`CompiledProgram`, add 1 to the tensor `@LR_DECAY_COUNTER@` of the scope after each `EOFException`."
        )
