"""Compiled programs, `ParallelExecutor` and their strategies. All of them now run on one device."""

import ast

from ....analysis.program.calls import callee_of
from ....analysis.program.outline import mentions
from ....analysis.program.uses import only_assignment_for
from ....analysis.usage.devices import is_one_place
from ...editing.hoisting import has_effects
from ..engine import REMOVE, Call, Decline, Script, Site, api, manual, mapping, method
from .example_model import with_model

_ONE_DEVICE = (
    "the batches of all devices now run one after the other on the first, with the same updates. "
    "To use the others, start the script with `python -m paddle.distributed.launch` and use `fleet`."
)
_SETTINGS = frozenset({"fluid.BuildStrategy", "fluid.ExecutionStrategy", "fluid.cpu_places", "fluid.cuda_places"})


def _drop_settings(call: Call, *names: str) -> None:
    """Leave these arguments out, with the assignments that would then be unused."""
    call.ignore(*names)
    for name in names:
        node = call[name] if name in call.supplied else None
        assignment = only_assignment_for(call.module, node) if isinstance(node, ast.Name) else None
        if assignment and _only_makes_setting(call, assignment.value):
            call.needless_statements.append(assignment)


def _only_makes_setting(call: Call, value: ast.expr) -> bool:
    if isinstance(value, ast.List):
        return not has_effects(call.module, value)
    return callee_of(call.module, value) in _SETTINGS


def _may_sum_gradients(call: Call) -> bool:
    return not call.is_default("build_strategy") and mentions(call.module, "GradientScaleStrategy.One")


def _compiled_on_3(call: Call) -> str:
    """The support module's, which only holds the program: the executor compiles what it runs."""
    if _may_sum_gradients(call):
        raise Decline("pass `build_strategy` to `with_data_parallel` instead, and migrate again: its scale matters.")
    _drop_settings(call, "build_strategy")
    return "support.CompiledProgram(program_or_graph)"


def _compiled_class(site: Site) -> str:
    return "support.CompiledProgram" if site.target == "3" else "paddle.static.CompiledProgram"


_COMPILED = with_model("""
    build, execution = fluid.BuildStrategy(), fluid.ExecutionStrategy()
    build.enable_inplace = build.memory_optimize = build.enable_sequential_execution = True
    build.fuse_all_reduce_ops = build.fuse_all_optimizer_ops = build.remove_unnecessary_lock = False
    build.reduce_strategy = fluid.BuildStrategy.ReduceStrategy.AllReduce
    build.gradient_scale_strategy = fluid.BuildStrategy.GradientScaleStrategy.CoeffNumDevice
    execution.num_threads = execution.num_iteration_per_drop_scope = 1
    execution.use_experimental_executor = True
    train = fluid.CompiledProgram(main, build_strategy=build).with_data_parallel(
        loss_name=loss.name, exec_strategy=execution, places=fluid.cpu_places(1)
    )
    result = [exe.run(train, feed=feed, fetch_list=[loss.name]) for feed in (batch, [batch])]
    evaluation = fluid.CompiledProgram(test)
    evaluation.with_data_parallel(share_vars_from=train)
    result += [exe.run(evaluation, feed=batch, fetch_list=[prediction]), len(train._places)]
""")
api(
    "CompiledProgram",
    "paddle.static.CompiledProgram",
    with_model("result = [exe.run(fluid.CompiledProgram(main), batch, [loss]), step()]"),
    with_model("""
        compiled = fluid.CompiledProgram(main)
        fluid.io.save_params(exe, "a", compiled)
        fluid.io.save_inference_model("b", ["x"], [prediction], exe, compiled)
        fluid.io.load_params(exe, "a", compiled._program)
        result = [isinstance(program, fluid.CompiledProgram) for program in (compiled, main)]
    """),
    on3=_compiled_on_3,
    as_class=_compiled_class,
)
api(
    "BuildStrategy",
    "paddle.static.BuildStrategy",
    "strategy = fluid.BuildStrategy()\nstrategy.num_trainers = 2\nstrategy.num_trainers",
    on3="support.BuildStrategy",
)
api(
    "ExecutionStrategy",
    "paddle.static.ExecutionStrategy",
    "strategy = fluid.ExecutionStrategy()\nstrategy.num_threads = 2\nstrategy.num_threads",
    on3="support.ExecutionStrategy",
)
manual(
    "BuildStrategy.GradientScaleStrategy.Customized",
    "the loss's gradient can no longer be fed. Multiply the loss by an input that holds the scale instead.",
)


