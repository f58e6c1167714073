"""Parameter servers, the transpilers and their helpers. Only the data generators carry over as they are."""

from ..engine import Script, api, manual

_GENERATOR = """
    import contextlib, io, sys
    import paddle.fluid.incubate.data_generator as dg

    class Slots(dg.{base}):
        def generate_sample(self, line):
            return lambda: iter([[('words', [{kind}(n) for n in line.split()]), ('label', [{kind}(1)])]])

    sys.stdin, printed = io.StringIO('3 4 5\\n6\\n'), io.StringIO()
    with contextlib.redirect_stdout(printed):
        Slots().run_from_stdin()
    result = printed.getvalue()
"""
for _name, _kind in (("MultiSlotDataGenerator", "int"), ("MultiSlotStringDataGenerator", "str")):
    api(
        f"incubate.data_generator.{_name}",
        f"paddle.distributed.fleet.{_name}",
        Script(_GENERATOR.format(base=_name, kind=_kind)),
    )

manual(
    "incubate.fleet.collective transpiler.collective",
    "only the averaging of gradients, through `fleet.distributed_optimizer`, is migrated. For the rest, use "
    "`paddle.distributed`, and start the script with `python -m paddle.distributed.launch`.",
)
manual(
    "incubate.fleet.parameter_server",
    "the parameter server has been rewritten. With `paddle.distributed.fleet`, call `init()` and "
    "`distributed_optimizer(optimizer, strategy)`, where `DistributedStrategy.a_sync` and `a_sync_configs` choose "
    "the mode; run the default programs, and use `paddle.static.nn.sparse_embedding` for distributed tables.",
)
manual(
    "incubate.fleet.base",
    "it belongs to the old fleet. Move the whole program to `paddle.distributed.fleet`, whose `init` takes its own "
    "`PaddleCloudRoleMaker` or `UserDefinedRoleMaker`; roles are in `fleet.Role`.",
)
manual(
    "incubate.fleet.utils",
    "it belongs to the old fleet. `paddle.distributed.fleet.util` has the barriers and reductions, and "
    "`paddle.distributed.fleet.metrics` the global metrics.",
)
manual(
    "DistributeTranspiler DistributeTranspilerConfig transpiler communicator",
    "the operators that a transpiled program needs are gone. Use `paddle.distributed.fleet`: `init()`, then "
    "`distributed_optimizer(optimizer, strategy).minimize(loss)`, then `run_server()` or `init_worker()`; for the "
    "NCCL mode, `init(is_collective=True)`.",
)
manual(
    "device_worker trainer_desc trainer_factory",
    "`Executor.train_from_dataset` chooses its trainer and workers itself. Configure them through "
    "`paddle.distributed.fleet.DistributedStrategy`.",
)
