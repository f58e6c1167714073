"""Dygraph training in several processes."""

import ast

from ....analysis.program.names import qualified_name
from ..engine import Example, Site, api, manual, syntax
from .examples import eager

_IN_PARALLEL = """
strategy = fluid.dygraph.parallel.prepare_context()
net = fluid.dygraph.parallel.DataParallel(fluid.dygraph.Linear(6, 2), strategy)
[net(x), list(net.state_dict())]
"""
api(
    "dygraph.ParallelEnv",
    "paddle.distributed.ParallelEnv",
    Example("env = fluid.dygraph.parallel.Env()\n[env.nranks, env.local_rank]"),
)


@syntax("device-id", [ast.Attribute], lambda node: node.attr == "dev_id", "fluid.dygraph.ParallelEnv().dev_id")
def device_id(site: Site) -> str | None:
    """Reads the launcher's variable where the code may run on a CPU build, whose `ParallelEnv` has no `dev_id`."""
    module, node = site.module, site.node
    assert isinstance(node, ast.Attribute)
    user = module.parent(node)
    if isinstance(user, ast.Call) and qualified_name(module, user.func) in ("fluid.CUDAPlace", "paddle.CUDAPlace"):
        return None
    if isinstance(node.ctx, ast.Load) and site.value_at(node.value).classes == {"fluid.dygraph.ParallelEnv"}:
        return "int(os.getenv('FLAGS_selected_gpus', '0'))"
    return None


api("dygraph.prepare_context", "paddle.distributed.init_parallel_env()", eager(_IN_PARALLEL))
api(
    "dygraph.DataParallel",
    "paddle.DataParallel(layers, find_unused_parameters=True)",
    eager(_IN_PARALLEL),
    drop="strategy",
    as_class="paddle.DataParallel",
    note="`backward()` now averages the gradients, so `scale_loss` and `apply_collective_grads` do nothing and can go. "
    "With several processes, a loss is no longer divided by their number, nor are gradients summed where it was not.",
)
manual(
    "dygraph.parallel.ParallelStrategy",
    "the launcher now describes the processes. Call `paddle.distributed.init_parallel_env()`, and start the script "
    "with `python -m paddle.distributed.launch`.",
)
