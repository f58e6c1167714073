"""Executors, compiled programs, their strategies, and the profiler."""

import ast
from collections import defaultdict
from contextlib import suppress

from ....analysis import fluid_api
from ....analysis.names import assigned_value, qualified_name
from ....analysis.origins import origins, reaching_bindings
from ....analysis.signatures import BindingError
from ..engine import REMOVE, STATIC, Call, Decline, Script, Site, api, code_for, manual, mapping, method
from .example_model import with_model
from .receivers import last_name, same_arguments

_ONE_DEVICE = (
    "it now runs on one device, so give loaders one place and the whole batch. "
    "To train on several, start the script with `python -m paddle.distributed.launch` and use `fleet`."
)
_SETTINGS = frozenset({"fluid.BuildStrategy", "fluid.ExecutionStrategy", "fluid.cpu_places", "fluid.cuda_places"})

api(
    "Executor",
    "paddle.static.Executor",
    with_model("""
        fluid.data("unused", [None, 2], "int64")
        feed = dict(batch, extra=np.zeros(1))
        result = [exe.run(feed=feed, fetch_list=[loss, [hidden, prediction], loss, "fc_0.w_0"])]
        result += [exe.run(test, [batch], [prediction], return_numpy=False), exe.run(main, batch), step()]
        result.append(isinstance(exe, fluid.Executor))
        exe.close()
    """),
    on3="support.Executor",
)


_SHARED_FEED = with_model("""
    other = fluid.Program()
    with fluid.program_guard(other):
        doubled = fluid.data("x", [None, 3]) * 2
    result = []
    for feed in (dict(batch), [dict(batch)]):
        result += [exe.run(other, feed=feed, fetch_list=[doubled]), exe.run(main, feed=feed, fetch_list=[loss])]
    both = {"x": batch["x"], "y": batch["y"]}
    result += [exe.run(other, both, [doubled]), exe.run(main, both, [loss])]
""")


@method(
    "Executor.run",
    _SHARED_FEED,
    with_model("result = exe.run(main, feed=batch, fetch_list=[loss], use_program_cache=True, return_merged=True)"),
    with_model("result = [exe.run(main, batch, [loss], use_prune=True) for _ in range(2)]", only_2_6=True),
)
def run(call: Call) -> str | None:
    """Stays as it is, without `return_merged`. Paddle 3 ignores `use_prune`, which gets a TODO there.

    2.6 deletes from a feed what the program does not read, so a feed that several programs get is copied.
    """
    if call.target == "2.6" and (feed := call["feed"]) and _goes_to_other_program(call, feed):
        is_dict = all(isinstance(origin.node, ast.Dict | ast.DictComp) for origin in origins(call.module, feed))
        call.editor.replace(feed, code_for(call, "dict(feed)" if is_dict else "helpers.copied_feed(feed)"))
    if call.target == "3" and not call.is_default("use_prune"):
        raise Decline(
            "Paddle 3 ignores `use_prune`, so this run would also train. Run a clone that was made with "
            "`for_test=True`; --target 2.6 keeps it."
        )
    if "return_merged" not in call.supplied:
        return None
    if call.constant("return_merged") is not True:
        raise Decline("`return_merged` is gone, with the results of several devices. Remove it and the device axis.")
    return f"self.run({same_arguments(call, without=('return_merged',))})"


def _goes_to_other_program(call: Call, feed: ast.expr) -> bool:
    """Whether one value of this variable is also fed to a run of another program."""
    module, signature = call.module, fluid_api.signature("fluid.Executor.run")
    if not isinstance(feed, ast.Name) or not signature:
        return False

    def find_runs() -> dict[ast.AST, set[str]]:
        programs = defaultdict(set)
        for node in module.nodes(ast.Call):
            with suppress(BindingError):
                arguments = signature.bind_call(node) if last_name(node) == "run" else {}
                if isinstance(fed := arguments.get("feed"), ast.Name):
                    for binding in reaching_bindings(module, fed):
                        programs[binding].add(ast.unparse(arguments.get("program", ast.Constant(None))))
        return programs

    runs = module.fact("programs by feed", find_runs)
    return any(len(runs.get(binding, ())) > 1 for binding in reaching_bindings(module, feed))


