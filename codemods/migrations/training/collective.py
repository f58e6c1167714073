"""The collective `fleet`: one program in several processes, which average their gradients."""

import ast

from ..engine import Call, Decline, Script, Site, api, manual, mapping, syntax

_FLEET = "incubate.fleet.collective"
_ROLES = "incubate.fleet.base.role_maker"


def _trained(role: str) -> Script:
    """In one process, and without `minimize`: for those, 1.8.5 needs GPUs. No connection is made."""
    return Script(f"""
        import os
        from paddle.fluid.incubate.fleet.base import role_maker
        from paddle.fluid.incubate.fleet.collective import DistributedStrategy, fleet

        os.environ["PADDLE_TRAINER_ENDPOINTS"] = "127.0.0.1:0"
        fleet.init(role_maker.{role})
        del os.environ["PADDLE_TRAINER_ENDPOINTS"]
        x, weight = fluid.data("x", [None, 2]), layers.create_parameter([2], "float32", "w", is_bias=True)
        loss = layers.reduce_sum(layers.square(x * weight - 1))
        strategy = DistributedStrategy()
        strategy.exec_strategy.num_threads = 1
        strategy.use_local_sgd = False
        optimizer = fleet.distributed_optimizer(fluid.optimizer.Momentum(0.1, 0.9), strategy=strategy)
        optimizer.apply_gradients(optimizer.backward(loss))
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        result = [fleet.worker_index(), fleet.worker_num(), fleet.worker_endpoints(True)]
        result += [exe.run(feed={{"x": np.eye(2, dtype="float32")}}, fetch_list=[loss]) for _ in range(3)]
    """)


_LAUNCHED = _trained("PaddleCloudRoleMaker(is_collective=True)")

api(f"{_FLEET}.fleet", "support.collective_fleet", _LAUNCHED, on3="support.fleet")
api(
    f"{_FLEET}.DistributedStrategy",
    "support.CollectiveStrategy",
    _LAUNCHED,
    note="its options now do nothing. `use_amp`, and `sync_batch_norm` in several processes, give a warning.",
)
manual(
    " ".join(
        f"{_FLEET}.fleet.{name}" for name in ("save_check_point", "load_check_point", "clean_redundant_check_points")
    ),
    "numbered checkpoints are gone. Call `fleet.save_persistables` on the first worker, and load on each.",
)
manual(
    " ".join(f"{_FLEET}.fleet.{name}" for name in "all_reduce_worker barrier_worker init_server run_server".split()),
    "it did nothing in collective training. Remove the call, or use `paddle.distributed`.",
)


@syntax(
    "fleet-algorithm",
    [ast.Attribute],
    lambda node: node.attr in ("use_local_sgd", "use_dist_fc") and isinstance(node.ctx, ast.Store),
    _LAUNCHED,
)
def other_algorithm(site: Site) -> None:
    """A strategy that may ask for more than averaged gradients gets a TODO."""
    assert isinstance(site.node, ast.Attribute)
    assigned = getattr(site.module.parent(site.node), "value", None)
    is_strategy = f"fluid.{_FLEET}.DistributedStrategy" in site.value_at(site.node.value).classes
    if is_strategy and site.value_at(assigned).constant is not False:
        raise Decline(
            "only the averaging of gradients is migrated. See `paddle.distributed.fleet.DistributedStrategy`."
        )


@mapping(f"{_ROLES}.PaddleCloudRoleMaker", _LAUNCHED)
def launched_role(call: Call) -> str:
    """For collective training, a class that reads the launcher's variables."""
    if call.constant("is_collective") is not True:
        raise Decline(
            "the parameter server has been rewritten. Move the whole program to `paddle.distributed.fleet`, whose "
            "`init` takes its own `PaddleCloudRoleMaker`."
        )
    call.note(
        "`is_worker()` is now true, and so is `is_first_worker()` for the first. In 1.8.5 both were always false."
    )
    return "support.CollectiveRole()"


api(
    f"{_ROLES}.UserDefinedCollectiveRoleMaker",
    "support.CollectiveRole",
    _trained("UserDefinedCollectiveRoleMaker(0, worker_endpoints=['127.0.0.1:0'])"),
)
