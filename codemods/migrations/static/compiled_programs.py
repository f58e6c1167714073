"""Compiled programs, `ParallelExecutor` and their strategies. All of them now run on one device."""

import ast

from ....analysis.program.calls import callee_of
from ....analysis.program.uses import only_assignment_for
from ..engine import (
    REMOVE,
    Call,
    Site,
    api,
    manual,
    mapping,
    method,
)
from .example_model import with_model

_ONE_DEVICE = (
    "it now runs on one device, so give loaders one place and the whole batch. "
    "To train on several, start the script with `python -m paddle.distributed.launch` and use `fleet`."
)
_SETTINGS = frozenset({"fluid.BuildStrategy", "fluid.ExecutionStrategy", "fluid.cpu_places", "fluid.cuda_places"})


def _drop_settings(call: Call, *names: str) -> None:
    """Leave these arguments out, with the assignments that would then be unused."""
    call.ignore(*names)
    for name in names:
        node = call[name] if name in call.supplied else None
        assignment = only_assignment_for(call.module, node) if isinstance(node, ast.Name) else None
        if assignment and (
            isinstance(assignment.value, ast.List) or callee_of(call.module, assignment.value) in _SETTINGS
        ):
            call.editor.remove(assignment)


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


@method("CompiledProgram.with_data_parallel", _COMPILED, note=_ONE_DEVICE)
def with_data_parallel(call: Call) -> str:
    """The program, which runs on one device."""
    _drop_settings(call, "loss_name", "build_strategy", "exec_strategy", "share_vars_from", "places")
    return REMOVE if call.is_statement and isinstance(call["self"], ast.Name | ast.Attribute) else "self"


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
    note=_ONE_DEVICE,
    as_class=_parallel_class,
)
def parallel_executor(call: Call) -> str:
    """A small class with the same `run`, for one device."""
    if call.literal("num_trainers") != 1 and call["num_trainers"]:
        call.note("it no longer exchanges gradients with other trainers.")
    _drop_settings(call, "loss_name", "share_vars_from", "exec_strategy", "build_strategy")
    call.ignore("num_trainers", "trainer_id")
    return f"{_parallel_class(call)}(use_cuda=use_cuda, main_program=main_program, scope=scope)"