def _drop_settings(call: Call, *names: str) -> None:
    """Leave these arguments out, with the assignments that would then be unused."""
    call.ignore(*names)
    module = call.module
    for node in (call[name] for name in names if name in call.supplied):
        owner = module.scope(node).owner(node.id) if isinstance(node, ast.Name) else None
        if not isinstance(node, ast.Name) or not owner or owner is module.index.globals:
            continue
        binding, *others = owner.bindings[node.id]
        value, statement = assigned_value(module, binding), module.statement(binding)
        is_setting = isinstance(value, ast.Call) and qualified_name(module, value.func) in _SETTINGS
        is_alone = isinstance(statement, ast.Assign) and statement.targets == [binding] and not others
        uses = [use for use in ast.walk(owner.node) if isinstance(use, ast.Name) and use.id == node.id]
        if is_alone and (is_setting or isinstance(value, ast.List)) and len(uses) == 2:
            call.editor.remove(statement)


def _compiled_on_3(call: Call) -> str:
    """The support module's, which only holds the program: the executor compiles what it runs."""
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
    result.append(exe.run(evaluation, feed=batch, fetch_list=[prediction]))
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
_STRATEGY = "strategy = fluid.{0}()\nstrategy.{1} = 2\nstrategy.{1}"
api(
    "BuildStrategy",
    "paddle.static.BuildStrategy",
    _STRATEGY.format("BuildStrategy", "num_trainers"),
    on3="support.BuildStrategy",
)
api(
    "ExecutionStrategy",
    "paddle.static.ExecutionStrategy",
    _STRATEGY.format("ExecutionStrategy", "num_threads"),
    on3="support.ExecutionStrategy",
)
manual(
    "BuildStrategy.GradientScaleStrategy.Customized",
    "the loss's gradient can no longer be fed. Multiply the loss by an input that holds the scale instead.",
)


@method("CompiledProgram.with_data_parallel", _COMPILED, note=_ONE_DEVICE)
def with_data_parallel(call: Call) -> str:
    """The program, which runs on one device."""
    _drop_settings(call, "loss_name", "build_strategy", "exec_strategy", "share_vars_from", "places")
    return REMOVE if call.is_statement and isinstance(call["self"], ast.Name | ast.Attribute) else "self"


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
    note=_ONE_DEVICE,
    as_class=lambda site: "support.ParallelExecutor" if site.target == "3" else "helpers.SingleDeviceExecutor",
)
def parallel_executor(call: Call) -> str:
    """A small class with the same `run`, for one device."""
    if call.literal("num_trainers") != 1 and call["num_trainers"]:
        call.note("it no longer exchanges gradients with other trainers.")
    _drop_settings(call, "loss_name", "share_vars_from", "exec_strategy", "build_strategy")
    call.ignore("num_trainers", "trainer_id")
    owner = "support.ParallelExecutor" if call.target == "3" else "helpers.SingleDeviceExecutor"
    return f"{owner}(use_cuda=use_cuda, main_program=main_program, scope=scope)"


api(
    "executor._fetch_var",
    "paddle.base.executor._fetch_var",
    with_model("result = fluid.executor._fetch_var('fc_0.w_0')"),
)
api(
    "executor.as_numpy",
    "paddle.base.executor.as_numpy",
    "fluid.executor.as_numpy([])",
    modes=STATIC,
)

_PROFILED = Script("""
    x = fluid.data("x", [None, 2])
    doubled = x * 2
    exe, feed = fluid.Executor(fluid.CPUPlace()), {"x": np.ones((3, 2), "float32")}
    with fluid.profiler.profiler("CPU", "total", "profile"):
        result = exe.run(feed=feed, fetch_list=[doubled])
    fluid.profiler.start_profiler("All")
    fluid.profiler.reset_profiler()
    result += exe.run(feed=feed, fetch_list=[doubled])
    fluid.profiler.stop_profiler("ave", "profile")
""")
api("profiler.profiler", "helpers.profiling(state, sorted_key, profile_path)", _PROFILED, drop="tracer_option")
api("profiler.start_profiler", "helpers.start_profiling(state)", _PROFILED, drop="tracer_option")
api("profiler.stop_profiler", "helpers.stop_profiling", _PROFILED)
api("profiler.reset_profiler", "paddle.base.core.reset_profiler", "[fluid.profiler.reset_profiler()]")
manual(
    "profiler.cuda_profiler",
    "nvprof's interface is gone. Use `paddle.profiler.Profiler`, or run the script under Nsight Systems.",
)