_THREE_DEVICES = """
    import os
    os.environ["CPU_NUM"] = "3"
    rng = np.random.RandomState(0)
    def attr(*shape):
        return fluid.initializer.NumpyArrayInitializer(rng.randn(*shape).astype("float32"))
    def rows(count):
        return {{"x": rng.randn(count, 3).astype("float32"), "ids": rng.randint(0, 5, (count, 1))}}
    x, ids = fluid.data("x", [None, 3]), fluid.data("ids", [None, 1], "int64")
    {loader}
    h = layers.batch_norm(layers.fc(x, 2, param_attr=attr(3, 2), bias_attr=False))
    h = h * layers.embedding(ids, [5, 2], is_sparse=True, param_attr=attr(5, 2))
    loss = layers.reduce_sum(layers.square(h - 1))
    main = fluid.default_main_program()
    test = main.clone(for_test=True)
    rate = layers.exponential_decay(0.1, 1, 0.8)
    fluid.optimizer.{optimizer}.minimize(loss)
    late = layers.reduce_max(h)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    wanted, result = [loss.name, h.name, rate.name, late.name], []
    {runs}
    for name in ("fc_0.w_0", "embedding_0.w_0", "batch_norm_0.w_1", "@LR_DECAY_COUNTER@"):
        result.append(np.array(fluid.global_scope().find_var(name).get_tensor()))
"""


def _on_three_devices(runs: str, optimizer: str = "SGD(rate)", loader: str = "") -> Script:
    """A model whose updates depend on where its batch is cut."""
    return Script(_THREE_DEVICES.format(runs=runs.strip(), optimizer=optimizer, loader=loader))


_FED = _on_three_devices(
    """
    train = fluid.CompiledProgram(main).with_data_parallel(loss_name=loss.name)
    evaluation = fluid.CompiledProgram(test)
    evaluation.with_data_parallel(share_vars_from=train)
    result += [exe.run(train, feed, wanted) for feed in (rows(11), [rows(4), rows(2), rows(3)], rows(9))]
    result += [exe.run(evaluation, rows(count), [loss.name, h.name]) for count in (6, 4, 1)]
    result.append(len(train._places))
    """,
    "Momentum(rate, 0.9, grad_clip=fluid.clip.GradientClipByGlobalNorm(1.0))",
)
_STARTED = _on_three_devices(
    """
    build = fluid.BuildStrategy()
    build.gradient_scale_strategy = fluid.BuildStrategy.GradientScaleStrategy.One
    train = fluid.CompiledProgram(main).with_data_parallel(loss.name, build, places=fluid.cpu_places(2))
    evaluation = fluid.CompiledProgram(test).with_data_parallel(share_vars_from=train, places=fluid.cpu_places(2))
    batches = [[batch["x"], batch["ids"]] for batch in map(rows, (4, 3, 5, 4, 3))]
    for program, fetches, count in [(train, wanted, 4), (evaluation, [h.name], 5), (train, wanted, 2)]:
        loader.set_batch_generator(lambda: iter(batches[:count]))
        loader.start()
        try:
            while True:
                result.append(exe.run(program, fetch_list=fetches))
        except fluid.core.EOFException:
            loader.reset()
    """,
    "SGD(rate * 0.1)",
    "loader = fluid.io.DataLoader.from_generator([x, ids], capacity=8, iterable=False)",
)


@method("CompiledProgram.with_data_parallel", _COMPILED, _FED, _STARTED)
def with_data_parallel(call: Call) -> str:
    """A helper that makes each run take the batch of every device in turn; for one place, the program itself."""
    _drop_settings(call, "loss_name", "exec_strategy")
    if is_one_place(call.module, call["places"]):
        _drop_settings(call, "build_strategy", "share_vars_from", "places")
        return REMOVE if call.is_statement and isinstance(call["self"], ast.Name | ast.Attribute) else "self"
    call.note(_ONE_DEVICE)
    helper = "support.with_data_parallel" if call.target == "3" else "support.spread_over_devices"
    return f"{helper}(self, build_strategy=build_strategy, share_vars_from=share_vars_from, places=places)"


def _parallel_class(site: Site) -> str:
    return "support.ParallelExecutor" if site.target == "3" else "support.SingleDeviceExecutor"


@mapping(
    "ParallelExecutor",
    with_model("""
        train = fluid.ParallelExecutor(use_cuda=False, loss_name=loss.name, exec_strategy=fluid.ExecutionStrategy())
        evaluation = fluid.ParallelExecutor(False, main_program=test, share_vars_from=train)
        result = [train.run([loss.name], feed=batch), train.run(fetch_list=[loss.name], feed=[batch])]
        result += [evaluation.run([prediction.name], batch), train.device_count]
        result.append(isinstance(train, fluid.ParallelExecutor))
        train.drop_local_exe_scopes()
    """),
    _on_three_devices("""
    train = fluid.ParallelExecutor(False, loss.name)
    evaluation = fluid.ParallelExecutor(False, main_program=test, share_vars_from=train)
    result += [train.run(wanted, rows(9)), evaluation.run([h.name], rows(6)), train.device_count]
    """),
    note=_ONE_DEVICE,
    as_class=_parallel_class,
)
def parallel_executor(call: Call) -> str:
    """A small class with the same `run`, which takes the batch of every device in turn."""
    if call.literal("num_trainers") != 1 and call["num_trainers"]:
        call.note("it no longer exchanges gradients with other trainers.")
    _drop_settings(call, "loss_name", "exec_strategy")
    call.ignore("num_trainers", "trainer_id")
    return (
        f"support.{'EveryDevice' if call.target == '3' else 'AllDevices'}Executor(use_cuda=use_cuda, "
        "main_program=main_program, share_vars_from=share_vars_from, build_strategy=build_strategy, scope=scope)"
    )
